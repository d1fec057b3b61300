#!/usr/bin/env bash
# Validates, diffs and runs one suite. The results are outputs, so that one failure does not hide another.
set -uo pipefail

suite=$EVALSPEC_ACTION_SUITE
base=${EVALSPEC_ACTION_BASE:-${EVALSPEC_ACTION_PULL_BASE:-$EVALSPEC_ACTION_QUEUE_BASE}}
reports=$EVALSPEC_ACTION_FOLDER/reports
baseline=$EVALSPEC_ACTION_FOLDER/baseline.json
formats=(--report="$reports"/report.{json,html,xml,md})
params=()
while IFS= read -r line; do
  [[ -z $line ]] || params+=("--set=$line")
done <<<"$EVALSPEC_ACTION_PARAMS"

evalspec() { command "$EVALSPEC_ACTION_COMMAND" "$@"; }
on_suite() { evalspec "$@" ${params[@]+"${params[@]}"} -- "$suite"; }
output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }
summary() { printf '\n%s\n\n' "$1" >>"$GITHUB_STEP_SUMMARY"; }
outcome() { case $1 in 0) echo passed ;; 1) echo failed ;; *) echo error ;; esac; }

# The agent's code has had no chance to change a file yet.
check_diff() {
  on_suite diff "--base=$base" "--fail-on=$EVALSPEC_ACTION_FAIL_ON" --format github
  diff=$(outcome $?)
  if [[ $diff == error ]]; then
    summary "### evalspec diff: could not compare. The log says why."
  else
    on_suite diff "--base=$base" "--fail-on=$EVALSPEC_ACTION_FAIL_ON" --format markdown >>"$GITHUB_STEP_SUMMARY"
  fi
}

# Takes a command that writes reports.
judge() {
  rm -f "$reports"/report.*
  "$@"
  verdict=$(outcome $?)
  [[ -f $reports/report.json ]] || verdict=error
}

# A baseline that no longer fits (other rows, scorers or format) would block every run. So the calls are made
# once, as a single shard, and if only the verdict against the baseline is an error, the baseline is at fault.
run_against_baseline() {
  local calls=$EVALSPEC_ACTION_FOLDER/calls.json
  if ! on_suite run --shard=1/1 --report="$calls"; then
    [[ ! -f $calls ]] || evalspec merge "${formats[@]}" "$calls"
    return
  fi
  judge evalspec merge "${formats[@]}" --baseline="$baseline" "$calls"
  [[ $verdict == error ]] || return
  judge evalspec merge "${formats[@]}" "$calls"
  if [[ $verdict != error ]]; then
    echo "::warning title=evalspec::The baseline does not fit this run, so max_drop is not checked."
    note="The baseline does not fit this run, so \`max_drop\` is not checked."
  fi
}

diff=skipped verdict=error note=
if on_suite validate --format github; then
  [[ -z $base ]] || check_diff
  if [[ -f $baseline ]]; then
    run_against_baseline
  else
    judge on_suite run "${formats[@]}"
    note="There is no baseline yet. The next complete run on the baseline branch becomes one."
  fi
  if [[ -f $reports/report.md ]]; then
    cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
  else
    summary "### evalspec run: could not start. The log says why."
  fi
  [[ -z $note ]] || summary "$note"
else
  on_suite validate --format markdown >>"$GITHUB_STEP_SUMMARY"
fi

# A failed run counts too: it is what the branch does now. Some pull request events have the branch's ref.
if [[ $verdict != error && $GITHUB_REF == "refs/heads/$EVALSPEC_ACTION_BRANCH" &&
  $GITHUB_EVENT_NAME =~ ^(push|schedule|workflow_dispatch)$ ]]; then
  cp "$reports/report.json" "$baseline" && output save true
fi
output diff "$diff"
output verdict "$verdict"
