"""Compiles the checks that rows carry, by the same passes as the scorers of the suite."""
