- id: evalspec-validate
  name: evalspec validate
  description: Check every eval suite, with the datasets, prompts and Python files that it names.
  entry: evalspec validate
  language: python
  # Editing or deleting any file can break a suite, and pre-commit never lists deleted files.
  always_run: true
  pass_filenames: false
