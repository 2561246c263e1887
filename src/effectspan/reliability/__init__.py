"""Repeats a run, each time in a fresh copy of the workspace, and reports pass^k.

1. `series` runs a set of trials, for `effectspan.trials` and for the command.
2. `trial` runs and judges one of them, in a copy that `workspace` makes.
3. `outcomes` holds the results, and the journal from which an interrupted set resumes.
4. `passk` computes the rates and their intervals.

`results` and `result_tables` read other tools' results, for `effectspan passk`.
"""
