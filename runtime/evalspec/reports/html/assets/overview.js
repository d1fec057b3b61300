// The top of the page: verdicts, gates and the heat map.

const URGENCY = ["failed", "error", "warned", "passed", "skipped"];
const LONGEST_GROUP = 100;
const runTag = (run) => compared && h("span.run-tag", { title: run.name }, run.letter);

function drawOverview() {
  byId("suite").textContent = unique(runs.map((run) => run.suite)).join(", ");
  fill(byId("verdicts"), runs.map(verdictCard));
  drawGates();
  drawHeatMap();
}

function verdictCard(run) {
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
    run.errors.length && h("ul.errors", run.errors.map(([place, text]) => h("li", h("b", place), " ", text))),
  );
}

function drawGates() {
  const paired = new Map();
  runs.forEach((run, index) => {
    const seen = new Map();
    for (const gate of run.gates) {
      const kind = keyOf(gate.scorer, gate.group, gate.metric);
      const key = kind + seen.set(kind, (seen.get(kind) ?? 0) + 1).get(kind);
      if (!paired.has(key)) paired.set(key, runs.map(() => null));
      paired.get(key)[index] = gate;
    }
  });
  const urgency = (gates) => Math.min(...gates.filter(Boolean).map((gate) => URGENCY.indexOf(gate.status)));
  const ordered = [...paired.values()].sort((a, b) => urgency(a) - urgency(b));
  const legend = h("p.legend", h("i.key-limit"), "threshold", h("i.key-interval"), "95% interval");
  byId("gates").hidden = !ordered.length;
  fill(byId("gates"), h("div.heading", h("h2", "Gates"), legend), growingTable(null, ordered, gateRow, 10));
}

function gateRow(gates) {
  const present = gates.filter(Boolean);
  const { scorer, group, metric } = present[0];
  const name = h(
    "button.link",
    { onclick: () => showRowsOf(scorer, group, present.some((gate) => gate.status !== "passed") ? "failed" : "") },
    h("b", breakable(scorer)),
    metric !== "mean" && [" ", metric],
    group && [" ", h("span.chip", { title: group }, clip(group, LONGEST_GROUP))],
  );
  const scale = scaleOf(present);
  const remarks = unique(present.flatMap((gate) => gate.remarks)).map((remark) => h("p.remark", remark));
  const measures = gates.map((gate, index) => gate && measure(gate, runs[index], scale));
  return h("tr.gate", h("th", { scope: "row" }, name, remarks), h("td", measures));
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
  const threshold = gate.max == null ? `≥ ${gate.threshold}` : gate.threshold.replace("at most", "≤");
  return h(`div.measure.${gate.status}`, runTag(run), sign(gate.status), h("b", gate.text), bar, h("span.muted", threshold));
}

function drawHeatMap() {
  const names = unique(runs.flatMap((run) => run.summaries.map((each) => each.scorer)));
  const missed = runs.map(
    (run) => new Set(run.gates.filter((gate) => gate.status === "failed").map((gate) => keyOf(gate.scorer, gate.group))),
  );
  const summariesOf = (group) => names.flatMap((name) => runs.map((run) => run.summaryOf.get(keyOf(name, group))));
  const trouble = new Map(groups.map((group) => [group, Math.max(0, ...summariesOf(group).map(heatOf))]));
  const ordered = [null, ...[...groups].sort((a, b) => trouble.get(b) - trouble.get(a))];
  const head = h(
    "thead",
    h("tr", h("td"), names.map((name) => h("th", { colspan: runs.length, scope: "col" }, breakable(name)))),
    compared && h("tr", h("td"), names.map(() => runs.map((run) => h("th", { scope: "col" }, runTag(run))))),
  );
  const toRow = (group) => {
    const summaries = summariesOf(group);
    const size = Math.max(0, ...summaries.map((each) => each?.rows ?? 0));
    const name = breakable(clip(group ?? "All rows", LONGEST_GROUP));
    const label = h("th", { scope: "row", title: group }, name, " ", h("span.muted", figure(size)));
    const cell = (each, index) => heatCell(each, each && missed[index % runs.length].has(keyOf(each.scorer, group)));
    return h("tr", label, summaries.map(cell));
  };
  const heading = h("div.heading", h("h2", "Mean by group"), h("p.legend", "✕ missed gate"));
  byId("heat").style.setProperty("--cells", names.length * runs.length);
  byId("heat").hidden = !names.length;
  fill(byId("heat"), heading, growingTable(head, ordered, toRow, compared ? 12 : 9));
}

/** 0 for the best mean on a scorer's range, 1 for the worst. */
function heatOf(summary) {
  if (summary?.level == null) return 0;
  return scorers.get(summary.scorer)?.lowIsGood ? summary.level : 1 - summary.level;
}

function heatCell(summary, missed) {
  if (!summary) return h("td");
  const heat = heatOf(summary);
  const tone = summary.errors ? "error" : summary.level == null ? "" : heat ? "warm" : "best";
  const attributes = {
    "--heat": Math.sqrt(heat),
    title: summary.counts,
    onclick: () => showRowsOf(summary.scorer, summary.group, ""),
  };
  return h("td", h(`button.heat.${tone}.${missed ? "missed" : ""}`, attributes, missed && "✕ ", summary.text));
}

function showRowsOf(scorer, group, status) {
  filterBy({ ...NO_FILTERS, scorer: scorers.has(scorer) ? scorer : "", group: group ?? "", status });
  if (!selection.length) filterBy({ status: "" });
  byId("experiment").scrollIntoView();
  byId("statuses").querySelector("[aria-pressed=true]").focus({ preventScroll: true });
}
