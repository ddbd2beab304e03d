"""SigLIP's picture and text models as ONNX graphs, assembled from the published weights."""

from pathlib import Path

import numpy as np
from onnx import TensorProto

from pictag.encoders.graph import Graph
from pictag.encoders.merging import merge_tokens
from pictag.encoders.products import FloatProducts, Linear
from pictag.encoders.transformer import EPSILON, HEAD_WIDTH, HEADS, LAYERS, WIDTH, Tokens, Transformer, rotate
from pictag.encoders.variants import Variant

PATCH = 16
TRAINED_GRID = 14


def write_picture_model(path: Path, checkpoint: Path, variant: Variant) -> None:
    """From `pixels` (side, side, 3) in bytes to a unit vector (1, 768)."""
    graph = Graph(path)
    tower = Transformer(graph, checkpoint, "vision_model", variant.int8)
    tokens = _embed_patches(graph, tower, variant.side)
    for layer in range(LAYERS):
        tokens, keys = tower.attend(layer, tokens)
        if layer in variant.merges:
            tokens = merge_tokens(graph, tokens, keys, variant.merges[layer])
        tokens = tower.feed_forward(layer, tokens)
    graph.save(graph.node("LpNormalization", _head(graph, tower, _pool(graph, tower, tokens))))


def write_text_model(path: Path, checkpoint: Path, int8: bool) -> None:
    """From `ids` (texts, 64) to unit vectors (texts, 768).

    The padding cannot be left out: the model works in it, and without it cosines fall to 0.4 - 0.9.
    """
    graph = Graph(path)
    node, tower = graph.node, Transformer(graph, checkpoint, "text_model", int8)
    positions = rotate(tower.tensor("embeddings.position_embedding.weight"))
    ids = graph.input("ids", np.int64, ["texts", len(positions)])
    rows = node("Gather", rotate(tower.tensor("embeddings.token_embedding.weight")), ids)
    tokens = Tokens(node("Reshape", node("Add", rows, positions), [-1, WIDTH]), len(positions))
    for layer in range(LAYERS):
        tokens, _ = tower.attend(layer, tokens)
        if layer == LAYERS - 1:  # The head reads the last position alone.
            texts = node("Reshape", tokens.rows, [-1, tokens.count, WIDTH])
            tokens = Tokens(node("Gather", texts, -1, axis=1), 1)
        tokens = tower.feed_forward(layer, tokens)
    head = tower.after_norm("final_layer_norm", tower.linear("head"))
    graph.save(node("LpNormalization", FloatProducts(graph).of_any(tower.normalise(tokens.rows), head)))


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


def _pool(graph: Graph, tower: Transformer, tokens: Tokens) -> str:
    """The attention of one learnt probe over the tokens (1, 768).

    The probe is constant, so it is multiplied into the key weights, and values are taken of the 12
    pooled rows rather than of every token. The keys' bias is the same for all and drops out.
    """
    node = graph.node
    weights, biases = (np.split(tower.tensor(f"head.attention.in_proj_{n}"), 3) for n in ("weight", "bias"))
    query = weights[0] @ tower.tensor("head.probe").ravel() + biases[0]
    keys, values = (tower.after_norm("post_layernorm", Linear(weights[i], biases[i])) for i in (1, 2))
    probes = (keys.weight * query[:, None]).reshape(HEADS, HEAD_WIDTH, WIDTH).sum(axis=1) * HEAD_WIDTH**-0.5
    rows = tower.normalise(tokens.rows)
    pooled = node("MatMul", tower.attention_weights(node("Gemm", probes, rows, transB=1), tokens), rows)
    by_head = values.weight.reshape(HEADS, HEAD_WIDTH, WIDTH).transpose(0, 2, 1)
    heads = node("MatMul", node("Unsqueeze", pooled, [1]), by_head)
    return node("Add", node("Reshape", heads, [1, WIDTH]), values.bias)


def _head(graph: Graph, tower: Transformer, pooled: str) -> str:
    node, apply = graph.node, FloatProducts(graph).of_any
    row = apply(pooled, tower.linear("head.attention.out_proj"))
    gain, bias = tower.tensor("head.layernorm.weight"), tower.tensor("head.layernorm.bias")
    hidden = apply(node("LayerNormalization", row, gain, bias, epsilon=EPSILON), tower.linear("head.mlp.fc1"))
    return node("Add", row, apply(node("Gelu", hidden, approximate="tanh"), tower.linear("head.mlp.fc2")))
