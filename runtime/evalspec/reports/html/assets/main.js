// Draws the page and connects its controls.

function drawFilters() {
  const button = ({ name, label }) =>
    h("button", { value: name, onclick: () => filterBy({ status: name }) }, label, " ", h("span.muted"));
  const options = (all, names) => [new Option(all, ""), names.map((name) => new Option(name, name))];
  fill(byId("statuses"), STATUSES.map(button));
  fill(byId("scorer"), options("All scorers", [...scorers.keys()]));
  fill(byId("group"), options("All groups", groups)).hidden = !groups.length;

  const cut = runs.filter((run) => run.shown < run.results);
  const held = cut.map((run) => `${figure(run.shown)} of ${figure(run.results)}`).join(" and ");
  byId("omitted").hidden = !cut.length;
  byId("omitted").textContent = `This page holds ${held} rows, failing ones first. Gates and means cover them all.`;
}

function followAddress() {
  readAddress();
  drawTable();
  const line = linesByKey.get(keyOf(view.row, Number(view.repeat)));
  if (line) openDetail(line, view.cell);
  else dialog.close();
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
byId("close").onclick = () => dialog.close();
dialog.onclose = afterDetail;
dialog.onclick = (event) => event.target === dialog && dialog.close();
document.onkeydown = onShortcut;
window.onhashchange = followAddress;

document.body.style.setProperty("--runs", runs.length);
drawOverview();
drawFilters();
byId("without-script").remove();
document.querySelector("main").hidden = false;
followAddress();
