"""Turns other tools' configs into suites. Nothing here runs their code or writes a file."""
