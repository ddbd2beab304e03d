"""Correcting photos one after another, with a model that learns meanwhile."""
