"""Merging a picture's most similar tokens, so that later layers have fewer to work on.

This is the bipartite matching of Bolya et al., "Token Merging: Your ViT But Faster" (2023).
"""

import numpy as np

from pictag.encoders.graph import Graph
from pictag.encoders.transformer import Tokens


def merge_tokens(graph: Graph, tokens: Tokens, keys: str, count: int) -> Tokens:
    """One picture's tokens, cut to `count`, which is more than half of them.

    Each even token finds the odd one with the nearest key, and those with the best matches join them.
    """
    node = graph.node
    even, odd = np.arange(0, tokens.count, 2), np.arange(1, tokens.count, 2)
    directions = node("LpNormalization", node("ReduceMean", keys, [0, 1], keepdims=0))
    likeness = node("Gemm", node("Gather", directions, even), node("Gather", directions, odd), transB=1)
    _, ranking = graph.nodes(2, "TopK", node("ReduceMax", likeness, [1], keepdims=0), [len(even)])
    joining, staying = graph.nodes(2, "Split", ranking, [tokens.count - count, count - len(odd)])
    partners = node("Gather", node("ArgMax", likeness, axis=1), joining)

    def add_up(rows: object) -> str:
        evens, odds = node("Gather", rows, even), node("Gather", rows, odd)
        joined = node("ScatterND", odds, partners, node("Gather", evens, joining), reduction="add")
        return node("Concat", node("Gather", evens, staying), joined, axis=0)

    sizes = tokens.sizes or np.ones((tokens.count, 1), np.float32)
    merged_sizes = add_up(sizes)
    return Tokens(node("Div", add_up(node("Mul", tokens.rows, sizes)), merged_sizes), count, merged_sizes)
