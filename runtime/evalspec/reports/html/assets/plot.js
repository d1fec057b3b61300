// A point for each variant: what it scores, against what it costs or how long it takes.

// An axis is offered if some variant is above its `least`.
const EXPENSES = [
  { key: "cost", name: "cost", least: 0, label: "Cost of 1,000 rows", tick: (value) => shortFigure(value) },
  {
    key: "latency",
    name: "latency",
    least: 0.001,
    label: "Median latency",
    tick: (value) => (value < 1 ? `${shortFigure(1000 * value)} ms` : `${shortFigure(value)} s`),
  },
];
// Long names, as of a matrix, differ at their ends, so a point has its whole name or only its letter.
const LONGEST_LABEL = 32;
const LABEL_SIDES = ["right", "left", "above", "below"];
const shortFigure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });
const plotResizes = new ResizeObserver(([entry]) => placeLabels(entry.target));

function plotSection() {
  const { lines, measures } = suite.variants;
  const expenses = EXPENSES.filter(({ key, least }) => lines.some((line) => line[key] > least));
  if (!expenses.length || !measures.length) return null;
  const panel = h("div.panel");
  const draw = () => fill(panel, plot(measures[measure.selectedIndex], expenses[expense.selectedIndex]));
  const choice = (name, items) =>
    h(
      "select",
      { "aria-label": name, onchange: () => (draw(), markVariants()) },
      items.map((item) => h("option", item.name)),
    );
  const [measure, expense] = [choice("Vertical axis", measures), choice("Horizontal axis", expenses)];
  draw();
  return h("section.plotted", h("div.heading", h("p", measure, h("span.muted", "against"), expense)), panel);
}

function plot({ points, limits }, { key, label, tick }) {
  const { lines } = suite.variants;
  const all = runs.map((run, index) => ({ run, line: lines[index], point: points[index] }));
  const drawn = all.filter(({ line, point }) => point && line[key] != null);
  const missing = all.filter((each) => !drawn.includes(each)).map(({ run }) => run.name);
  const left = missing.length && h("p.remark", `Not drawn, for lack of a value: ${clip(missing.join(", "), 200)}`);
  if (!drawn.length) return left;

  const x = expenseScale(drawn.map(({ line }) => line[key]));
  const y = evenScale([...limits, ...drawn.flatMap(({ point }) => [point.value, ...(point.interval ?? [])])]);
  const whisker = ({ run, line, point: { interval } }) =>
    interval &&
    h(`i.whisker.${run.status}`, { "--x": x.at(line[key]), "--y": y.at(interval[0]), "--to": y.at(interval[1]) });
  const dot = ({ run, line, point }) => {
    const title = `${run.name}, ${run.outcome}: ${point.text}. ${label}: ${line[`${key}Text`]}`;
    const place = { "--x": x.at(line[key]), "--y": y.at(point.value) };
    return h(
      `button.point.${run.status}.${line.isCheapest ? "best" : ""}`,
      { ...place, title, "aria-label": title, "data-run": run.number, onclick: () => chooseRun(run) },
      h("i", run.letter),
      run.name.length <= LONGEST_LABEL && h("span", run.name),
    );
  };
  const area = h(
    "div.plot",
    y.ticks.map((value) => h("span.y-tick", { "--y": y.at(value) }, h("span", shortFigure(value)))),
    x.ticks.map((value) => h("span.x-tick", { "--x": x.at(value) }, h("span", tick(value)))),
    limits.map((value) => h("i.plot-limit", { "--y": y.at(value) })),
    drawn.map(whisker),
    drawn.map(dot),
  );
  plotResizes.disconnect();
  plotResizes.observe(area);
  const legend = h(
    "p.legend",
    h("span", label, x.isLogarithmic && ", log scale"),
    limits.length && h("span", h("i.key-threshold"), "threshold"),
    h("span", h("i.key-whisker"), "95% interval"),
  );
  return [area, legend, left];
}

/** Ticks at round numbers that take in all the values, and `at`, from a value to its place. */
function evenScale(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const rough = (most - least || Math.abs(most) || 1) / 5;
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const last = Math.ceil(most / step - 1e-9);
  const first = Math.min(Math.floor(least / step + 1e-9), last - 1);
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return { ticks, at: (value) => `${4 + (92 * (value / step - first)) / (last - first)}%` };
}

/** Models' prices lie powers of ten apart, and an even scale would crowd the cheap ones. */
function expenseScale(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (least <= 0 || most < 10 * least) return evenScale([0, most || 1]);
  const [low, high] = [Math.log10(least) - 0.2, Math.log10(most) + 0.2];
  const powers = Array.from({ length: Math.ceil(high) - Math.floor(low) }, (_, index) => Math.floor(low) + index);
  const ticks = powers
    .flatMap((power) => (high - low > 3 ? [1] : [1, 3]).map((each) => each * 10 ** power))
    .filter((value) => Math.log10(value) >= low && Math.log10(value) <= high);
  return { ticks, isLogarithmic: true, at: (value) => `${(100 * (Math.log10(value) - low)) / (high - low)}%` };
}

/** Puts each name on the first side of its point that is free. With none free, the letter must do. */
function placeLabels(area) {
  const bounds = { left: area.getBoundingClientRect().left, right: area.parentElement.getBoundingClientRect().right };
  const taken = [...area.querySelectorAll(".point")].map((point) => point.getBoundingClientRect());
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const isFree = (box) =>
    box.left >= bounds.left && box.right <= bounds.right && !taken.some((other) => overlap(box, other));
  for (const label of area.querySelectorAll(".point span")) {
    const fits = (side) => {
      label.className = side;
      return isFree(label.getBoundingClientRect());
    };
    label.className = LABEL_SIDES.find(fits) ?? "crowded";
    taken.push(label.getBoundingClientRect());
  }
}
