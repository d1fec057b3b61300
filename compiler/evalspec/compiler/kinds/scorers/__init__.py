"""The rules of the kinds of scorer that have any."""
