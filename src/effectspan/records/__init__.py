"""Runs at rest: OTLP files, the local store, and what is computed from them."""
