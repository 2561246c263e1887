"""Telling people of a verdict with no monitoring stack: the log, Apprise's services, and a heartbeat URL.

When a run ends, announcing.py decides who hears of it. throttle.py keeps a process's storm of runs to a few messages,
and tally.py that of many processes. Each address has a line of its own (lines.py), which sends in the background
through services.py or heartbeat.py. message.py has the words. drill.py sends a test run the same ways, and to the OTLP
endpoint.
"""
