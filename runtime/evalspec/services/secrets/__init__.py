"""Finds a run's secrets, and keeps them out of everything that it writes."""
