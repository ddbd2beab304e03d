"""The lexicon: its file, and changes to it."""
