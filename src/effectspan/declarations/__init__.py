"""What a user declares about a job: where to look, what to expect, and what must not change.

1. `config.load` reads effectspan.toml into a `Config`, with a `Job` for each job and the defaults for every run.
2. `Declaration.parse` validates the same keys, whether they come from that file, the library or the command line.
3. `Declaration.over` merges them: the code's or the options' over the job's, and those over the defaults.
4. `Declaration.scope` tells the observers where to look, and `Declaration.expect` holds the checks.
"""
