"""Counts what a test run did, and says whether it was green.

`invocation` finds the runner in a command, with the tables in `programs`. While it runs, `output` passes its lines to
a parser in `runners`, and `probe` may count from inside it. A saved result is read by `reports` and `junit`. Each of
these gives `Counts`, which `commands.assess` judges together with the exit status.
"""
