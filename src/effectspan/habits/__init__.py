"""What a job usually does, learned from its own runs, and the warnings of a run that departs from it.

- `places` turns an effect's URI into a place, in which dates, ids and counters are wildcards.
- `summary.RunSummary` is all that is remembered of one run: its places, and how much changed in each.
- `log.HabitLog` keeps a job's latest summaries beside the store, so that a run's cost doesn't grow with the store.
- `usual` decides, from one measure's past values, whether there is a habit. `departures` asks it of each place
  that `sight` says the run could be credited with.
- `suggestion` turns a job's stored history into the effectspan.toml that it implies, with `schedules`.

Files that get a new name each time count as their folder and extension. A file that is only appended to is measured by
its growth, and a table in rows. A job whose runs don't resemble each other, such as a coding agent, has no habit.
"""
