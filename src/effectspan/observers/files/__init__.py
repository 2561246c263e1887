"""Net change of files, by content."""
