"""The services that answer for a model: one module for each API."""
