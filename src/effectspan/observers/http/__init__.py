"""What HTTP requests did, whichever client sent them."""
