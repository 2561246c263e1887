"""One small module for each framework or coding agent."""
