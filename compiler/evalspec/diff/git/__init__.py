"""Gets the old side of a diff out of git."""
