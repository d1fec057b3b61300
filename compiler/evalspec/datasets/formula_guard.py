"""The mark with which `--report rows.csv` keeps text from being a formula. Tables are read without it."""

GUARD = "'\u2060"
"""The apostrophe guards. The invisible word joiner tells it from one that belongs to the text."""
