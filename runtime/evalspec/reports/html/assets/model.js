// The runs, and the results of those on show, joined into lines. Python has judged them all already.

const report = JSON.parse(byId("suites-data").textContent);
const images = JSON.parse(byId("images-data").textContent);
const { suites } = report;
const rowScripts = [...document.querySelectorAll("script.rows")];
suites.forEach((suite, index) => {
  const { runs, kind } = Object.assign(suite, { number: index + 1 });
  runs.forEach((run, index) => {
    run.number = index + 1;
    run.letter = kind === "history" || runs.length > 26 ? String(run.number) : String.fromCharCode(65 + index);
    run.before = runs[run.beforeIndex];
    run.script = rowScripts.shift();
    run.summaryOf = new Map(run.summaries.map((each) => [keyOf(each.scorer, each.group), each]));
    run.gateOf = new Map(run.gates.map((gate) => [gate.number, gate]));
  });
});

/** The suite on show, and its runs. */
let suite = null;
let runs = [];

/** A short sequence shows all its runs. A history, or variants, show one beside the run it is held against. */
let shown = null;

/** The suite to open: the first that needs attention. */
const firstSuite = () => suites.find(({ status }) => status === "failed" || status === "error") ?? suites[0];

/** The run to open: the latest, or the variant that is most likely to be chosen. */
function firstRun() {
  if (!suite.variants) return runs.at(-1);
  const held = runs.filter((run) => run.before);
  return held.find((run) => suite.variants.lines[run.number - 1].isCheapest) ?? held[0] ?? runs[0];
}

function showRuns(last) {
  const onShow = suite.kind === "sequence" ? runs : [last.before, last].filter(Boolean);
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
  const texts = run.script.textContent.split("\n").filter(Boolean);
  run.held = texts.length;
  return texts.map((text) => withImages({ ...EMPTY, ...JSON.parse(text) }));
}

/** A number in place of a text stands for one of the page's images. */
function withImages(result) {
  const resolved = (value) => (typeof value === "number" ? images[value] : value);
  for (const pair of [...result.inputs, ...result.expected]) pair[1] = resolved(pair[1]);
  for (const turn of result.turns) turn.images = turn.images.map(resolved);
  return result;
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
  const scoreWords = ({ reason, votes, checks = [] }) => [reason, values(votes), checks.map(scoreWords)];
  const words = (result) => [
    [result.id, result.error, result.errors, result.answer, result.reasoning],
    result.groups.map((group) => group.replace(/^[^=]*=/, "")),
    values([...result.inputs, ...result.expected, ...result.facts.filter(([name]) => name !== "usage")]),
    result.turns.map((turn) => [turn.text, turn.calls.map(callWords)]),
    result.calls.map(callWords),
    result.scores.map(scoreWords),
  ];
  const isText = (word) => word && !isImage(word);
  return (line.text ??= line.results.filter(Boolean).map(words).flat(Infinity).filter(isText).join("\n").toLowerCase());
}

const isImage = (text) => /^data:image\/[\w+.-]+;base64,/.test(text);
