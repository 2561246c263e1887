"""Facts, and the rule that judges them. Pure: there is no I/O and no OpenTelemetry here.

Observers give an `Observation` (effects.py), which holds `Effect`s and `Gap`s (gaps.py). With how the work ended, what
it claimed and the results of its checks, that makes `Facts` (facts.py). Those become flat span attributes, from which
`judge` (verdict.py) gives the verdict, and `explain` (explanation.py) its sentence. attributes.py and values.py are
generated from semconv/.
"""
