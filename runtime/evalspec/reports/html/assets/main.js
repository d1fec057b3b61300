// Draws the page and connects its controls.

function followAddress() {
  readAddress();
  const last = (isHistory && runs[view.run - 1]) || runs.at(-1);
  if (last !== shown?.last) drawRuns(last);
  const unknown = dropUnknown();
  tell(unknown);
  drawTable();
  if (view.row) openDetail(chosenLine(), view.cell);
  else dialog.close();
  return unknown;
}

function drawRuns(last) {
  showRuns(last);
  document.body.style.setProperty("--runs", shown.runs.length);
  if (isHistory) markHistory();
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

byId("suite").textContent = unique(runs.map((run) => run.suite)).join(", ");
byId("without-script").remove();
document.querySelector("main").hidden = false;
if (isHistory) drawHistory();
// A shared filter must be seen, and on a phone it lies several screens down.
if (followAddress() || isFiltered()) byId("experiment").scrollIntoView();
