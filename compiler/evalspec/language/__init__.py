"""The two languages of a suite: expressions and templates."""
