// Choosing a suite, and a run of it.

function drawSuites() {
  const card = (each) =>
    h(
      `button.panel.${each.status}`,
      { onclick: () => chooseSuite(each) },
      sign(each.status),
      h("b", each.name),
      h("span.muted", each.grounds),
    );
  const heading = h("div.heading", h("h2", report.outcome));
  fill(byId("suites"), heading, h("nav", suites.map(card)), h("h2.suite-name")).hidden = false;
}

function markSuite() {
  byId("suites")
    .querySelectorAll("button")
    .forEach((button, index) => button.setAttribute("aria-pressed", suites[index] === suite));
  byId("suites").lastChild.textContent = suite.name;
}

function choose(changes) {
  visit({ ...changes, ...NO_FILTERS, ...NO_ROW, page: "" });
  followAddress();
}

function chooseSuite({ number }) {
  choose({ suite: String(number), run: "" });
  byId("suites").lastChild.scrollIntoView({ block: "nearest" });
}

function chooseRun(run) {
  choose({ run: String(run.number) });
  byId("outcome").scrollIntoView({ block: "nearest" });
}

/** Names the two runs on show, and leads to the rows that turned between them. */
function drawComparison() {
  const { last } = shown;
  const step = (label, run) => h("button", { disabled: run ? null : "", onclick: () => chooseRun(run) }, label);
  const moved = (kind) => {
    const count = countRows(shown.lines.filter((line) => hasMove(kind)(line, () => true)));
    return (
      count &&
      h(`button.link.${kind}`, { onclick: () => showRows({ status: kind }) }, `${counted(count, "row")} turned ${kind}`)
    );
  };
  const [title, back, on] =
    suite.kind === "history"
      ? [[`Run ${last.number}`, last.before && ` against run ${last.before.number}`], "← Earlier", "Later →"]
      : [[h("bdi", last.name), last.before && [" against ", h("bdi", last.before.name)]], "← Previous", "Next →"];
  fill(
    byId("comparison"),
    h("h2", title),
    h("p", moved("red"), moved("green")),
    h("div", step(back, runs[last.number - 2]), " ", step(on, runs[last.number])),
  );
}
