"""One module for each command, imported only when it runs. Its `command` returns the exit code."""
