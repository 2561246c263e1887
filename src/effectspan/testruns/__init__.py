"""Counts what a test run did, and says whether it was green.

`invocation` finds the runner in a command, with the tables in `programs`. While it runs, `output` passes its lines to
a parser in `runners`, and `probe` may count from inside it. A saved result is read by `reports` and `junit`. Each of
these gives `Counts`, which `commands.assess` judges together with the exit status.

A run is finished only if it has its runner's finish record, which is usually the summary line. `pytest.exit` and Ctrl-C
are not a finish, and nor is TAP with no plan or with `Bail out!`. A JUnit suite that declares tests and lists none has
them unrun. A node file that reports no test is skipped, though node passes it. Go's subtests count beside their
parents, and Cargo's doc-tests count. A command that resets the probes' variables is judged by its output.
"""
