"""Turns outside text into values, with no I/O. Each grammar has one reader here.

Bytes become text in `charsets`. The text is then read by `shell`, `durations`, `globs`, `routes` or `json_text`.
`arguments` checks the values that users declare, and `patterns` holds the expressions that several readers share.
"""
