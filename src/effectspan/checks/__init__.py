"""What was expected, and whether it holds."""
