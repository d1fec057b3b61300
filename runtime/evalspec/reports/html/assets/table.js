// The experiment table: a line for each row, a page at a time.

const PAGE_SIZE = 100;
let selection = [];

const pageIndex = () => Math.max(0, Math.min(parseInt(view.page) || 1, Math.ceil(selection.length / PAGE_SIZE)) - 1);

function drawTable() {
  const { selected, byStatus } = selectLines();
  selection = selected;
  markFilters(byStatus);

  const start = pageIndex() * PAGE_SIZE;
  const page = selection.slice(start, start + PAGE_SIZE);
  const names = scorersInView();
  fill(
    byId("rows"),
    tableHead(names),
    h(
      "tbody",
      page.map((line, index) => tableLine(line, names, page[index - 1])),
    ),
  );
  byId("rows").querySelector("tbody button")?.setAttribute("tabindex", 0);

  const range = `${figure(start + 1)}–${figure(start + page.length)} of ${figure(selection.length)}`;
  const said = shown.hasRepeats ? `Results ${range}, in ${counted(countRows(selection), "row")}` : `Rows ${range}`;
  byId("count").textContent = page.length ? said : "No row matches.";
  byId("previous").hidden = byId("next").hidden = selection.length <= PAGE_SIZE;
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE_SIZE >= selection.length;
}

function tableHead(names) {
  const { runs, compared, idPrefix } = shown;
  const heading = (kind, ...content) => h(`th.${kind}`, { scope: "col" }, content);
  const mean = (name, run) => {
    const summary = run.summaryOf.get(keyOf(name, view.group || chosenGate()?.group || null));
    return h("span.mean", { title: summary?.counts }, runTag(run), summary?.text ?? "–");
  };
  const scorerHeading = (name) => {
    const { description, direction } = shown.scorers.get(name);
    const isEdited = runs.slice(1).some((run) => run.edits.some(([scorer]) => scorer === name));
    return h(
      "th.scorer",
      { scope: "col", colspan: runs.length, title: description },
      h("span.name", breakable(name)),
      direction === "lower" && h("span.hint", "lower is better"),
      isEdited && h("span.hint.edited", "changed"),
      h(
        "span.means",
        runs.map((run) => mean(name, run)),
      ),
    );
  };
  return h(
    "thead",
    h(
      "tr",
      heading("id", "Row", idPrefix && h("span.hint", { title: idPrefix }, `${clip(idPrefix, 21).replace(/…$/, "")}…`)),
      shown.hasInputs && heading("input", "Input"),
      shown.hasExpected && heading("expected", "Expected"),
      runs.map((run) => heading("answer", runTag(run), compared ? run.name : "Answer")),
      names.map(scorerHeading),
    ),
  );
}

function tableLine(line, names, above) {
  const { row, results } = line;
  const open = (event) => {
    if (event.target.closest("button") || getSelection().isCollapsed) {
      visitDetail(line, event.target.closest("td")?.dataset.scorer);
    }
  };
  const edited = line.edited.length && h("p.edited", `Edited: ${clip(line.edited.join(", "), 80)}`);
  const answer = (result, index) => h("td.answer", h("span.narrow", runTag(shown.runs[index])), answerPreview(result));
  const element = h(
    `tr.${above?.row.id === row.id ? "same-row" : ""}`,
    { onclick: open },
    h(
      "th.id",
      { scope: "row" },
      h("button.link", { tabindex: -1, title: row.id }, h("bdi", shortId(row.id)), repeatNote(row)),
    ),
    shown.hasInputs && h("td.input", preview(row.inputs, row.leads[0], row.turns), edited),
    shown.hasExpected && h("td.expected", preview(row.expected, row.leads[1]), !shown.hasInputs && edited),
    results.map(answer),
    names.map((name) => results.map((result, index) => scoreCell(scoreOf(result, name), name, shown.runs[index]))),
  );
  return (line.element = element);
}

/** Ids differ most often at their ends. */
function shortId(id) {
  const own = shown.idPrefix ? `…${id.slice(shown.idPrefix.length)}` : id;
  return own.length > 90 ? `${own.slice(0, 30)}…${own.slice(-58)}` : own;
}

const repeatNote = (row) => shown.hasRepeats && h("span.repeat", ` ${row.repeat}`);

/** What the agent was most likely asked comes first: a column of prose, else the user's first turn. */
function preview(pairs, leadName, turns = []) {
  const opening = turns.find((turn) => turn.role === "user");
  const lead = pairs.find(([name]) => name === leadName) ?? (opening && ["user", opening.text]);
  const rest = pairs.filter((pair) => pair !== lead).slice(0, 8);
  const brief = (text, limit) => (isImage(text) ? "[image]" : clip(text, limit));
  const pair = ([name, text]) => [h("bdi.muted", name), " ", h("bdi", brief(text, 120)), " "];
  return [
    lead && h("p.clamp", { title: lead[0] }, brief(lead[1], 400)),
    rest.length && h(`p.columns.${lead ? "" : "clamp"}`, rest.map(pair)),
  ];
}

function answerPreview(result) {
  if (!result) return h("p.muted", "Not in this run");
  if (result.error) return h("p.clamp.error-text", clip(result.error, 400));
  const { tools } = result;
  const chip = ([name, failed]) => h(`code.chip.${failed ? "failed" : ""}`, failed && "✕ ", clip(name, 40));
  const hiddenFailures = tools.slice(3).filter(([, failed]) => failed).length;
  return [
    result.answer == null ? h("p.muted", "No answer") : h("p.clamp", clip(result.answer, 400)),
    result.errors.map((text) => h("p.clamp.error-text", text)),
    h(
      "p.calls",
      tools.slice(0, 3).map(chip),
      tools.length > 3 && h("span.muted", `+${tools.length - 3}`, hiddenFailures && `, ${hiddenFailures} failed`),
    ),
  ];
}

const TURNS = { red: "turned red", green: "turned green", worse: "got worse", better: "got better" };

function scoreCell(score, name, run) {
  const label =
    score && [name, shown.compared && `run ${run.letter}`, score.word, TURNS[score.turned]].filter(Boolean).join(", ");
  const attributes = {
    tabindex: -1,
    "aria-label": label,
    title: score && clip(`${label}\n${score.reason ?? ""}`.trim(), 400),
  };
  const button = score && h("button", attributes, badge(score), h("span.narrow", runTag(run), name));
  return h(`td.score.${run === shown.runs[0] ? "first" : ""}`, { "data-scorer": name }, button);
}

/** A tick or a cross says good or bad. Where that is not the same as true or false, the value stands beside it. */
function badge({ name, status, word, number, turned }) {
  const value = number ? shortNumber(number) : word.match(/^(true|false)/)?.[0];
  const isRiseBad = shown.scorers.get(name).direction === "lower";
  const pointsUp = { red: false, green: true, worse: isRiseBad, better: !isRiseBad }[turned];
  const arrow = turned && h(`small.${turned}`, pointsUp ? "▲" : "▼");
  return h(`span.badge.${status}.${turned ?? ""}`, [SIGNS[status], value].filter(Boolean).join(" "), arrow);
}

const shortNumber = (text) => (text.length > 6 && text.includes(".") ? `≈${+Number(text).toPrecision(3)}` : text);

/** The table is one tab stop, and arrow keys move within it. */
function moveInTable(event) {
  const [down, right] =
    { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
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
