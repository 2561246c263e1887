"""Reads what an agent claimed, and how its run ended, from its own output. It looks at nothing else.

1. `stdout` finds the final message in a command's output, with `json_events` and `plain_output`. `structured` turns a
   framework's structured output into a message, and `finish_reasons` reads why a model stopped.
2. `cleaning` removes thinking, code and quotations, and `wrappers` unpacks a message that is JSON.
3. `sentences` cuts the rest into plain sentences, and `outline` picks those that carry the report.
4. `reader` gives the claim, such as `done`. `notices` and `calls` know what is no answer at all. `reports` finds the
   work that is reported, from the cues in `changes` and `completion`, unless `hearsay` puts it down to somebody else.
   `ngrams` may overrule it. `cues` tells the rest apart. `languages` hands what is not English to `foreign`.
5. `recall` tells a mention of an earlier turn's work from a new claim.
6. `statements` lists the specific assertions, such as "the tests pass", which `checks.statements` then verifies.

`clauses`, `harmless`, `literals`, `phrases` and `verbs` hold the English grammar that steps 4 to 6 rely on.
"""
