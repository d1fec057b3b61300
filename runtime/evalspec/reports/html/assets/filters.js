// Which lines the table shows, in what order, and the controls that choose.

const hasStatus = (status) => (line, counts) =>
  line.scores.some((score) => score.status === status && counts(score.name));
const hasMove = (kind) => (line, counts) => line.moves.some((move) => move.kind === kind && counts(move.scorer));
const isFailed = hasStatus("failed");
const isError = (line, counts) => line.errors.length > 0 || hasStatus("error")(line, counts);
const isJudged = (line, counts) => line.scores.some((score) => score.status !== "skipped" && counts(score.name));

// A status of `wholeRows` holds for all of a row's repeats or for none. A `rare` one is offered only if a row has it.
const STATUSES = [
  { name: "", label: "All", holds: () => true },
  { name: "failed", label: "Failed", holds: isFailed },
  { name: "error", label: "Error", holds: isError },
  { name: "passed", label: "Passed", holds: (...its) => isJudged(...its) && !isFailed(...its) && !isError(...its) },
  { name: "skipped", label: "Skipped", holds: hasStatus("skipped"), rare: true },
  { name: "flips", label: "Flips", holds: (line, counts) => line.flips.some(counts), wholeRows: true, rare: true },
  { name: "red", label: "Turned red", holds: hasMove("red"), wholeRows: true, compares: true },
  { name: "green", label: "Turned green", holds: hasMove("green"), wholeRows: true, compares: true },
  { name: "worse", label: "Got worse", holds: hasMove("worse"), wholeRows: true, rare: true },
  { name: "better", label: "Got better", holds: hasMove("better"), wholeRows: true, rare: true },
  { name: "edited", label: "Edited", holds: (line) => line.edited.length > 0, wholeRows: true, rare: true },
];

const countRows = (lines) => new Set(lines.map((line) => line.row.id)).size;

function scorersInView() {
  const name = view.scorer || chosenGate()?.scorer;
  return shown.scorers.has(name) ? [name] : [...shown.scorers.keys()];
}

/** The lines to show, and those that each status would show. */
function selectLines() {
  const words = view.q.toLowerCase().split(/\s+/).filter(Boolean);
  const side = shown.runs.indexOf(chosenRun());
  const pull = (line) => line.results[side]?.behind[view.gate] ?? 0;
  const candidates = shown.lines.filter(
    (line) =>
      (!view.group || line.groups.includes(view.group)) &&
      (!view.gate || pull(line)) &&
      (!view.error || line.results[side]?.errorNumbers.includes(Number(view.error))) &&
      words.every((word) => searchText(line).includes(word)),
  );
  const names = new Set(scorersInView());
  const counts = (name) => names.has(name);
  const byStatus = new Map(STATUSES.map(({ name, holds }) => [name, candidates.filter((line) => holds(line, counts))]));
  const rank = view.gate ? (line) => [pull(line), 0, 0] : (line) => urgency(line, line.results[side], names);
  const selected = byStatus.get(view.status);
  return { selected: view.order ? selected : worstFirst(selected, rank), byStatus };
}

/** Numbers to sort by. `result` is the line's result in the run that matters most. */
function urgency(line, result, names) {
  const counts = (name) => names.has(name);
  const own = result?.scores.filter((score) => counts(score.name)) ?? [];
  const signs = [
    isFailed(line, counts),
    own.some((score) => score.status === "failed"),
    own.some((score) => score.against),
    result?.moves.some((move) => move.kind === "red" && counts(move.scorer)),
    isError(line, counts),
  ];
  const level = signs.findLastIndex(Boolean) + 1;
  const harm = own.length === 1 ? own[0].harm : 0;
  return [level, Number(harm != null), harm ?? 0];
}

/** A row's repeats stay together. It ranks by its worst one, then by how many are that bad. */
function worstFirst(lines, rank) {
  const descending = (a, b) => b.map((value, index) => value - a[index]).find(Boolean) ?? 0;
  const rows = new Map();
  for (const line of lines) {
    if (!rows.has(line.row.id)) rows.set(line.row.id, []);
    rows.get(line.row.id).push(line);
  }
  const ranked = [...rows.values()].map((repeats) => {
    const ranks = repeats.map(rank).sort(descending);
    return { repeats, rank: [...ranks[0], ranks.filter((each) => !descending(each, ranks[0])).length / ranks.length] };
  });
  return ranked.sort((a, b) => descending(a.rank, b.rank)).flatMap((row) => row.repeats);
}

function filterBy(changes) {
  remember({ page: "", ...changes });
  tell("");
  drawTable();
}

/** Leads from the top of the page to the rows of the first of these filters that leaves any. */
function showRows(...choices) {
  const reset = { ...NO_FILTERS, order: "", page: "" };
  const leavesRows = (filters) => Object.assign(view, reset, filters) && selectLines().selected.length;
  visit({ ...reset, ...(choices.find(leavesRows) ?? choices.at(-1)) });
  filterBy({});
  byId("experiment").scrollIntoView();
  byId("statuses").querySelector("[aria-pressed=true]").focus({ preventScroll: true });
}

function tell(text) {
  fill(byId("notice"), text).hidden = !text;
}

function drawFilters() {
  const button = ({ name, label }) =>
    h("button", { value: name, onclick: () => filterBy({ status: name }) }, label, " ", h("span.muted"));
  const options = (all, names) => [new Option(all, ""), names.map((name) => new Option(name, name))];
  const isOffered = ({ holds, rare, compares }) =>
    compares ? shown.compared : !rare || shown.lines.some((line) => holds(line, () => true));
  fill(byId("statuses"), STATUSES.filter(isOffered).map(button));
  fill(byId("scorer"), options("All scorers", [...shown.scorers.keys()]));
  fill(byId("group"), options("All groups", shown.groups)).hidden = !shown.groups.length;

  const cut = shown.runs.filter((run) => run.held < run.results);
  const held = cut.map((run) => `${figure(run.held)} of ${figure(run.results)}`).join(" and ");
  byId("omitted").hidden = !cut.length;
  byId("omitted").textContent = `This page holds ${held} rows, failing ones first. Gates and means cover them all.`;
}

function markFilters(byStatus) {
  const statusOf = (name) => STATUSES.find((status) => status.name === name);
  for (const button of byId("statuses").children) {
    const lines = byStatus.get(button.value);
    const inRows = shown.hasRepeats && statusOf(button.value).wholeRows;
    button.setAttribute("aria-pressed", button.value === view.status);
    button.lastChild.textContent = inRows ? counted(countRows(lines), "row") : figure(lines.length);
  }
  for (const name of ["scorer", "group", "order"]) byId(name).value = view[name];
  if (byId("search").value !== view.q) byId("search").value = view.q;

  const inRun = shown.compared && ` in run ${chosenRun().letter}`;
  const chips = {
    gate: view.gate && ["Behind the gate ", gateName(chosenGate()), inRun],
    error: view.error && ["With the error ", h("b", clip(chosenError().message, 80)), inRun],
    status: view.status && h("b", statusOf(view.status).label),
    scorer: view.scorer && ["Scorer ", h("b", view.scorer)],
    group: view.group && ["Group ", h("b", clip(view.group, 80))],
    q: view.q && ["Search ", h("b", clip(view.q, 80))],
  };
  const chip = ([name, text]) =>
    text && h("button", { title: "Remove this filter", onclick: () => filterBy({ [name]: "" }) }, h("span", text), "✕");
  fill(byId("chosen"), Object.entries(chips).map(chip));
  byId("active").hidden = !byId("chosen").children.length;
}
