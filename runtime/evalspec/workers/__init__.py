"""Runs users' functions and the table of prices in processes of their own. `worker.py` has the protocol."""
