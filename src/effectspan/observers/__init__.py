"""What changed. Observers read the world, never the transcript."""
