"""Facts, effects and the verdict rule: pure, with no I/O and no OpenTelemetry."""
