"""What commands to Redis and calls to AWS did."""

PARTLY_SENT = "partly_sent"
"""The change for a mail that some of its recipients were refused for."""
