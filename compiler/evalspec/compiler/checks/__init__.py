"""What no schema can check: expressions, templates, functions, and the rows themselves."""
