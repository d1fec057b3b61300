// Draws the page and connects its controls.

function followAddress() {
  readAddress();
  const wanted = suites[view.suite - 1] ?? firstSuite();
  if (wanted !== suite) drawSuite(wanted);
  const last = (suite.kind !== "sequence" && runs[view.run - 1]) || firstRun();
  if (last !== shown?.last) drawRuns(last);
  const unknown = dropUnknown();
  tell(unknown);
  drawTable();
  if (view.row) openDetail(chosenLine(), view.cell);
  else dialog.close();
  return unknown;
}

function drawSuite(wanted) {
  [suite, runs, shown] = [wanted, wanted.runs, null];
  if (suites.length > 1) markSuite();
  fill(byId("history")).hidden = suite.kind !== "history";
  fill(byId("variants")).hidden = suite.kind !== "variants";
  byId("comparison").hidden = suite.kind === "sequence";
  if (suite.kind === "history") drawHistory();
  if (suite.kind === "variants") drawVariants();
}

function drawRuns(last) {
  showRuns(last);
  document.body.style.setProperty("--runs", shown.runs.length);
  if (suite.kind === "history") markHistory();
  if (suite.kind === "variants") markVariants();
  if (suite.kind !== "sequence") drawComparison();
  drawOverview();
  drawFilters();
}

function turnPage(step) {
  filterBy({ page: String(pageIndex() + step + 1) });
  byId("experiment").scrollIntoView();
  byId("rows").querySelector("tbody button").focus({ preventScroll: true });
}

function onShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  if (dialog.open) {
    const step = { j: 1, k: -1 }[event.key];
    if (step) stepDetail(step);
  } else if (event.key === "/") {
    event.preventDefault();
    byId("search").focus();
  }
}

for (const name of ["scorer", "group", "order"]) {
  byId(name).onchange = (event) => filterBy({ [name]: event.target.value });
}
byId("search").oninput = (event) => filterBy({ q: event.target.value });
byId("clear").onclick = () => filterBy(NO_FILTERS);
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
byId("rows").onkeydown = moveInTable;
byId("rows").addEventListener("focusin", keepTabStop);
byId("earlier").onclick = () => stepDetail(-1);
byId("later").onclick = () => stepDetail(1);
byId("permalink").onclick = copyLink;
byId("close").onclick = () => dialog.close();
dialog.onclose = afterDetail;
// A handler set as a property would cancel every click for which it returns false.
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
document.onkeydown = onShortcut;
window.addEventListener("popstate", () => followAddress() && byId("experiment").scrollIntoView());

byId("page-name").textContent = report.name;
byId("without-script").remove();
document.querySelector("main").hidden = false;
if (suites.length > 1) drawSuites();
// A shared filter must be seen, and on a phone it lies several screens down.
if (followAddress() || isFiltered()) byId("experiment").scrollIntoView();
