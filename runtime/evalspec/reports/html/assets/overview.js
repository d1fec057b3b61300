// The top of the page: verdicts, gates and the heat map.

const URGENCY = ["failed", "error", "warned", "passed", "skipped"];
const LONGEST_GROUP = 100;
const MOST_MISSES_AT_FIRST = 40;
const runTag = (run, always = false) =>
  (always || shown.compared) && h("span.run-tag", { title: run.name }, run.letter);

function drawOverview() {
  fill(byId("verdicts"), shown.runs.map(verdictCard));
  const notes = shown.runs
    .slice(1)
    .filter((run) => run.before)
    .flatMap((run) => {
      const pair = h("span", runTag(run.before), "→ ", runTag(run));
      return run.notes.length
        ? h(
            "li",
            pair,
            h(
              "div",
              run.notes.map((note) => h("p", note)),
            ),
          )
        : [];
    });
  fill(byId("notes"), notes).hidden = !notes.length;
  drawGates();
  drawHeatMap();
}

function verdictCard(run) {
  const error = ({ place, message, number, isRest }) => {
    const filters = isRest ? { status: "error" } : { error: String(number), of: String(run.number) };
    const words = [h("b", place), " ", message];
    return h(
      "li",
      number || isRest ? h("button.link", { onclick: () => showRows(filters, { status: "error" }) }, words) : words,
    );
  };
  const fact = ([label, text, caution]) => {
    const isLink = label === "orq" && /^https?:\/\//.test(text);
    const value = isLink ? h("a", { href: text, rel: "noreferrer" }, text) : text;
    return h(`li.${caution ? "caution" : ""}`, h("span.muted", label), " ", value);
  };
  return h(
    `article.verdict.panel.${run.status}`,
    h(
      "div.headline",
      h("h2", sign(run.status), run.outcome),
      h("p", run.grounds),
      run.name && h("p.run-name", runTag(run), run.name),
    ),
    h("ul.facts", run.facts.map(fact)),
    run.errors.length && h("ul.errors", run.errors.map(error)),
  );
}

/** For each gate, its state in each of these runs. */
function gatesAcross(some) {
  const numbers = unique(some.flatMap((run) => [...run.gateOf.keys()])).sort((a, b) => a - b);
  return numbers.map((number) => some.map((run) => run.gateOf.get(number)));
}

const gateUrgency = (gate) => URGENCY.indexOf(gate?.status ?? "skipped");
const atFirst = (usual, misses) => Math.max(usual, Math.min(misses, MOST_MISSES_AT_FIRST));
const limitText = (gate) => (gate.max == null ? `≥ ${gate.threshold}` : gate.threshold.replace("at most", "≤"));

function gateName({ scorer, group, metric, labels }) {
  const chip = (text) => text && [" ", h("span.chip", { title: text }, clip(text, LONGEST_GROUP))];
  return [h("b", breakable(scorer)), metric !== "mean" && [" ", metric], chip(labels), chip(group)];
}

function drawGates() {
  const urgency = (gates) => Math.min(...gates.map(gateUrgency));
  const ordered = gatesAcross(shown.runs).sort((a, b) => urgency(a) - urgency(b));
  const misses = ordered.filter((gates) => URGENCY[urgency(gates)] === "failed").length;
  const legend = h(
    "p.legend",
    h("span", h("i.key-limit"), "threshold"),
    h("span", h("i.key-interval"), "95% interval"),
  );
  const table = growingTable(null, ordered, gateRow, atFirst(10, misses));
  fill(byId("gates"), h("div.heading", h("h2", "Gates"), legend), table).hidden = !ordered.length;
}

function gateRow(gates) {
  const present = gates.filter(Boolean);
  const worst = gates.findLastIndex((gate) => gate && gates.every((other) => gateUrgency(gate) <= gateUrgency(other)));
  const name = h("button.link", { onclick: () => showGate(gates[worst], shown.runs[worst]) }, gateName(present[0]));
  const scale = scaleOf(present);
  const remarks = unique(present.flatMap((gate) => gate.remarks)).map((remark) => h("p.remark", remark));
  const measures = gates.map((gate, index) => gate && measure(gate, shown.runs[index], scale));
  return h("tr.gate", h("th", { scope: "row" }, name, remarks), h("td", measures));
}

/** The rows behind a gate. If there are none, the errors that cut the run short, else the rows that it judged. */
function showGate(gate, run) {
  const errors = gate.status === "error" ? [{ status: "error" }] : [];
  showRows({ gate: String(gate.number), of: String(run.number) }, ...errors, cellFilters(gate, run));
}

function cellFilters({ scorer, group }, run) {
  return {
    scorer: shown.scorers.has(scorer) ? scorer : "",
    group: group ?? "",
    of: shown.compared ? String(run.number) : "",
  };
}

/** From a value to its place on the bar. Runs share one scale. */
function scaleOf(gates) {
  const numbers = gates.flatMap((gate) => [gate.value, gate.min, gate.max]).filter((value) => value != null);
  const [floor, ceiling] = gates[0].scale;
  const low = Math.min(floor ?? 0, ...numbers);
  const top = Math.max(ceiling ?? low, ...numbers);
  const span = (top - low) * (ceiling == null ? 1.2 : 1) || 1;
  return (value) => `${100 * Math.min(1, Math.max(0, (value - low) / span))}%`;
}

function measure(gate, run, place) {
  const interval = gate.intervalText && `95% interval ${gate.intervalText}`;
  const bar = h(
    "span.bar",
    { role: "img", "aria-label": interval || "no interval", title: interval },
    gate.value != null && h("i.value", { "--to": place(gate.value) }),
    gate.interval && h("i.interval", { "--from": place(gate.interval[0]), "--to": place(gate.interval[1]) }),
    [gate.min, gate.max].map((limit) => limit != null && h("i.limit", { "--to": place(limit) })),
  );
  const parts = [runTag(run), sign(gate.status), h("b", gate.text), bar, h("span.muted", limitText(gate))];
  return h(`button.measure.${gate.status}`, { onclick: () => showGate(gate, run) }, parts);
}

function drawHeatMap() {
  const { runs, groups, compared } = shown;
  const names = unique(runs.flatMap((run) => run.summaries.map((each) => each.scorer)));
  const summariesOf = (group) => names.flatMap((name) => runs.map((run) => run.summaryOf.get(keyOf(name, group))));
  // A missed gate outranks any heat, which is at most 1.
  const troubleOf = (each) => (each?.missed ? 2 : 0) + (each?.heat ?? 0);
  const trouble = new Map(groups.map((group) => [group, Math.max(0, ...summariesOf(group).map(troubleOf))]));
  const ordered = [null, ...[...groups].sort((a, b) => trouble.get(b) - trouble.get(a))];
  const misses = groups.filter((group) => trouble.get(group) >= 2).length;
  const head = h(
    "thead",
    h(
      "tr",
      h("td"),
      names.map((name) => h("th", { colspan: runs.length, scope: "col" }, breakable(name))),
    ),
    compared &&
      h(
        "tr",
        h("td"),
        names.map(() => runs.map((run) => h("th", { scope: "col" }, runTag(run)))),
      ),
  );
  const toRow = (group) => {
    const summaries = summariesOf(group);
    const size = Math.max(0, ...summaries.map((each) => each?.rows ?? 0));
    const name = h("bdi", breakable(clip(group ?? "All rows", LONGEST_GROUP)));
    const label = h("th", { scope: "row", title: group }, name, " ", h("span.muted", figure(size)));
    return h(
      "tr",
      label,
      summaries.map((each, index) => heatCell(each, runs[index % runs.length])),
    );
  };
  const heading = h("div.heading", h("h2", "Mean by group"), h("p.legend", "✕ missed gate"));
  byId("heat").style.setProperty("--cells", names.length * runs.length);
  fill(byId("heat"), heading, growingTable(head, ordered, toRow, atFirst(compared ? 12 : 9, misses + 1))).hidden =
    !names.length;
}

function heatCell(summary, run) {
  if (!summary) return h("td");
  const { heat, missed } = summary;
  const tone = summary.errors ? "error" : heat == null ? "" : heat ? "warm" : "best";
  const attributes = {
    "--heat": Math.sqrt(heat ?? 0),
    title: summary.counts,
    onclick: () => (missed ? showGate(run.gateOf.get(missed), run) : showRows(cellFilters(summary, run))),
  };
  return h("td", h(`button.heat.${tone}.${missed ? "missed" : ""}`, attributes, missed && "✕ ", summary.text));
}
