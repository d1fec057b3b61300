"""From the checked tree to the records of a plan."""
