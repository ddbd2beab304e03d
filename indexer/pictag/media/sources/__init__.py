"""One module for each source of metadata, and the rules for which of them wins."""
