"""What a test run did: its counts, read from its output, from a report, or from inside the runner."""
