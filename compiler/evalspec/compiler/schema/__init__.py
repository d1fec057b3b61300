"""Holds the tree against the schemas of the suite and its kinds."""
