"""Committed changes to SQL databases."""
