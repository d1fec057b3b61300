"""One module for each kind of target, named like its schema."""
