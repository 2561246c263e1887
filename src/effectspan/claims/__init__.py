"""How a run ended, and what the agent said about it."""
