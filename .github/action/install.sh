#!/usr/bin/env bash
# Gives evalspec an environment of its own: the agent's may have no pip, an older Python, or other versions.
set -euo pipefail

home=$RUNNER_TEMP/evalspec-environment
for candidate in "$PYTHON" python3 /usr/bin/python3; do
  if "$candidate" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' && "$candidate" -I -m venv --clear "$home"; then
    scripts=$home/bin
    [[ -d $scripts ]] || scripts=$home/Scripts
    # By path: the package of this name on PyPI is another project.
    "$scripts/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    echo "scripts=$scripts" >>"$GITHUB_OUTPUT"
    exit
  fi
done
echo "::error title=evalspec::Found no Python 3.11 or later that can make a venv. Add actions/setup-python before this step."
exit 1
