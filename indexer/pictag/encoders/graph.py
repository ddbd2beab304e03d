"""Writing an ONNX model node by node, with one large tensor in memory at a time."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import external_data_helper, helper, numpy_helper

MODEL_FILE = "model.onnx"
WEIGHTS_FILE = "weights.bin"
# ONNX Runtime maps a tensor straight from the file; Windows maps at multiples of 64 KiB.
ALIGNMENT = 1 << 16


class Graph:
    """A value is known by its name. Wherever a node takes a name, it also takes an array."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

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

    def save(self, inputs: Mapping[str, tuple[type, Sequence[int | str]]], outputs: Sequence[str]) -> None:
        """Finish the model. `inputs` gives each input's type and shape; outputs are float32."""
        graph = helper.make_graph(
            self._nodes,
            "model",
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape)
                for name, (kind, shape) in inputs.items()
            ],
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), self._folder / MODEL_FILE)

    def _constant(self, value: Any) -> str:
        tensor = numpy_helper.from_array(np.asarray(value), f"constant_{len(self._constants)}")
        if len(content := tensor.raw_data) >= ALIGNMENT:
            with open(self._folder / WEIGHTS_FILE, "ab") as file:
                file.write(bytes(-file.tell() % ALIGNMENT))
                external_data_helper.set_external_data(tensor, WEIGHTS_FILE, file.tell(), len(content))
                file.write(content)
            tensor.ClearField("raw_data")
            # A message keeps the memory of a cleared field; its copy does not.
            tensor = onnx.TensorProto.FromString(tensor.SerializeToString())
        self._constants.append(tensor)
        return tensor.name
