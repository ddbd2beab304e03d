"""SigLIP's two transformers as ONNX graphs."""

from pathlib import Path

import numpy as np
from PIL import Image

from pictag.encoders.checkpoint import read_tensor
from pictag.encoders.graph import Graph

class Tower:
    def __init__(self, folder, weights, prefix, int8):
        self.g, self.int8 = Graph(folder), int8
        self.w = lambda name: read_tensor(weights, f"{prefix}.{name}")

    def affine(self, x, w, b, int8):
        if not int8:
            return self.g.node("Add", self.g.node("MatMul", x, w.T), b)
        scale = np.maximum(np.abs(w).max(axis=1), 1e-12) / 127
        q = np.rint(w.T / scale).astype(np.int8)
        return self.g.node("com.microsoft.DynamicQuantizeMatMul", x, q, scale, "", b)

    def linear(self, x, name, int8=True):
        return self.affine(x, self.w(f"{name}.weight"), self.w(f"{name}.bias"), int8 and self.int8)

    def norm(self, x, name):
        return self.g.node("LayerNormalization", x, self.w(f"{name}.weight"), self.w(f"{name}.bias"), epsilon=1e-6)

    def mlp(self, x, name, int8=True):
        return self.linear(self.g.node("com.microsoft.FastGelu", self.linear(x, f"{name}.fc1", int8)), f"{name}.fc2", int8)

    def layers(self, x):
        for number in range(12):
            p = f"encoder.layers.{number}"
            h = self.norm(x, f"{p}.layer_norm1")
            q, k, v = (self.linear(h, f"{p}.self_attn.{n}_proj") for n in "qkv")
            h = self.g.node("com.microsoft.MultiHeadAttention", q, k, v, num_heads=12)
            x = self.g.node("Add", x, self.linear(h, f"{p}.self_attn.out_proj"))
            x = self.g.node("Add", x, self.mlp(self.norm(x, f"{p}.layer_norm2"), f"{p}.mlp"))
        return x


def build_vision(folder: Path, weights: Path, variant) -> None:
    t = Tower(folder, weights, "vision_model", variant.int8)
    g, n = t.g, variant.side // 16
    positions = t.w("embeddings.position_embedding.weight").T.reshape(768, 14, 14)
    positions = np.stack([np.asarray(Image.fromarray(p).resize((n, n), Image.Resampling.BICUBIC)) for p in positions])
    x = g.node("Reshape", g.node("Transpose", g.node("Reshape", "pixels", [n, 16, n, 16, 3]), perm=[0, 2, 4, 1, 3]), [1, -1, 768])
    x = g.node("Sub", g.node("Div", g.node("Cast", x, to=1), np.float32(127.5)), np.float32(1))
    x = t.affine(x, t.w("embeddings.patch_embedding.weight").reshape(768, -1), t.w("embeddings.patch_embedding.bias"), False)
    x = t.norm(t.layers(g.node("Add", x, positions.reshape(768, -1).T)), "post_layernorm")
    w, b = np.split(t.w("head.attention.in_proj_weight"), 3), np.split(t.w("head.attention.in_proj_bias"), 3)
    k, v = (t.affine(x, w[i], b[i], variant.int8) for i in (1, 2))
    x = g.node("com.microsoft.MultiHeadAttention", t.w("head.probe") @ w[0].T + b[0], k, v, num_heads=12)
    x = t.linear(x, "head.attention.out_proj", False)
    x = g.node("Add", x, t.mlp(t.norm(x, "head.layernorm"), "head.mlp", False))
    g.save({"pixels": (np.uint8, [variant.side, variant.side, 3])}, [g.node("LpNormalization", g.node("Reshape", x, [768]))])


def build_text(folder: Path, weights: Path, variant) -> None:
    t = Tower(folder, weights, "text_model", variant.int8)
    g = t.g
    x = g.node("Add", g.node("Gather", t.w("embeddings.token_embedding.weight"), "ids"), t.w("embeddings.position_embedding.weight"))
    x = t.linear(t.norm(g.node("Gather", t.layers(x), 63, axis=1), "final_layer_norm"), "head", False)
    g.save({"ids": (np.int64, ["texts", 64])}, [g.node("LpNormalization", x)])
