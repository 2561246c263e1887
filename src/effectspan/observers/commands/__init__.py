"""Commands that really ran. Running one is never an effect."""
