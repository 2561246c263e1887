"""Repeats a run, each time in a fresh copy of the workspace."""
