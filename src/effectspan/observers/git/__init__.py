"""What git knows, asked so that nothing in a repository can make us run code."""
