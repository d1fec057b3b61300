"""The YAML reader that suites and datasets share. Every value keeps its position."""
