"""Hooks for Claude Code and Codex, which make each turn a run.

`installation` writes the hooks. Each runs `client`, which hands its event to the turn's `server`, or starts one. There,
`turn` follows the events, with `tools` for what each call did and `agent_settings` for what the agent keeps from hooks.
`diagnosis` is their part of `effectspan doctor`.
"""
