"""Corpora as users bring them: readers for each format, and the language resources that read them."""
