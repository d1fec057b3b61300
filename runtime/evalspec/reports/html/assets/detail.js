// One row in full: what each scorer said, and what the agent saw and did.

const dialog = byId("detail");
const LONG_TEXT = 700;
let openLine = null;

function openDetail(line, cell = "") {
  const { row, results } = (openLine = line);
  const place = { row: row.id, repeat: row.repeat ? String(row.repeat) : "", cell };
  remember(place);
  byId("permalink").href = addressOf(place);
  fill(byId("detail-title"), row.id, repeatNote(row));
  const index = selection.indexOf(line);
  byId("earlier").disabled = index <= 0;
  byId("later").disabled = index === selection.length - 1;

  const sideBySide = (draw) => h("div.sides", results.map((result, run) => h("div", draw(result, runs[run]))));
  const differs = (result) => result && keyOf(result.inputs, result.expected) !== keyOf(row.inputs, row.expected);
  fill(
    byId("detail-body"),
    line.groups.length && h("p.calls", line.groups.map((group) => h("span.chip", group))),
    sideBySide((result, run) => [
      compared && h("p.run-name", runTag(run), run.name),
      result ? scoreList(result, cell) : h("p.muted", "Not in this run"),
    ]),
    results.some(differs) ? sideBySide((result) => result && columnSections(result)) : columnSections(row),
    sideBySide((result, run) => result && outputSections(result, run)),
  );
  if (!dialog.open) dialog.showModal();
  byId("detail-body").scrollTop = 0;
  byId("detail-body").focus();
  dialog.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
}

function stepDetail(step) {
  const index = selection.indexOf(openLine) + step;
  if (!selection[index]) return;
  const page = Math.floor(index / PAGE_SIZE);
  if (page !== pageIndex()) filterBy({ page: String(page + 1) });
  openDetail(selection[index], view.cell);
}

function afterDetail() {
  if (dialog.open) return;
  remember(NO_ROW);
  const element = openLine.element;
  if (element && !element.contains(document.activeElement)) element.querySelector("button").focus();
}

const section = (title, ...content) => h("section", h("h3", title), content);

function scoreList(result, chosen) {
  if (result.error) return section("Error", h("p.text.error-text", result.error));
  const item = (score) =>
    h(
      `li.${score.name === chosen ? "chosen" : ""}`,
      badge(score),
      h(
        "div",
        h("b", score.name),
        " ",
        h("span.muted", stateText(score), score.behindGate && " · counts against a missed gate"),
        score.reason && h("p.text", score.reason),
        score.votes && pairList(score.votes),
      ),
    );
  return h("ul.scores", result.scores.map(item));
}

function columnSections({ inputs, expected }) {
  const list = (title, pairs) => pairs.length && section(title, valueList(pairs));
  return [list("Input", inputs), list("Expected", expected)];
}

const valueList = (pairs) => pairList(pairs.map(([name, text]) => [name, longText(text)]));

function outputSections(result, run) {
  const { answer, calls = [], turns = [], facts = [] } = result;
  const title = (text) => [runTag(run), text];
  const callList = h("ol.steps", calls.map((call) => h("li", callBlock(call), resultBlock(call))));
  // A transcript that shows the calls in their places needs no list of them before it.
  const callsInTurns = turns.flatMap((turn) => turn.calls).length === calls.length;
  return [
    result.shortened && h("p.remark", "Long texts are cut at […] to keep the page small. The JSON report has them whole."),
    section(title("Answer"), answer == null ? h("p.muted", "No answer") : h("p.text", answer)),
    !callsInTurns && calls.length && section(title("Tool calls"), callList),
    turns.length && section(title("Transcript"), h("ol.transcript", turns.map(turnItem))),
    facts.length && section(title("Details"), valueList(facts)),
  ];
}

const callBlock = (call) => h("p.text.code", h("b", call.name), `(${call.arguments})`);

const resultBlock = ({ result }) => h("div.result", result == null ? h("p.muted", "No result") : longText(result));

function turnItem({ role, text, calls }) {
  const kind = ["user", "assistant", "tool"].includes(role) ? role : "other";
  const said = kind === "user" || kind === "assistant" ? h("p.text", text) : longText(text);
  return h(`li.${kind}`, h("span.role", role), h("div", text && said, calls.map(callBlock)));
}

/** Text that starts folded when it is long, in the code face when it looks like JSON. */
function longText(text) {
  const face = /^[[{]/.test(text) ? "code" : "";
  if (text.length <= LONG_TEXT) return h(`p.text.${face}`, text);
  return h(
    "details",
    h("summary", h(`span.opening.${face}`, clip(text, 160), " "), h("span.size", `${figure(text.length)} characters`)),
    h(`p.text.${face}`, text),
  );
}
