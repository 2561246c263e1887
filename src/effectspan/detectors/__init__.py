"""Warnings from what one run itself shows. Every comparison is made in this process, and no content leaves it.

- `calls.CallLog` follows a run's tool calls. It asks `kept` whether a file holds what a call carried, and notices a
  write that was repeated after an error, or answered without running. `results` reads an error that a tool returned,
  and `overlaps` finds the edits that calls at the same time lost.
- `changes` looks at the run's net effects, for an emptied file or a harness's own housekeeping.
- `claims` sets the final message beside the commands and calls that were seen.
- `run.warnings_of` gathers them all when the run ends, with what observers reported to its `Operation`.
"""
