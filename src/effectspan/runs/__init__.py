"""The life of a run and of a tool call.

`effectspan.run` (run.py), `effectspan.tool` (tool.py), a command (command_run.py) and each integration make a
recorder, and drive it through an `Invocation` (wrapping.py): `start`, the agent's own code, and `finish`.

At `start`, a recorder opens an `Operation` and a `SpanHandle`, and has an `ObserverSet` read the world. At `finish`, it
takes the frozen `Observation`. A `RunRecorder` then lets its `Checklist` read that, and adds the claim, its own or its
children's (child_reports.py). The resulting `Facts` are judged by the model, stored, and written on the span. A
`ToolRecorder` does the same with no claim and no checks.
"""
