"""The local folder of runs, which `effectspan runs`, `show`, `review` and `report` read.

- `folder.Store` appends each finished span to a file for its day. A run in progress has a locked checkpoint file, which
  stands for the run if its process dies.
- `history.History` indexes the spans as runs, with their tool calls, retries and reviews.
- `finding` makes a history of only what a command needs, and `index` tells it which files those are.
- `unsent` notes the spans that an exporter did not deliver, for `effectspan send`.
- `pruning` removes old traces.
"""
