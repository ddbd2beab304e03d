"""Multilevel corpus extension: lemmas, blocks and the three levels. No engine calls."""
