"""Receives the spans of a traced target, and sorts them by row."""
