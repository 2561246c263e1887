"""Where runs and tool calls come from when nobody calls `effectspan.run`.

`instrument()` (instrumentor.py) waits for each framework in supported.py to be imported, and then loads its module in
frameworks/. That wraps the framework's own functions (hooks.py), so that each call makes an `AgentRun` (agent_runs.py)
or a `ToolCall` (tool_calls.py). Those hold a recorder, and tell it what only the framework knows. teams.py is for
agents that run inside a graph or a crew. loops/ follows any other agent through its requests to the model, and
coding_agents/ follows a coding agent's turns through its hooks.
"""
