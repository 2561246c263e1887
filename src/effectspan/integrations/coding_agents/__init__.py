"""Hooks for Claude Code and Codex, which make each turn a run."""
