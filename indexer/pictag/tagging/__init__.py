"""Learning from what people said, and tagging a collection."""
