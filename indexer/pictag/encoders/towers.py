"""SigLIP's picture and text models as ONNX graphs, assembled from the published weights.

Tokens pass from layer to layer in a rotated basis, which changes no result in exact arithmetic. It
spreads a few very large channels over all of them, and those would otherwise use up int8's range.
The rotation and each LayerNorm's mean, gain and bias are folded into the weights around them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from safetensors import SafetensorError, safe_open
from scipy.fft import dct

from dcmrm.arrays import Floats
from dcmrm.errors import ModelError
from pictag.encoders.graph import FloatProducts, Graph, Int8Products, Linear, quantise
from pictag.encoders.variants import PATCH, Variant

TRAINED_GRID = 14
TABLE_BLOCK = 8_000
WIDTH = 768
LAYERS = 12
HEADS = 12
HEAD_WIDTH = WIDTH // HEADS
EPSILON = 1e-6


@dataclass(frozen=True)
class Tokens:
    """`count` tokens for each input, as `rows` (count * inputs, 768).

    Once some are merged, `sizes` (count, 1) says how many patches each stands for.
    `owners` (patches,) is the token that each patch has become part of.
    """

    rows: str
    count: int
    sizes: str | None = None
    owners: str | None = None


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

    def tensor(self, name: str, rows: slice = slice(None)) -> Floats:
        """The file is mapped anew each time, so that its pages do not pile up in memory."""
        try:
            with safe_open(self._checkpoint, "numpy") as tensors:
                tensor: Floats = tensors.get_slice(f"{self._tower}.{name}")[rows]
        except SafetensorError as error:
            raise ModelError(
                f"The downloaded model is damaged: {error}. "
                f"Delete the folder {self._checkpoint.parents[3]} and run the command again."
            ) from error
        return tensor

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
        """The first half of a layer, and its keys (count, inputs * heads, 64)."""
        node, name = self._graph.node, f"encoder.layers.{layer}"
        rows = self.normalise(tokens.rows)

        def project(part: str) -> str:
            linear = self.after_norm(f"{name}.layer_norm1", self.linear(f"{name}.self_attn.{part}_proj"))
            return node("Reshape", self._products.of_normalised(rows, linear), [tokens.count, -1, HEAD_WIDTH])

        # These products read each head where it lies, which saves copying all into another order.
        # The runtime's fused attention is no faster.
        product, (queries, keys, values) = "com.microsoft.FusedMatMul", map(project, "qkv")
        scores = node(product, queries, keys, transBatchA=1, transBatchB=1, transB=1, alpha=HEAD_WIDTH**-0.5)
        heads = node(product, self.attention_weights(scores, tokens), values, transBatchB=1)
        rows = node("Reshape", node("Transpose", heads, perm=[1, 0, 2]), [-1, WIDTH])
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


def merge_tokens(graph: Graph, tokens: Tokens, keys: str, count: int) -> Tokens:
    """One picture's tokens, cut to `count`, which is more than half of them.

    Each even token finds the odd one with the nearest key, and those with the best matches join them.
    This is the bipartite matching of Bolya et al., "Token Merging: Your ViT But Faster" (2023).
    """
    node = graph.node
    even, odd = np.arange(0, tokens.count, 2), np.arange(1, tokens.count, 2)
    directions = node("LpNormalization", node("ReduceMean", keys, [1], keepdims=0))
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
    kept = count - len(odd)
    before = node("Concat", node("Gather", even, staying), odd, node("Gather", even, joining), axis=0)
    after = node("Concat", np.arange(count), node("Add", node("Reshape", partners, [-1]), kept), axis=0)
    moves = node("ScatterElements", np.arange(tokens.count), before, after)
    owners = node("Gather", moves, tokens.owners) if tokens.owners else moves
    return Tokens(
        node("Div", add_up(node("Mul", tokens.rows, sizes)), merged_sizes), count, merged_sizes, owners
    )


def write_picture_model(path: Path, checkpoint: Path, variant: Variant) -> None:
    """From `pixels` (side, side, 3) in bytes to the last layer's tokens (n, 768), and the token of each patch."""
    graph = Graph(path)
    tower = Transformer(graph, checkpoint, "vision_model", variant.int8)
    tokens = _embed_patches(graph, tower, variant.side)
    for layer in range(LAYERS):
        tokens, keys = tower.attend(layer, tokens)
        if layer in variant.merges:
            tokens = merge_tokens(graph, tokens, keys, variant.merges[layer])
        tokens = tower.feed_forward(layer, tokens)
    owners = graph.node("Cast", tokens.owners or np.arange(tokens.count), to=TensorProto.FLOAT)
    graph.save(tower.normalise(tokens.rows), owners)


def write_pooling_model(path: Path, checkpoint: Path) -> None:
    """From those `tokens` (n, 768) to a unit vector for each row of `sizes` (k, n), which weighs them."""
    graph = Graph(path)
    tower = Transformer(graph, checkpoint, "vision_model", int8=False)
    rows, sizes = (
        graph.input("tokens", np.float32, ["n", WIDTH]),
        graph.input("sizes", np.float32, ["k", "n"]),
    )
    graph.save(graph.node("LpNormalization", _head(graph, tower, _pool(graph, tower, rows, sizes))))


def write_text_model(path: Path, checkpoint: Path, variant: Variant) -> None:
    """From `ids` (texts, 64) to unit vectors (texts, 768).

    The padding cannot be left out: the model works in it, and without it cosines fall to 0.4 - 0.9.
    """
    graph = Graph(path)
    node, tower = graph.node, Transformer(graph, checkpoint, "text_model", variant.int8)
    positions = rotate(tower.tensor("embeddings.position_embedding.weight"))
    ids = graph.input("ids", np.int64, ["texts", len(positions)])
    rows = _embed_tokens(graph, tower, node("Transpose", ids), variant)
    tokens = Tokens(node("Reshape", node("Add", rows, positions[:, None]), [-1, WIDTH]), len(positions))
    for layer in range(LAYERS):
        tokens, _ = tower.attend(layer, tokens)
        if layer == LAYERS - 1:  # The head reads the last position alone.
            texts = node("Reshape", tokens.rows, [tokens.count, -1, WIDTH])
            tokens = Tokens(node("Gather", texts, -1), 1)
        tokens = tower.feed_forward(layer, tokens)
    head = tower.after_norm("final_layer_norm", tower.linear("head"))
    graph.save(node("LpNormalization", FloatProducts(graph).of_any(tower.normalise(tokens.rows), head)))


def _embed_tokens(graph: Graph, tower: Transformer, ids: str, variant: Variant) -> str:
    """The table is written in blocks, and the runtime reads only the rows that texts use."""
    node, size, steps = graph.node, variant.checkpoint.vocabulary, list[Floats]()

    def blocks() -> Iterator[NDArray[Any]]:
        for start in range(0, size, TABLE_BLOCK):
            block = rotate(
                tower.tensor("embeddings.token_embedding.weight", slice(start, start + TABLE_BLOCK))
            )
            if variant.int8 and variant.checkpoint.rounds_table:
                levels, own = quantise(block)
                steps.append(own[:, None])
                yield levels.T
            else:
                yield block

    rows = node("Gather", graph.large_constant(blocks()), ids)
    if not steps:
        return rows
    return node("Mul", node("Cast", rows, to=TensorProto.FLOAT), node("Gather", np.concatenate(steps), ids))


def _embed_patches(graph: Graph, tower: Transformer, side: int) -> Tokens:
    node, grid = graph.node, side // PATCH
    pixels = graph.input("pixels", np.uint8, [side, side, 3])
    patches = node("Transpose", node("Reshape", pixels, [grid, PATCH, grid, PATCH * 3]), perm=[0, 2, 1, 3])
    patches = node("Cast", node("Reshape", patches, [grid * grid, -1]), to=TensorProto.FLOAT)
    embedding = tower.linear("embeddings.patch_embedding")
    weight = embedding.weight.transpose(0, 2, 3, 1).reshape(WIDTH, -1)
    # A smaller grid takes the nearest trained positions: blends of them were further from fp32.
    nearest = (2 * np.arange(grid) + 1) * TRAINED_GRID // (2 * grid)
    positions = tower.tensor("embeddings.position_embedding.weight")
    positions = positions[(nearest[:, None] * TRAINED_GRID + nearest).ravel()]
    # The model expects x / 127.5 - 1.
    offsets = rotate(positions + embedding.bias - weight.sum(axis=1))
    return Tokens(node("Gemm", patches, rotate(weight, axis=0) / 127.5, offsets, transB=1), grid * grid)


def _pool(graph: Graph, tower: Transformer, rows: str, sizes: str) -> str:
    """The attention of one learnt probe over each weighing of the tokens (k, 768).

    The probe is constant, so it is multiplied into the key weights, and values are taken of the 12
    pooled rows rather than of every token. The keys' bias is the same for all and drops out.
    """
    node = graph.node
    weights, biases = (np.split(tower.tensor(f"head.attention.in_proj_{n}"), 3) for n in ("weight", "bias"))
    query = weights[0] @ tower.tensor("head.probe").ravel() + biases[0]
    keys, values = (tower.after_norm("post_layernorm", Linear(weights[i], biases[i])) for i in (1, 2))
    probes = (keys.weight * query[:, None]).reshape(HEADS, HEAD_WIDTH, WIDTH).sum(axis=1) * HEAD_WIDTH**-0.5
    scores = node("Unsqueeze", node("Gemm", probes, rows, transB=1), [1])
    pooled = node("MatMul", node("Softmax", node("Add", scores, node("Log", sizes))), rows)
    by_head = values.weight.reshape(HEADS, HEAD_WIDTH, WIDTH).transpose(0, 2, 1)
    heads = node("Transpose", node("MatMul", pooled, by_head), perm=[1, 0, 2])
    return node("Add", node("Reshape", heads, [-1, WIDTH]), values.bias)


def _head(graph: Graph, tower: Transformer, pooled: str) -> str:
    node, apply = graph.node, FloatProducts(graph).of_any
    row = apply(pooled, tower.linear("head.attention.out_proj"))
    gain, bias = tower.tensor("head.layernorm.weight"), tower.tensor("head.layernorm.bias")
    hidden = apply(node("LayerNormalization", row, gain, bias, epsilon=EPSILON), tower.linear("head.mlp.fc1"))
    return node("Add", row, apply(node("Gelu", hidden, approximate="tanh"), tower.linear("head.mlp.fc2")))
