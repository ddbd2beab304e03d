"""The layers that SigLIP's two towers have in common.

Tokens pass from layer to layer in a rotated basis, which changes no result in exact arithmetic. It
spreads a few very large channels over all of them, and those would otherwise use up int8's range.
The rotation and each LayerNorm's mean, gain and bias are folded into the weights around them.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.fft import dct

from dcmrm.arrays import Floats
from pictag.encoders.checkpoint import read_tensor
from pictag.encoders.graph import Graph
from pictag.encoders.products import FloatProducts, Int8Products, Linear

WIDTH = 768
LAYERS = 12
HEADS = 12
HEAD_WIDTH = WIDTH // HEADS
EPSILON = 1e-6


@dataclass(frozen=True)
class Tokens:
    """`count` tokens for each input, as `rows` (inputs * count, 768).

    Once some are merged, `sizes` (count, 1) says how many each stands for.
    """

    rows: str
    count: int
    sizes: str | None = None


def rotate(values: Floats, axis: int = -1) -> Floats:
    """Into the tokens' basis, less the mean: a cosine transform's first term is the mean."""
    rotated: Floats = dct(values, axis=axis, norm="ortho")
    np.moveaxis(rotated, axis, 0)[0] = 0
    return rotated


class Transformer:
    """Adds the layers of one tower of the checkpoint to a graph."""

    def __init__(self, graph: Graph, checkpoint: Path, tower: str, int8: bool) -> None:
        self._graph = graph
        self._checkpoint = checkpoint
        self._tower = tower
        self._products = Int8Products(graph) if int8 else FloatProducts(graph)

    def tensor(self, name: str) -> Floats:
        return read_tensor(self._checkpoint, f"{self._tower}.{name}")

    def linear(self, *names: str) -> Linear:
        """The named layers, with their outputs side by side."""
        return Linear(
            *(np.concatenate([self.tensor(f"{n}.{part}") for n in names]) for part in ("weight", "bias"))
        )

    def normalise(self, rows: str) -> str:
        """What is left of a LayerNorm once `after_norm` has taken the rest."""
        return self._graph.node(
            "SimplifiedLayerNormalization", rows, np.ones(WIDTH, np.float32), epsilon=EPSILON
        )

    def after_norm(self, norm: str, linear: Linear) -> Linear:
        """The layer that does to normalised rows what the named LayerNorm and then `linear` would."""
        gain, bias = self.tensor(f"{norm}.weight"), self.tensor(f"{norm}.bias")
        return Linear(rotate(linear.weight * gain), linear.bias + linear.weight @ bias)

    def attention_weights(self, scores: str, tokens: Tokens) -> str:
        """The softmax of scores (..., count), in which a merged token counts for all that it stands for."""
        node = self._graph.node
        if tokens.sizes:
            scores = node("Add", scores, node("Transpose", node("Log", tokens.sizes)))
        return node("Softmax", scores)

    def attend(self, layer: int, tokens: Tokens) -> tuple[Tokens, str]:
        """The first half of a layer, and its keys (inputs, heads, count, 64)."""
        node, name = self._graph.node, f"encoder.layers.{layer}"
        projections = self.linear(*(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        rows = self._products.of_normalised(
            self.normalise(tokens.rows), self.after_norm(f"{name}.layer_norm1", projections)
        )
        heads = node("Reshape", rows, [-1, tokens.count, 3 * HEADS, HEAD_WIDTH])
        queries, keys, values = self._graph.nodes(
            3, "Split", node("Transpose", heads, perm=[0, 2, 1, 3]), axis=1, num_outputs=3
        )
        scores = node("com.microsoft.FusedMatMul", queries, keys, transB=1, alpha=HEAD_WIDTH**-0.5)
        heads = node("MatMul", self.attention_weights(scores, tokens), values)
        rows = node("Reshape", node("Transpose", heads, perm=[0, 2, 1, 3]), [-1, WIDTH])
        update = self._products.of_any(rows, self._into_tokens(f"{name}.self_attn.out_proj"))
        return replace(tokens, rows=node("Add", tokens.rows, update)), keys

    def feed_forward(self, layer: int, tokens: Tokens) -> Tokens:
        """The second half of a layer."""
        node, name = self._graph.node, f"encoder.layers.{layer}"
        widen = self.after_norm(f"{name}.layer_norm2", self.linear(f"{name}.mlp.fc1"))
        rows = node(
            "Gelu", self._products.of_normalised(self.normalise(tokens.rows), widen), approximate="tanh"
        )
        update = self._products.of_gelu(rows, self._into_tokens(f"{name}.mlp.fc2"))
        return replace(tokens, rows=node("Add", tokens.rows, update))

    def _into_tokens(self, name: str) -> Linear:
        linear = self.linear(name)
        return Linear(rotate(linear.weight, axis=0), rotate(linear.bias))
