"""One module for each kind of scorer, named like its schema."""
