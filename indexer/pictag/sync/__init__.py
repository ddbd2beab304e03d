"""Bringing the index in step with the files."""
