"""The local folder of runs, which `effectspan runs`, `show`, `review` and `report` read.

- `folder.Store` appends each finished span to a file for its day. A run in progress has a locked checkpoint file, which
  stands for the run if its process dies.
- `history.History` indexes the spans as runs, with their tool calls, retries and reviews.
- `finding` makes a history of only what a command needs, `index` tells it which files to read, and `lines` which
  of their lines to parse.
- `unsent` notes the spans that an exporter did not deliver, for `effectspan send`.
- `pruning` removes old traces.

The folder holds:

- `spans-YYYY-MM-DD.jsonl`, and `spans-YYYY-MM-DD.ID.jsonl` from a writer that found the day's file locked for 2 s;
- `unfinished/ID.json`, the checkpoint of each run in progress;
- `unsent/*.ids`, the undelivered spans. `send` leaves alone those that a live process is still sending;
- `index/`, each day's ids, which is a cache and is safe to delete;
- `conversations/ID`, digests of what earlier turns did, which go some time after 30 idle days;
- `habits/`, a summary of each job's latest runs, which is made again from the stored runs if it is missing;
- `notified/`, how many messages each address has lately had of each job;
- `trials/*.journal`, the results so far of an interrupted set of trials.
"""
