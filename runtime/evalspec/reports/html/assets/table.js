// The experiment table: a line for each row, a page at a time.

const PAGE_SIZE = 100;
const hasInputs = lines.some((line) => line.row.inputs.length || line.row.turns?.length);
const hasExpected = lines.some((line) => line.row.expected.length);
let selection = [];

const pageIndex = () => Math.max(0, Math.min(parseInt(view.page) || 1, Math.ceil(selection.length / PAGE_SIZE)) - 1);

function filterBy(changes) {
  remember({ page: "", ...changes });
  drawTable();
}

function drawTable() {
  const { selected, byStatus } = selectLines();
  selection = selected;
  for (const button of byId("statuses").children) {
    button.setAttribute("aria-pressed", button.value === view.status);
    button.lastChild.textContent = figure(byStatus.get(button.value).length);
  }
  for (const name of ["scorer", "group", "order"]) byId(name).value = view[name];
  if (byId("search").value !== view.q) byId("search").value = view.q;

  const start = pageIndex() * PAGE_SIZE;
  const page = selection.slice(start, start + PAGE_SIZE);
  const names = view.scorer ? [view.scorer] : [...scorers.keys()];
  fill(byId("rows"), tableHead(names), h("tbody", page.map((line) => tableLine(line, names))));
  byId("rows").querySelector("tbody button")?.setAttribute("tabindex", 0);

  const range = `${figure(start + 1)}–${figure(start + page.length)} of ${figure(selection.length)}`;
  byId("count").textContent = page.length ? `Rows ${range}` : "No row matches.";
  byId("clear").hidden = !Object.keys(NO_FILTERS).some((name) => view[name]);
  byId("previous").hidden = byId("next").hidden = selection.length <= PAGE_SIZE;
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE_SIZE >= selection.length;
}

function tableHead(names) {
  const column = (kind, ...content) => h(`th.${kind}`, { scope: "col" }, content);
  const mean = (name, run) => {
    const summary = run.summaryOf.get(keyOf(name, view.group || null));
    return h("span.mean", { title: summary?.counts }, runTag(run), summary?.text ?? "–");
  };
  const scorerColumn = (name) =>
    h(
      "th.scorer",
      { scope: "col", colspan: runs.length, title: scorers.get(name).description },
      breakable(name),
      h("span.means", runs.map((run) => mean(name, run))),
    );
  return h(
    "thead",
    h(
      "tr",
      column("id", "Row"),
      hasInputs && column("input", "Input"),
      hasExpected && column("expected", "Expected"),
      runs.map((run) => column("answer", runTag(run), compared ? run.name : "Answer")),
      names.map(scorerColumn),
    ),
  );
}

function tableLine(line, names) {
  const { row, results } = line;
  const open = (event) => {
    if (event.target.closest("button") || getSelection().isCollapsed) {
      openDetail(line, event.target.closest("td")?.dataset.scorer);
    }
  };
  const element = h(
    "tr",
    { onclick: open },
    h("th.id", { scope: "row" }, h("button.link", { tabindex: -1 }, clip(row.id, 60), repeatNote(row))),
    hasInputs && h("td.input", preview(row.inputs, row.turns)),
    hasExpected && h("td.expected", preview(row.expected)),
    results.map((result, index) => h("td.answer", h("span.narrow", runTag(runs[index])), answerPreview(result))),
    names.map((name) => results.map((result, index) => scoreCell(scoreOf(result, name), name, runs[index]))),
  );
  return (line.element = element);
}

const repeatNote = (row) => hasRepeats && h("span.repeat", ` repeat ${row.repeat}`);

/** What the agent was most likely asked comes first: a column of prose, else the user's first turn. */
function preview(pairs, turns = []) {
  const isProse = ([, text]) => pairs.length === 1 || (text.includes(" ") && !/^[[{]/.test(text));
  const opening = turns.find((turn) => turn.role === "user");
  const prose = pairs.filter(isProse).sort((a, b) => b[1].length - a[1].length)[0];
  const lead = prose ?? (opening && ["user", opening.text]);
  const rest = pairs.filter((pair) => pair !== lead).slice(0, 8);
  return [
    lead && h("p.clamp", { title: lead[0] }, clip(lead[1], 400)),
    rest.length &&
      h(`p.columns.${lead ? "" : "clamp"}`, rest.map(([name, text]) => [h("span.muted", name), ` ${clip(text, 120)} `])),
  ];
}

function answerPreview(result) {
  if (!result) return h("p.muted", "Not in this run");
  if (result.error) return h("p.clamp.error-text", clip(result.error, 400));
  const calls = result.calls ?? [];
  return [
    result.answer == null ? h("p.muted", "No answer") : h("p.clamp", clip(result.answer, 400)),
    h(
      "p.calls",
      calls.slice(0, 3).map((call) => h("code.chip", { title: clip(call.arguments, 300) }, clip(call.name, 40))),
      calls.length > 3 && h("span.muted", `+${calls.length - 3}`),
    ),
  ];
}

function scoreCell(score, name, run) {
  const label = score && [name, compared && `run ${run.letter}`, stateText(score)].filter(Boolean).join(", ");
  const attributes = { tabindex: -1, "aria-label": label, title: score && clip(score.reason || label, 300) };
  const button = score && h("button", attributes, badge(score), h("span.narrow", runTag(run), name));
  return h(`td.score.${run === runs[0] ? "first" : ""}`, { "data-scorer": name }, button);
}

const stateText = (score) =>
  [score.status, score.number, score.turned && `turned ${score.turned}`].filter(Boolean).join(" ");

function badge(score) {
  const tone = isFailing(score) ? "failed" : score.status === "failed" ? "passed" : score.status;
  return h(
    `span.badge.${tone}.${score.turned ? "turned" : ""}`,
    [SIGNS[score.status], score.number && shortNumber(score.number)].filter(Boolean).join(" "),
    score.turned && h("small", score.turned === "red" ? "▼" : "▲"),
  );
}

const shortNumber = (text) => (text.length > 6 && text.includes(".") ? `≈${+Number(text).toPrecision(3)}` : text);

/** The table is one tab stop, and arrow keys move within it. */
function moveInTable(event) {
  const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
  if (down === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  const line = event.target.closest("tr");
  const buttonsOf = (element) => [...(element?.querySelectorAll("button") ?? [])];
  const buttons = buttonsOf(line.parentElement.rows[line.sectionRowIndex + down]);
  buttons[Math.min(buttonsOf(line).indexOf(event.target) + right, buttons.length - 1)]?.focus();
}

function keepTabStop(event) {
  byId("rows").querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
  event.target.setAttribute("tabindex", 0);
}
