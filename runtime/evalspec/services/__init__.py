"""The world outside the process: HTTP, the environment, and the user's own code."""
