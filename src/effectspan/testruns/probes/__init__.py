"""Code that is loaded into a test runner. It imports nothing of ours, since we may not be installed there."""
