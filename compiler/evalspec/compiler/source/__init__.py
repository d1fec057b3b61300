"""The files of a suite, read into one tree whose values know where they were written."""
