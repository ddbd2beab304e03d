"""Corpus extension for a collection (docs/extension.md)."""
