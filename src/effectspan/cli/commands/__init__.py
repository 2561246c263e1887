"""One module for each command, which defines it as `command`."""
