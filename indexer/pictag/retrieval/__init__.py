"""Finding photos (docs/search.md)."""
