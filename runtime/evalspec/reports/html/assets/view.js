// What is being looked at. It lives in the address, so that any view is a link, and Back undoes a step.

// `gate` and `error` are numbers of a gate and of an error, in the run whose number is `of`.
const NO_FILTERS = { status: "", scorer: "", group: "", gate: "", error: "", of: "", q: "" };
const NO_ROW = { row: "", repeat: "", cell: "" };
const view = { suite: "", run: "", ...NO_FILTERS, ...NO_ROW, order: "", page: "" };

const isFiltered = () => Object.keys(NO_FILTERS).some((name) => view[name]);
const chosenRun = () => shown.runs.find((run) => String(run.number) === view.of) ?? shown.last;
const chosenGate = () => chosenRun().gateOf.get(Number(view.gate));
const chosenError = () => chosenRun().errors.find((error) => String(error.number) === view.error);

function chosenLine() {
  const repeats = shown.rows.get(view.row) ?? [];
  return repeats.find(({ row }) => !view.repeat || repeatInAddress(row) === view.repeat);
}

const repeatInAddress = (row) => (shown.hasRepeats ? row.repeat.replace(/^\w+ /, "") : "");

const addressOf = (values) => `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;

/** Changes the view in place: typing a search should not fill the browser's history. */
function remember(changes) {
  history.replaceState(history.state, "", addressOf(Object.assign(view, changes)));
}

/** Changes the view as a step that Back undoes. */
function visit(changes, state = null) {
  history.pushState(state, "", addressOf(Object.assign(view, changes)));
}

function readAddress() {
  const values = new URLSearchParams(location.hash.slice(1));
  for (const name in view) view[name] = values.get(name) ?? "";
}

/** Drops the parts of the view that name nothing on this page, and says which they were. */
function dropUnknown() {
  const finders = {
    suite: () => suites[view.suite - 1],
    run: () => runs[view.run - 1],
    status: () => STATUSES.some((status) => status.name === view.status),
    scorer: () => shown.scorers.has(view.scorer),
    group: () => shown.groups.includes(view.group),
    gate: chosenGate,
    error: chosenError,
    row: () => shown.rows.has(view.row),
    repeat: () => !view.row || chosenLine(),
  };
  const unknown = [];
  for (const [name, find] of Object.entries(finders)) {
    if (!view[name] || find()) continue;
    unknown.push(`This page has no ${name} "${clip(view[name], 200)}".`);
    Object.assign(view, name === "row" || name === "repeat" ? NO_ROW : { [name]: "" });
  }
  return unknown.join(" ");
}
