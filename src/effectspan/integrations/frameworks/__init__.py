"""One module for each row of `supported.FRAMEWORKS`. It is loaded after its framework, and defines `install(patches)`.

To write one:

- Reach the framework with `importlib.import_module`, and type its objects as `Any`: it is no dependency of ours.
- Prefer its public functions. For one that differs between releases, give `hook_points` each address, and never
  compare versions. Wrap the run first: if `install` then fails to find something, runs are `unknown` and say why.
- Wrap the function that runs an agent, and the one that runs a tool, with the wrapper in `hooks` for its kind:

      patches.wrap(Agent, "run", hooks.coroutine(_new_run, _read_result))
      patches.wrap(Tool, "call", hooks.function(_new_tool_call))

  `_new_run(instance, args, kwargs)` gives an `AgentRun`, a `ToolCall`, or None for what is not work: a hand-off, a
  final-answer tool, or a call that another hook already has (`running`, `calling`). `_read_result(call,
  value)` gets the result, or each item of a stream. Both are guarded. Exceptions, cancellation and abandoned streams
  need no code, and neither does finding the span of an instrumentation.
- Tell the `AgentRun` what only the framework knows: `offered_tools`, `resumed`, `used_remote_tool`, and `ended` once
  the result is final. Where the framework can go on after a final message, ask `send_back` what to tell the agent.
- Set `recorder.result` for checks, and name the application's objects that a tool gets with `is_handed`.
- Where there are only callbacks, call `start()` and `end(error)` yourself, put `wrapping.within(call)` around the
  body, and keep your own code inside `agent_runs.guarded(...)`. Every call that is made must be ended.
"""
