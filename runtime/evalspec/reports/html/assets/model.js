// The runs, and their results paired into lines by id and repeat.

const runs = JSON.parse(byId("runs").textContent);
const compared = runs.length > 1;
runs.forEach((run, index) => {
  run.letter = index < 26 ? String.fromCharCode(65 + index) : String(index + 1);
  run.summaryOf = new Map(run.summaries.map((each) => [keyOf(each.scorer, each.group), each]));
});

const scorers = new Map(runs.flatMap((run) => run.scorers).map((scorer) => [scorer.name, scorer]));
const groups = unique(runs.flatMap((run) => run.summaries.map((each) => each.group))).filter(Boolean);
const hasRepeats = runs.some((run) => run.repeats);
const linesByKey = pairResults();
const lines = [...linesByKey.values()];

function keyOf(...parts) {
  return JSON.stringify(parts);
}

function pairResults() {
  const paired = new Map();
  document.querySelectorAll("script.rows").forEach((script, index) => {
    const results = script.textContent.split("\n").filter(Boolean).map((text) => JSON.parse(text));
    runs[index].shown = results.length;
    for (const result of results) {
      const key = keyOf(result.id, result.repeat);
      if (!paired.has(key)) paired.set(key, { row: result, results: runs.map(() => null) });
      paired.get(key).results[index] = result;
    }
    script.remove();
  });
  for (const line of paired.values()) {
    const present = line.results.filter(Boolean);
    line.groups = unique(present.flatMap((result) => result.groups));
    line.scores = present.flatMap((result) => result.scores);
    if (compared) markTurns(line);
    line.urgency = Math.max(0, ...line.scores.map(urgencyOf));
  }
  return paired;
}

function scoreOf(result, name) {
  return result?.scores.find((score) => score.name === name);
}

/** Each later run is compared with the first. Only a pass or a fail can turn: an error says nothing. */
function markTurns({ results: [first, ...later] }) {
  const decided = (score) => score?.status === "passed" || score?.status === "failed";
  for (const score of later.flatMap((result) => result?.scores ?? [])) {
    const before = scoreOf(first, score.name);
    if (decided(before) && decided(score) && before.status !== score.status) {
      score.turned = isBad(score) ? "red" : "green";
    }
  }
}

/** Under a `max` threshold, a true score is the unwanted one. */
function isBad(score) {
  return score.status === (scorers.get(score.name).lowIsGood ? "passed" : "failed");
}

function urgencyOf(score) {
  if (score.status === "error") return 4;
  if (score.turned === "red") return 3;
  return score.behindGate ? 2 : Number(isBad(score));
}

function searchText(line) {
  const words = (value) => (value && typeof value === "object" ? Object.values(value).flatMap(words) : [value]);
  const content = (result) => [
    [result.id, result.groups, result.error, result.answer, result.calls, result.facts],
    [...result.inputs, ...result.expected].map(([, value]) => value),
    result.turns?.map((turn) => turn.text),
    result.scores.map((score) => score.reason),
  ];
  return (line.text ??= words(line.results.filter(Boolean).map(content)).join("\n").toLowerCase());
}
