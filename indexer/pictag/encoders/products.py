"""Linear layers as graph nodes, in float32 or in int8. No range needs calibration on sample data."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dcmrm.arrays import Floats
from pictag.encoders.graph import Graph

# A rotated, normalised token is close to Gaussian. 4 and 5 deviations gave the same cosine to fp32.
DEVIATIONS = 4
# GELU never goes below -0.17, so 16 of the 256 levels are enough for its negative side.
GELU_FLOOR = 0.17
GELU_ZERO = 16


@dataclass(frozen=True)
class Linear:
    """A weight (outputs, inputs) and a bias (outputs,)."""

    weight: Floats
    bias: Floats


class FloatProducts:
    """Each method applies a linear layer to rows (n, inputs). They differ in what is known of the rows."""

    def __init__(self, graph: Graph) -> None:
        self._node = graph.node

    def of_any(self, rows: str, linear: Linear) -> str:
        return self._node("Gemm", rows, linear.weight, linear.bias, transB=1)

    def of_normalised(self, rows: str, linear: Linear) -> str:
        return self.of_any(rows, linear)

    def of_gelu(self, rows: str, linear: Linear) -> str:
        return self.of_any(rows, linear)


class Int8Products(FloatProducts):
    """A row is scaled by itself or by a constant, so it does not depend on the others of its batch.

    One scale for all rows would not do: a few tokens are many times larger than the rest.
    """

    def of_any(self, rows: str, linear: Linear) -> str:
        peaks = self._node("ReduceMax", self._node("Abs", rows), [1], keepdims=0)
        return self._row_by_row(rows, linear, peaks, zero=128, least_step=1e-9)

    def of_normalised(self, rows: str, linear: Linear) -> str:
        step, zero = np.float32(DEVIATIONS / 127), np.uint8(128)
        levels = self._node("QuantizeLinear", rows, step, zero)
        weight, steps = quantise(linear.weight)
        return self._node(
            "com.microsoft.MatMulIntegerToFloat", levels, weight, step, steps, zero, "", linear.bias
        )

    def of_gelu(self, rows: str, linear: Linear) -> str:
        peaks = self._node("ReduceMax", rows, [1], keepdims=0)
        return self._row_by_row(rows, linear, peaks, zero=GELU_ZERO, least_step=GELU_FLOOR / GELU_ZERO)

    def _row_by_row(self, rows: str, linear: Linear, peaks: str, zero: int, least_step: float) -> str:
        node = self._node
        row_steps = node("Max", node("Div", peaks, np.float32(255 - zero)), np.float32(least_step))
        zeros = node("Expand", np.uint8(zero), node("Shape", row_steps))
        levels = node("QuantizeLinear", rows, row_steps, zeros, axis=0)
        weight, steps = quantise(linear.weight)
        sums = node(
            "com.microsoft.MatMulIntegerToFloat", levels, weight, np.float32(1), steps, np.uint8(zero)
        )
        return node("Add", node("Mul", sums, node("Unsqueeze", row_steps, [1])), linear.bias)


def quantise(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """A weight (outputs, inputs) as levels (inputs, outputs), and each output's step."""
    steps = np.maximum(np.abs(weight).max(axis=1), 1e-9) / 127
    return np.rint(weight / steps[:, None]).astype(np.int8).T, steps


def write_overflow_check(path: Path) -> None:
    """A model with no input, whose output is its error on the largest int8 products."""
    graph, one = Graph(path), np.float32(1)
    levels, weight = np.full((8, 64), 255, np.uint8), np.full((64, 64), 127, np.int8)
    sums = graph.node("com.microsoft.MatMulIntegerToFloat", levels, weight, one, one)
    graph.save(graph.node("Sub", sums, np.float32(64 * 255 * 127)))
