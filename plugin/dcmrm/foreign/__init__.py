"""Working on somebody else's index."""
