"""Statistics in pure Python. Nothing here knows of suites or reports."""
