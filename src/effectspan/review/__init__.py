"""Looks at a stored run again: what became of its artifacts, and whether a person accepts them.

1. `decisions.Review` loads a run, and `delivery` compares its artifacts with the files as they are now. For a run that
   was interrupted, `drafts` picks the files that it may have written.
2. `gates` gives a status each to the run's record, its artifacts and its acceptance.
3. `Review.decide` stores and exports a decision as a span of its own. The verdict never changes.

`replay` compares a command's receipt with a second run of it, for `effectspan receipt --replay`.
"""
