"""Columns that a kind reads without being told to."""

USUAL_COLUMNS: dict[str, tuple[str, ...]] = {
    "input": ("input", "message", "question", "query", "prompt"),
    "expected": ("expected_output", "expected"),
    "context": (),
}
"""For each option of a judge's rubric, the columns that stand in when it is not given."""
