"""What changed, with one folder for each system.

Evidence comes in two ways. Patches on libraries (listed in libraries.py) report effects and gaps to the current tool
call's `Operation` as they happen. Other observers compare the world before and after: watched files, commits, and the
user's own. An `ObserverSet` (observer_set.py) starts those that a scope needs, asks each in turn to add what it saw,
and gives one frozen `Observation`. An observer never judges, and what it can't account for is a `Gap`.
"""
