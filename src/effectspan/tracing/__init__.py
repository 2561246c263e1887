"""Runs and tool calls as OpenTelemetry spans, metrics and events."""
