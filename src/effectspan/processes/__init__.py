"""Runs an agent as a child process, as if we were not in between."""
