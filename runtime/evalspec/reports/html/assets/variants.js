// The variants of a suite against its gates, with their cost and latency.

function drawVariants() {
  const { columns, lines, findings } = suite.variants;
  const figures = [
    lines.some((line) => line.cost != null) && ["Cost", "1,000 rows", "costText", "cost per 1,000"],
    lines.some((line) => line.latency != null) && ["Latency", "median", "latencyText", "latency"],
  ].filter(Boolean);
  const heading = (name, hint) => h("th", { scope: "col" }, name, h("span.hint", hint));
  const head = h(
    "tr",
    h("th", { scope: "col" }, "Variant"),
    columns.map((column) => heading(column.name, column.threshold)),
    figures.map(([name, hint]) => heading(name, hint)),
  );
  const toRow = (run, index) => {
    const line = lines[index];
    const values = run.gates.length
      ? [
          line.cells.map((cell, place) => labelled(columns[place].name, variantCell(cell))),
          figures.map(([, , key, label]) => labelled(label, line[key])),
        ]
      : h(
          "td.cause.error-text",
          { colspan: columns.length + figures.length || 1 },
          h("span", clip(run.errors[0]?.message ?? "", 160)),
        );
    return h("tr", { "data-run": run.number, onclick: () => chooseRun(run) }, variantName(run, line), values);
  };
  const hasGaps = lines.some((line) => line.cells.some((cell) => cell?.gap));
  const legend = h(
    "p.legend",
    h("span", "✕ missed gate"),
    hasGaps && h("span", "▼ behind the best, by more than noise"),
  );
  const table = h(
    "section.standings",
    h("div.heading", h("h2", counted(runs.length, "variant")), legend),
    h("div.panel", h("div.scroll", h("table", h("thead", head), h("tbody", runs.map(toRow)))), pairList(findings)),
  );
  fill(byId("variants"), table, plotSection());
}

function variantName(run, line) {
  return h(
    "th",
    { scope: "row" },
    h("button.link", runTag(run, true), h("b", h("bdi", breakable(run.name)))),
    h(
      `p.${run.status}`,
      h("span.outcome", sign(run.status), " ", run.outcome),
      line.isCheapest && h("span.cheapest", "cheapest"),
    ),
  );
}

/** A phone has no room for the table's head, so there each cell says what it is. */
const labelled = (label, content) => h("td", h("span.narrow", label), content);

function variantCell(cell) {
  if (!cell) return h("span.muted", "–");
  return [
    h(`span.badge.${cell.status}`, cell.status !== "passed" && `${SIGNS[cell.status]} `, cell.text),
    cell.gap && h("small.gap", { role: "img", title: cell.gap, "aria-label": cell.gap }, "▼"),
  ];
}

function markVariants() {
  for (const element of byId("variants").querySelectorAll("[data-run]")) {
    element.setAttribute("aria-current", element.dataset.run === String(shown.last.number));
  }
}
