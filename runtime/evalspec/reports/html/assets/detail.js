// One row in full: what each scorer said, and what the agent saw and did.

const dialog = byId("detail");
const LONG_TEXT = 700;
const OPENED_HERE = "a row opened from the table";
let openLine = null;

const placeOf = ({ row }, cell = "") => ({ row: row.id, repeat: repeatInAddress(row), cell });

function visitDetail(line, cell) {
  visit(placeOf(line, cell), OPENED_HERE);
  openDetail(line, cell);
}

function openDetail(line, cell = "") {
  const { row, results } = (openLine = line);
  remember(placeOf(line, cell));
  fill(byId("permalink"), "Link to this row").href = addressOf({
    suite: view.suite,
    run: view.run,
    ...placeOf(line, cell),
  });
  fill(byId("detail-title"), h("bdi", row.id), repeatNote(row), row.start && h("span.start", clip(row.start, 90)));
  const index = selection.indexOf(line);
  byId("earlier").disabled = index <= 0;
  byId("later").disabled = index === selection.length - 1;

  const sideBySide = (draw) =>
    h(
      "div.sides",
      results.map((result, run) => h("div", draw(result, shown.runs[run]))),
    );
  fill(
    byId("detail-body"),
    repeatButtons(line),
    line.groups.length &&
      h(
        "p.calls",
        line.groups.map((group) => h("span.chip", group)),
      ),
    sideBySide((result, run) => [
      shown.compared && h("p.run-name", runTag(run), run.name),
      result ? scoreList(result, cell) : h("p.muted", "Not in this run"),
    ]),
    line.edited.length
      ? sideBySide((result, run) => result && columnSections(result, line.edited, run))
      : columnSections(row),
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

/** Closing a row by hand takes the step back that opening it took, so that Back does not open it again. */
function afterDetail() {
  if (dialog.open) return;
  if (view.row && history.state === OPENED_HERE) {
    const { page } = view;
    addEventListener("popstate", () => (filterBy({ page }), focusOpenLine()), { once: true });
    history.back();
  } else {
    remember(NO_ROW);
    focusOpenLine();
  }
}

function focusOpenLine() {
  const element = openLine.element;
  if (element?.isConnected && !element.contains(document.activeElement)) element.querySelector("button").focus();
}

async function copyLink(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const link = event.currentTarget;
  try {
    await navigator.clipboard.writeText(link.href);
    link.textContent = "Link copied";
  } catch {
    link.textContent = "Copy the address bar";
  }
}

function repeatButtons(line) {
  const repeats = shown.rows.get(line.row.id);
  const all = () => true;
  const button = (each) => {
    const own = each.row;
    const status = isError(own, all) ? "error" : isFailed(own, all) ? "failed" : "passed";
    return h(
      "button",
      { "aria-current": each === line, onclick: () => openDetail(each, view.cell) },
      own.repeat,
      sign(status),
    );
  };
  return repeats.length > 1 && h("nav.repeats", { "aria-label": "Repeats of this row" }, repeats.map(button));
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
        h("span.muted", score.word, score.against && ` · behind the missed gate ${score.against}`),
        result.moves.map((move) => move.scorer === score.name && h(`p.move.${move.kind}`, `The row ${move.text}`)),
        score.checks ? h("ol.checks", score.checks.map(checkItem)) : scoreGrounds(score),
      ),
    );
  return [h("ul.scores", result.scores.map(item)), result.errors.map((text) => h("p.text.error-text", text))];
}

const scoreGrounds = ({ reason, votes, usage }) => [
  reason && h("p.text", reason),
  votes && pairList(votes),
  usage && h("p.remark", usage),
];

function checkItem(check) {
  return h(
    "li",
    sign(check.status),
    h("div", h("b", check.name), " ", h("span.muted", check.word), scoreGrounds(check)),
  );
}

function columnSections({ inputs, expected }, edited = [], run = null) {
  const list = (title, pairs) => pairs.length && section([run && runTag(run), title], valueList(pairs, edited));
  return [list("Input", inputs), list("Expected", expected)];
}

function valueList(pairs, edited = []) {
  const term = (name) => (edited.includes(name) ? h("dt.edited", name, " (edited)") : h("dt", name));
  return h(
    "dl",
    pairs.map(([name, text]) => [term(name), h("dd", longText(text))]),
  );
}

function outputSections(result, run) {
  const { answer, reasoning, calls, turns, facts } = result;
  const title = (text) => [runTag(run), text];
  const callsTitle = turns.some((turn) => turn.calls.length) ? "Tool calls outside the transcript" : "Tool calls";
  return [
    result.shortened &&
      h("p.remark", "Long texts are cut at […] to keep the page small. The JSON report has them whole."),
    section(title("Answer"), answer == null ? h("p.muted", "No answer") : h("p.text", answer)),
    reasoning && section(title("Reasoning"), h("div.muted", longText(reasoning))),
    turns.length && section(title("Transcript"), h("ol.transcript", turns.map(turnItem))),
    calls.length && section(title(callsTitle), h("div", calls.map(callBlock))),
    facts.length && section(title("Details"), valueList(facts)),
  ];
}

function callBlock({ name, arguments: given, result, error, agent }) {
  const failed = error != null;
  const outcome = [
    failed && h("div.failure", h("b", "✕ Failed"), error && longText(error)),
    result == null ? !failed && h("p.muted", "No result") : result !== error && longText(result || "(empty)"),
  ];
  return h(
    `div.call.${failed ? "failed" : ""}`,
    h(
      "p.text.code",
      agent && h("span.chip", { title: "The agent that made this call" }, agent),
      h("b", name),
      `(${given})`,
    ),
    h("div.result", outcome),
  );
}

function turnItem({ role, text, images, calls }) {
  const kind = ["user", "assistant", "tool"].includes(role) ? role : "other";
  const said = kind === "user" || kind === "assistant" ? h("p.text", text) : longText(text);
  return h(`li.${kind}`, h("span.role", role), h("div", text && said, images.map(image), calls.map(callBlock)));
}

/** The page loads nothing, so it draws only the images that it holds. */
function image(url) {
  if (!isImage(url)) return h("p.text.muted", `Image at ${clip(url, 300)}`);
  return url.includes("[…]")
    ? h("p.muted", "An image, too large for this page")
    : h("img", { src: url, alt: "An image in this row" });
}

/** Text that starts folded when it is long, in the code face when it looks like JSON. */
function longText(text) {
  if (isImage(text)) return image(text);
  const face = /^[[{]/.test(text) ? "code" : "";
  if (text.length <= LONG_TEXT) return h(`p.text.${face}`, text);
  return h(
    "details",
    h("summary", h(`span.opening.${face}`, clip(text, 160), " "), h("span.size", `${figure(text.length)} characters`)),
    h(`p.text.${face}`, text),
  );
}
