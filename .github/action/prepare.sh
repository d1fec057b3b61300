#!/usr/bin/env bash
# Gives each baseline branch, suite and set of params a folder and a cache key of its own.
set -euo pipefail

# A scheduled run is told no default branch, and always runs on it.
[[ -n $BRANCH || $GITHUB_EVENT_NAME != schedule ]] || BRANCH=${GITHUB_REF#refs/heads/}
sorted=$(sed '/^$/d' <<<"$PARAMS" | LC_ALL=C sort)
key=evalspec-scores-$(printf '%s\n' "$BRANCH" "${SUITE#./}" "$sorted" | git hash-object --stdin)
folder=$RUNNER_TEMP/$key
# The cache finds an entry by its path as well, so that must not depend on the runner. A checkout may not supply it.
cached=.evalspec-baselines
rm -rf "$folder" "$cached"
mkdir -p "$folder/reports"

printf '%s\n' "key=$key" "folder=$folder" "cached=$cached" "branch=$BRANCH" >>"$GITHUB_OUTPUT"
