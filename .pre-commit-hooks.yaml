- id: evalspec-validate
  name: evalspec validate
  description: Check every eval suite, with the datasets, prompts and Python files that it names.
  entry: evalspec validate
  language: python
  # Without this, a hook that always runs does so at every stage that is installed.
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
  # Editing or deleting any file can break a suite, and pre-commit never lists deleted files.
  always_run: true
  pass_filenames: false
