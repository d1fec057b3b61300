"""Renderers: pure functions of a report, which never judge it again."""
