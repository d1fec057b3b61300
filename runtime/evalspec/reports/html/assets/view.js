// What is being looked at. It lives in the address, so that any view is a link.

const NO_FILTERS = { status: "", scorer: "", group: "", q: "" };
const NO_ROW = { row: "", repeat: "", cell: "" };
const view = { ...NO_FILTERS, ...NO_ROW, order: "", page: "" };

const some = (test) => (scores) => scores.some(test);
const isFailing = (score) => isBad(score) || score.behindGate;
const isError = (score) => score.status === "error";
const isSkipped = (score) => score.status === "skipped";

const STATUSES = [
  { name: "", label: "All", holds: () => true },
  { name: "failed", label: "Failed", holds: some(isFailing) },
  { name: "error", label: "Error", holds: some(isError) },
  {
    name: "passed",
    label: "Passed",
    holds: (scores) => !scores.every(isSkipped) && !scores.some((score) => isFailing(score) || isError(score)),
  },
  { name: "skipped", label: "Skipped", holds: some(isSkipped) },
  ...(compared ? ["red", "green"] : []).map((colour) => ({
    name: colour,
    label: `Turned ${colour}`,
    holds: some((score) => score.turned === colour),
  })),
];

function readAddress() {
  const values = new URLSearchParams(location.hash.slice(1));
  for (const name in view) view[name] = values.get(name) ?? "";
  if (!scorers.has(view.scorer)) view.scorer = "";
  if (!STATUSES.some((status) => status.name === view.status)) view.status = "";
}

const addressOf = (values) => `#${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;

function remember(changes) {
  history.replaceState(null, "", addressOf(Object.assign(view, changes)));
}

/** The lines to show, and how many there would be under each status. */
function selectLines() {
  const words = view.q.toLowerCase().split(/\s+/).filter(Boolean);
  const candidates = lines.filter(
    (line) =>
      (!view.group || line.groups.includes(view.group)) && words.every((word) => searchText(line).includes(word)),
  );
  const scoresOf = (line) => line.scores.filter((score) => !view.scorer || score.name === view.scorer);
  const byStatus = new Map(
    STATUSES.map(({ name, holds }) => [name, candidates.filter((line) => holds(scoresOf(line)))]),
  );
  const selected = byStatus.get(view.status);
  if (!view.order) selected.sort((a, b) => b.urgency - a.urgency);
  return { selected, byStatus };
}
