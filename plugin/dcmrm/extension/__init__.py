"""Corpus extension (Hajlaoui): lemmas, blocks and the three levels. It reads no file and calls no engine."""
