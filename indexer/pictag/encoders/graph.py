"""Writing an ONNX model node by node, with one large tensor in memory at a time.

Linear layers come in float32 or in int8. No range needs calibration on sample data.
"""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from dcmrm.arrays import Floats
from pictag.encoders.model_files import MODEL_FILE, OVERFLOW_FILE
from pictag.encoders.runtime import int8_overflows

# ONNX Runtime maps a large tensor straight from the file, and Windows maps at multiples of 64 KiB.
ALIGNMENT = 1 << 16
# A rotated, normalised token is close to Gaussian. 4 and 5 deviations gave the same cosine to fp32.
DEVIATIONS = 4
# GELU never goes below -0.17, so 16 of the 256 levels are enough for its negative side.
GELU_FLOOR = 0.17
GELU_ZERO = 16
# The worst columns of weights. The second also overflows in a kernel that pairs other inputs than neighbours.
_ANY_LEVELS, _PAIRED_LEVELS = (127,), (127, 1, 127, 1, 1, 127, 127, 1)


class Graph:
    """A value is known by its name. Wherever a node takes a name, it also takes an array."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def input(self, name: str, kind: type, shape: Sequence[int | str]) -> str:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.nodes(1, operator, *inputs, **attributes)[0]

    def nodes(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        """Add a node with `count` outputs. The operator may start with a domain: `com.microsoft.QGemm`."""
        domain, _, kind = operator.rpartition(".")
        name = f"{kind}_{len(self._nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"{name}:{number}" for number in range(count)]
        self._nodes.append(helper.make_node(kind, names, outputs, name, domain=domain, **attributes))
        return outputs

    def save(self, *names: str) -> None:
        """Finish the model, with these float32 outputs."""
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
        graph = helper.make_graph(self._nodes, self._path.stem, self._inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), self._path)

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        if array.nbytes >= ALIGNMENT:
            return self.large_constant([array])
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name

    def large_constant(self, blocks: Iterable[NDArray[Any]]) -> str:
        """The blocks' rows as one tensor, which stays on the disk."""
        name, rows = f"constant_{len(self._constants)}", 0
        with self._path.with_suffix(".bin").open("ab") as file:
            file.write(bytes(-file.tell() % ALIGNMENT))
            start = file.tell()
            for array in blocks:
                file.write(np.ascontiguousarray(array).data)
                rows += len(array)
            place = {"location": Path(file.name).name, "offset": start, "length": file.tell() - start}
        self._constants.append(
            TensorProto(
                name=name,
                dims=(rows, *array.shape[1:]),
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                data_location=TensorProto.EXTERNAL,
                external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
            )
        )
        return name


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
    The runtime's block-wise int8 (`MatMulNBits`) runs at half the speed.
    """

    def of_any(self, rows: str, linear: Linear) -> str:
        peaks = self._node("ReduceMax", self._node("Abs", rows), [1], keepdims=0)
        return self._row_by_row(rows, linear, peaks, zero=128, least_step=1e-9)

    def of_normalised(self, rows: str, linear: Linear) -> str:
        step, zero = np.float32(DEVIATIONS / 127), np.uint8(128)
        levels = self._node("QuantizeLinear", rows, step, zero)
        weight, steps = quantise(linear.weight, in_pairs=pairs_overflow())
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
        weight, steps = quantise(linear.weight, in_pairs=pairs_overflow())
        sums = node(
            "com.microsoft.MatMulIntegerToFloat", levels, weight, np.float32(1), steps, np.uint8(zero)
        )
        return node("Add", node("Mul", sums, node("Unsqueeze", row_steps, [1])), linear.bias)


def quantise(weight: Floats, *, in_pairs: bool = False) -> tuple[NDArray[np.int8], Floats]:
    """A weight (outputs, inputs) as levels (inputs, outputs), and each output's step.

    `in_pairs` keeps the levels of each two neighbouring inputs within 128 together, so that their products with
    bytes fit into 16 bits. That loses less than weights of 7 bits would, as large ones are seldom neighbours.
    """
    peaks = np.abs(weight).max(axis=1)
    if in_pairs:
        peaks = np.maximum(peaks, np.abs(weight[:, ::2] + weight[:, 1::2]).max(axis=1))
    steps = np.maximum(peaks, 1e-9) / 127
    return np.rint(weight / steps[:, None]).astype(np.int8).T, steps


@cache
def pairs_overflow() -> bool:
    """Whether models have to be built `in_pairs` for this processor to run them with its quick, signed kernels."""
    with tempfile.TemporaryDirectory() as folder:
        _write_check(Path(folder, OVERFLOW_FILE), _ANY_LEVELS)
        return int8_overflows(Path(folder, MODEL_FILE))


def write_overflow_check(path: Path) -> None:
    """A model with no input, whose output is its error on the largest products of the models built here."""
    _write_check(path, _PAIRED_LEVELS if pairs_overflow() else _ANY_LEVELS)


def _write_check(path: Path, column: Sequence[int]) -> None:
    graph, one = Graph(path), np.float32(1)
    levels, weight = (
        np.full((8, 64), 255, np.uint8),
        np.tile(np.resize(np.array(column, np.int8), (64, 1)), 64),
    )
    sums = graph.node("com.microsoft.MatMulIntegerToFloat", levels, weight, one, one)
    graph.save(graph.node("Sub", sums, np.float32(255 * weight[:, 0].sum())))
