"""Runs users' functions in processes of their own. `worker.py` describes the protocol."""
