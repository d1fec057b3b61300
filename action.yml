name: evalspec
description: Validate an eval suite, show how a pull request changes its gate, and run it against the main branch's last report.

inputs:
  suite:
    description: The suite file, or a folder of suites, from the top of the checkout.
    required: true
  set:
    description: Params, one NAME=VALUE on each line.
    default: ""
  base:
    description: The git ref to diff against. By default the base of the pull request or merge queue; other events have no diff.
    default: ""
  fail-on:
    description: The mildest change that fails the step (weaker, review, any or never).
    default: review
  baseline-branch:
    description: The branch whose last complete report is the baseline.
    default: ${{ github.event.repository.default_branch }}
  no-baseline:
    description: If true, a max_drop that cannot be checked is waived rather than an error.
    default: "false"
  settle:
    description: If true, a run stops once its verdict is settled. Runs that make the baseline stay whole.
    default: "false"
  risk:
    description: With settle, the chance of a verdict that the full run would not give.
    default: "0.01"
  python:
    description: The Python that has the agent's dependencies. evalspec is installed apart from it.
    default: python

outputs:
  verdict:
    description: passed, failed or error.
    value: ${{ steps.gate.outputs.verdict }}
  diff:
    description: passed, failed, error or skipped.
    value: ${{ steps.gate.outputs.diff }}
  reports:
    description: The folder with report.html, report.xml, report.md and report.json, or with several runs a JSON report of each in runs/. Personal data is masked in all but JSON.
    value: ${{ steps.prepare.outputs.folder }}/reports

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/install.sh"
      env:
        PYTHON: ${{ inputs.python }}

    - id: prepare
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/prepare.sh"
      env:
        BRANCH: ${{ inputs.baseline-branch }}
        SUITE: ${{ inputs.suite }}
        PARAMS: ${{ inputs.set }}

    - uses: actions/cache/restore@v6
      with:
        path: ${{ steps.prepare.outputs.cached }}
        key: ${{ steps.prepare.outputs.key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.key }}-

    - id: gate
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/gate.sh"
      env:
        EVALSPEC_ACTION_SCRIPTS: ${{ steps.install.outputs.scripts }}
        EVALSPEC_ACTION_PYTHON: ${{ inputs.python }}
        EVALSPEC_ACTION_CACHED: ${{ steps.prepare.outputs.cached }}
        EVALSPEC_ACTION_FOLDER: ${{ steps.prepare.outputs.folder }}
        EVALSPEC_ACTION_SUITE: ${{ inputs.suite }}
        EVALSPEC_ACTION_PARAMS: ${{ inputs.set }}
        EVALSPEC_ACTION_BASE: ${{ inputs.base }}
        EVALSPEC_ACTION_PULL_BASE: ${{ github.event.pull_request.base.sha }}
        EVALSPEC_ACTION_QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        EVALSPEC_ACTION_FAIL_ON: ${{ inputs.fail-on }}
        EVALSPEC_ACTION_BRANCH: ${{ steps.prepare.outputs.branch }}
        EVALSPEC_ACTION_NO_BASELINE: ${{ inputs.no-baseline }}
        EVALSPEC_ACTION_SETTLE: ${{ inputs.settle }}
        EVALSPEC_ACTION_RISK: ${{ inputs.risk }}

    - if: steps.gate.outputs.save == 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.prepare.outputs.cached }}
        key: ${{ steps.prepare.outputs.key }}-${{ github.run_id }}-${{ github.run_attempt }}

    - id: conclude
      shell: bash
      run: |
        rm -rf "$CACHED"
        echo "diff: $DIFF, run: $VERDICT"
        [[ $VERDICT == passed && ($DIFF == passed || $DIFF == skipped) ]]
      env:
        CACHED: ${{ steps.prepare.outputs.cached }}
        DIFF: ${{ steps.gate.outputs.diff }}
        VERDICT: ${{ steps.gate.outputs.verdict }}
