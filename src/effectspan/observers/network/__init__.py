"""Network traffic that no other observer has accounted for. What it did can't be told, so it is a gap."""
