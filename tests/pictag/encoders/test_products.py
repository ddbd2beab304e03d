import platform
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto

from pictag.encoders import graph as graph_module
from pictag.encoders.graph import Graph, Int8Products, Linear, quantise, write_overflow_check
from pictag.encoders.model_files import OVERFLOW_FILE
from pictag.encoders.runtime import Session, open_model
from pictag.encoders.towers import Tokens, merge_tokens

seeds = st.integers(0, 2**32 - 1)


def write_product(folder, kind, linear):
    graph = Graph(folder / "model.onnx")
    rows = graph.input("rows", np.float32, ["rows", linear.weight.shape[1]])
    graph.save(getattr(Int8Products(graph), kind)(rows, linear))
    write_overflow_check(folder / OVERFLOW_FILE)
    return folder / "model.onnx"


@given(seeds, st.sampled_from(["of_any", "of_gelu"]))
def test_a_huge_row_does_not_drown_the_others(tmp_path, seed, kind):
    random = np.random.default_rng(seed)
    linear = Linear(random.standard_normal((64, 256), np.float32), random.standard_normal(64, np.float32))
    rows = np.maximum(
        random.standard_normal((4, 256), np.float32) * np.float32([[1], [1000], [3], [0]]), -0.17
    )
    exact = rows @ linear.weight.T + linear.bias
    errors = open_model(write_product(tmp_path, kind, linear)).run(rows=rows) - exact
    assert (np.linalg.norm(errors, axis=1) < 0.03 * np.linalg.norm(exact, axis=1)).all()


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user on x86-64"
)
@pytest.mark.parametrize("in_pairs", [False, True])
def test_sums_are_right_on_a_processor_without_vnni(tmp_path, monkeypatch, in_pairs):
    """A model that was built for it runs with signed weights, and one from another machine with unsigned ones."""
    monkeypatch.setattr(graph_module, "pairs_overflow", lambda: in_pairs)
    model = write_product(
        tmp_path, "of_any", Linear(np.ones((64, 256), np.float32), np.zeros(64, np.float32))
    )
    script = (
        "import sys, pathlib, numpy; from pictag.encoders.runtime import *\n"
        "print(int(int8_overflows(model := pathlib.Path(sys.argv[1]))))\n"
        "for opener in (Session, open_model):\n"
        "    print(opener(model).run(rows=numpy.ones((8, 256), 'f4')).mean())"
    )
    output = subprocess.check_output(["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", script, model])
    overflows, signed, guarded = map(float, output.split())
    assert guarded == pytest.approx(256, rel=0.01)
    assert (signed == guarded) == (not overflows) == in_pairs


@given(seeds)
def test_weights_in_pairs_fit_into_16_bits_and_are_finer_than_7_bits(seed):
    weight = np.random.default_rng(seed).standard_normal((32, 768), np.float32)
    levels, steps = quantise(weight, in_pairs=True)
    pairs = levels.T.reshape(32, -1, 2).astype(int)
    for products in (pairs.clip(0), (-pairs).clip(0)):
        assert 255 * products.sum(axis=2).max() < 2**15
    assert np.abs(levels.T * steps[:, None] - weight).max(axis=1) == pytest.approx(steps / 2, rel=0.05)
    assert steps.mean() < 0.8 * np.abs(weight).max(axis=1).mean() / 63


@given(seeds, st.integers(8, 41))
def test_merging_twice_keeps_each_token_the_mean_of_its_patches(tmp_path, seed, count):
    random = np.random.default_rng(seed)
    rows, graph = random.standard_normal((count, 4), np.float32), Graph(tmp_path / "model.onnx")
    tokens = Tokens(graph.input("rows", np.float32, rows.shape), count)
    for _ in range(2):
        keys = random.standard_normal((tokens.count, 2, 3), np.float32)
        tokens = merge_tokens(graph, tokens, keys, tokens.count // 2 + 1)
    graph.save(tokens.rows, tokens.sizes, graph.node("Cast", tokens.owners, to=TensorProto.FLOAT))
    merged, sizes, owners = Session(tmp_path / "model.onnx").outputs({"rows": rows})
    members = owners == np.arange(tokens.count)[:, None]
    assert np.array_equal(members.sum(axis=1, keepdims=True), sizes)
    assert np.allclose(members @ rows / sizes, merged, atol=1e-4)


def test_the_most_alike_tokens_are_the_ones_to_merge(tmp_path):
    graph = Graph(tmp_path / "model.onnx")
    keys = np.eye(5, dtype=np.float32)[[0, 1, 2, 3, 1, 4]][:, None]
    graph.save(merge_tokens(graph, Tokens(graph.input("rows", np.float32, [6, 1]), 6), keys, 5).rows)
    merged = Session(tmp_path / "model.onnx").run(rows=np.arange(6, dtype=np.float32)[:, None])
    assert sorted(merged.ravel()) == [0, 2, 2.5, 3, 5]
