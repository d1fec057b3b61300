// Each gate over time. All charts share their columns, one for each run, and a click on a column chooses it.

function drawHistory() {
  const misses = (gates) => gates.filter((gate) => gate?.status === "failed").length;
  const missesNow = (gates) => misses(gates.slice(-1));
  const ordered = gatesAcross(runs).sort((a, b) => missesNow(b) - missesNow(a) || misses(b) - misses(a));
  const legend = h(
    "p.legend",
    h("span", h("i.key-threshold"), "threshold"),
    h("span", h("i.key-band"), "95% interval"),
    h("span", h("i.key-edit"), "dataset or scorer changed"),
  );
  const head = h("thead", h("tr", h("th", { scope: "row" }, "Verdict"), h("td", verdictStrip())));
  const heading = h("div.heading", h("h2", `History of ${counted(runs.length, "run")}`), legend);
  fill(byId("history"), heading, growingTable(head, ordered, historyRow, 6), editList());
  byId("history").style.setProperty("--columns", runs.length);
}

const runTitle = (run) => `Run ${run.number}, ${run.name}`;
const editsOf = (run, scorer) =>
  run.edits.filter(([name]) => !name || !scorer || [name, "all_scorers"].includes(scorer)).map(([, text]) => text);

function column(run, status, said, edits, attributes, content) {
  const title = [`${runTitle(run)}: ${said}`, ...edits].join("\n");
  const choose = { title, "aria-label": title, "data-run": run.number, onclick: () => chooseRun(run) };
  return h(`button.${status}.${edits.length ? "edited" : ""}`, { ...choose, ...attributes }, content);
}

function verdictStrip() {
  const cell = (run) => column(run, run.status, run.outcome, editsOf(run), {}, h("i", SIGNS[run.status]));
  const dates = [runs[0], runs[runs.length >> 1], runs.at(-1)].map((run) => h("span", run.date));
  return [h("div.dates", dates), h("div.columns-of-runs.strip", runs.map(cell))];
}

function historyRow(gates) {
  const present = gates.filter(Boolean);
  const now = h("p", { "data-gate": present[0].number });
  if (shown) showChosenValue(now);
  return h("tr", h("th", { scope: "row" }, h("p", gateName(present[0])), now), h("td", chart(gates, present)));
}

function showChosenValue(element) {
  const gate = shown.last.gateOf.get(Number(element.dataset.gate));
  const parts = gate ? [sign(gate.status), h("b", gate.text), h("span.muted", limitText(gate))] : "Not in this run";
  fill(element, h(`span.now.${gate?.status ?? "muted"}`, parts));
}

function chart(gates, present) {
  const numbers = present.flatMap((gate) => [gate.value, gate.min, gate.max, ...(gate.interval ?? [])]);
  const known = numbers.filter((value) => value != null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const height = (value) => (high === low ? 50 : 17 + (66 * (high - value)) / (high - low));
  const across = (index, value) => `M${index} ${height(value)}h1`;
  const path = (kind, draw) =>
    h(`path.${kind}`, { d: gates.map((gate, index) => (gate && draw(gate, index)) || "").join("") });
  const picture = h(
    "svg",
    { viewBox: `0 0 ${runs.length} 100`, preserveAspectRatio: "none", "aria-hidden": true },
    path("band", ({ interval }, index) => interval && `${across(index, interval[0])}V${height(interval[1])}h-1z`),
    path("threshold", ({ min, max }, index) =>
      [min, max].map((limit) => (limit == null ? "" : across(index, limit))).join(""),
    ),
    path(
      "trend",
      ({ value }, index) =>
        value != null && `${gates[index - 1]?.value == null ? "M" : "L"}${index + 0.5} ${height(value)}`,
    ),
  );
  const point = (run, index) => {
    const gate = gates[index];
    const said = gate
      ? [gate.text, `(${limitText(gate)})`, gate.intervalText && `95% interval ${gate.intervalText}`]
      : ["no such gate"];
    const dot =
      gate?.value == null ? h("span", gate && SIGNS[gate.status]) : h("i", { "--y": `${height(gate.value)}%` });
    return column(
      run,
      gate?.status ?? "skipped",
      said.filter(Boolean).join(" "),
      editsOf(run, present[0].scorer),
      { tabindex: -1 },
      dot,
    );
  };
  const axis = h(
    "div.axis",
    unique([high, low]).map((value) => h("span", { "--y": `${height(value)}%` }, roughly(value))),
  );
  return h("div.chart", picture, h("div.columns-of-runs", runs.map(point)), axis);
}

const roughly = (value) => (Math.abs(value) < 10 && value % 1 ? value.toPrecision(2) : figure(Math.round(value)));

/** Spells the marks out, since a phone shows no tooltips. */
function editList() {
  const edited = runs.filter((run) => run.edits.length);
  const item = (run) =>
    h("li", h("button.link", { onclick: () => chooseRun(run) }, runTag(run, true), editsOf(run).join(", ")));
  return edited.length && h("ul.edits", edited.slice(-12).map(item));
}

function markHistory() {
  const { last } = shown;
  byId("history").style.setProperty("--chosen", last.number - 1);
  for (const button of byId("history").querySelectorAll(".strip button")) {
    button.setAttribute("aria-pressed", button.dataset.run === String(last.number));
  }
  byId("history").querySelectorAll("[data-gate]").forEach(showChosenValue);
}
