"""One parser for each runner or line-based format."""
