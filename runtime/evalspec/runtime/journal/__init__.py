"""What a run keeps on disk as it goes, and what a later run may take from it."""
