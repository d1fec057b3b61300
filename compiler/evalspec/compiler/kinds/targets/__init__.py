"""The rules of the kinds of target that have any."""
