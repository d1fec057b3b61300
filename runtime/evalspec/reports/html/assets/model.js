// The runs, and the results of those on show, joined into lines. Python has judged them all already.

const { runs, isHistory } = JSON.parse(byId("runs").textContent);
runs.forEach((run, index) => {
  run.number = index + 1;
  run.letter = isHistory || runs.length > 26 ? String(run.number) : String.fromCharCode(65 + index);
  run.summaryOf = new Map(run.summaries.map((each) => [keyOf(each.scorer, each.group), each]));
  run.gateOf = new Map(run.gates.map((gate) => [gate.number, gate]));
});
const rowScripts = document.querySelectorAll("script.rows");

/** A history shows one run beside the run before it. Any other page shows all its runs. */
let shown = null;

function showRuns(last) {
  const onShow = isHistory ? runs.slice(Math.max(last.number - 2, 0), last.number) : runs;
  const rows = joinResults(onShow);
  const lines = [...rows.values()].flat();
  shown = {
    runs: onShow,
    last: onShow.at(-1),
    compared: onShow.length > 1,
    scorers: new Map(onShow.flatMap((run) => run.scorers).map((scorer) => [scorer.name, scorer])),
    groups: unique(onShow.flatMap((run) => run.summaries.map((each) => each.group))).filter(Boolean),
    hasRepeats: onShow.some((run) => run.repeats),
    hasInputs: lines.some((line) => line.row.inputs.length || line.row.turns.length),
    hasExpected: lines.some((line) => line.row.expected.length),
    idPrefix: commonStart([...rows.keys()]),
    rows,
    lines,
  };
}

const LISTS = "groups inputs expected errors errorNumbers flips edited moves tools turns calls facts".split(" ");
const EMPTY = { behind: {}, scores: [], ...Object.fromEntries(LISTS.map((name) => [name, []])) };

function resultsOf(run) {
  const texts = rowScripts[run.number - 1].textContent.split("\n").filter(Boolean);
  run.held = texts.length;
  return texts.map((text) => ({ ...EMPTY, ...JSON.parse(text) }));
}

/** For each row id, a line for each of its repeats. */
function joinResults(onShow) {
  const rows = new Map();
  onShow.forEach((run, index) => {
    for (const result of resultsOf(run)) {
      if (!index) forgetRunBefore(result);
      if (!rows.has(result.id)) rows.set(result.id, []);
      const repeats = rows.get(result.id);
      // Masking can make two ids one, and neither result may hide the other.
      let line = repeats.find((each) => each.row.repeat === result.repeat && !each.results[index]);
      if (!line) repeats.push((line = { results: onShow.map(() => null) }));
      line.row = line.results[index] = result;
    }
  });
  const naturally = new Intl.Collator("en", { numeric: true }).compare;
  for (const repeats of rows.values()) {
    repeats.sort((a, b) => naturally(a.row.repeat, b.row.repeat));
    for (const line of repeats) {
      const present = line.results.filter(Boolean);
      for (const name of ["scores", "moves", "errors"]) line[name] = present.flatMap((result) => result[name]);
      for (const name of ["groups", "flips", "edited"]) line[name] = unique(present.flatMap((result) => result[name]));
    }
  }
  return rows;
}

/** The first run on show has no run beside it to have changed from. */
function forgetRunBefore(result) {
  result.moves = result.edited = [];
  for (const score of result.scores) score.turned = null;
}

/** What all ids begin with, up to a separator, if that is long enough to hide their ends. */
function commonStart(ids) {
  let start = ids.length > 1 ? ids[0].slice(0, 500) : "";
  for (const id of ids) while (!id.slice(0, -1).startsWith(start)) start = start.slice(0, -1);
  start = start.replace(/[\p{L}\d]{1,8}$/u, "");
  return start.length > 16 ? start : "";
}

const scoreOf = (result, name) => result?.scores.find((score) => score.name === name);

/** Values only: the names of columns and facts are on every row. */
function searchText(line) {
  const values = (pairs = []) => pairs.map(([, value]) => value);
  const callWords = (call) => [call.name, call.arguments, call.result, call.error, call.agent];
  const words = (result) => [
    [result.id, result.error, result.errors, result.answer, result.reasoning],
    result.groups.map((group) => group.replace(/^[^=]*=/, "")),
    values([...result.inputs, ...result.expected, ...result.facts.filter(([name]) => name !== "usage")]),
    result.turns.map((turn) => [turn.text, turn.calls.map(callWords)]),
    result.calls.map(callWords),
    result.scores.map((score) => [score.reason, values(score.votes)]),
  ];
  const isText = (word) => word && !isImage(word);
  return (line.text ??= line.results.filter(Boolean).map(words).flat(Infinity).filter(isText).join("\n").toLowerCase());
}

const isImage = (text) => /^data:image\/[\w+.-]+;base64,/.test(text);
