"""Prometheus rules for the jobs in effectspan.toml."""
