#!/usr/bin/env bash
# Validates, diffs and runs a suite or a folder of them. The results are outputs, so that one failure does not hide another.
set -uo pipefail

suite=$EVALSPEC_ACTION_SUITE
export EVALSPEC_ACTION_BASE=${EVALSPEC_ACTION_BASE:-${EVALSPEC_ACTION_PULL_BASE:-$EVALSPEC_ACTION_QUEUE_BASE}}
base=$EVALSPEC_ACTION_BASE
folder=$EVALSPEC_ACTION_FOLDER
reports=$folder/reports
params=()
while IFS= read -r line; do
  [[ -z $line ]] || params+=("--set=$line")
done <<<"$EVALSPEC_ACTION_PARAMS"

evalspec() { command "$EVALSPEC_ACTION_SCRIPTS/evalspec" "$@"; }
step() { "$EVALSPEC_ACTION_SCRIPTS/python" -I -m evalspec.cli.action "$1"; }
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

run_suite() {
  local lines line options=(--store="$folder/store" --report="$reports"/report.{xml,md})
  options+=(--python="$(command -v -- "$EVALSPEC_ACTION_PYTHON" || echo "$EVALSPEC_ACTION_PYTHON")")
  # A run that stopped early is no baseline.
  if [[ $EVALSPEC_ACTION_SETTLE == true && $on_branch == false ]]; then
    options+=(--settle "--risk=$EVALSPEC_ACTION_RISK")
  fi
  lines=$(step options) || return
  while IFS= read -r line; do
    [[ -z $line ]] || options+=("$line")
  done <<<"$lines"
  on_suite run "${options[@]}" 2>&1 | step mask
  verdict=$(outcome "${PIPESTATUS[0]}")
  if [[ -f $reports/report.md ]]; then
    step finish || verdict=error
    cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
  else
    verdict=error
    summary "### evalspec run: could not start. The log says why."
  fi
}

# Some pull request events have the branch's ref too.
on_branch=false
if [[ $GITHUB_REF == "refs/heads/$EVALSPEC_ACTION_BRANCH" && $GITHUB_EVENT_NAME =~ ^(push|schedule|workflow_dispatch)$ ]]; then
  on_branch=true
  export EVALSPEC_ACTION_NO_BASELINE=true
fi
[[ ! -d $EVALSPEC_ACTION_CACHED ]] || mv "$EVALSPEC_ACTION_CACHED" "$folder/baselines"

diff=skipped verdict=error
if on_suite validate --format github; then
  [[ -z $base ]] || check_diff
  run_suite
else
  on_suite validate --format markdown >>"$GITHUB_STEP_SUMMARY"
fi

# A failed run counts too: it is what the branch does now.
if [[ $on_branch == true ]]; then
  step keep && output save true
fi
output diff "$diff"
output verdict "$verdict"
