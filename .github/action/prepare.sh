#!/usr/bin/env bash
# Finds the installed command, and gives each suite and set of params a folder and a cache key of its own.
set -euo pipefail

key=evalspec-baseline-$(printf '%s\n' "$SUITE" "$PARAMS" | git hash-object --stdin)
folder=$RUNNER_TEMP/$key
rm -rf "$folder"
mkdir -p "$folder/reports"
scripts=$("$PYTHON" -I -c 'import sysconfig; print(sysconfig.get_path("scripts"))')
command=$scripts/evalspec
# Where it may not write there, pip installs for the user.
[[ -x $command ]] || command=evalspec

printf '%s\n' "key=$key" "folder=$folder" "command=$command" >>"$GITHUB_OUTPUT"
