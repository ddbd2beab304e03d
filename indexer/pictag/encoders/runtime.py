"""Opening a model under ONNX Runtime. Every import of the runtime goes through here."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dcmrm.arrays import Floats
from dcmrm.errors import ModelError
from pictag.encoders.model_files import OVERFLOW_FILE

# The official builds report to Microsoft unless this is set while they load. No API call does as much.
_QUIET = "ORT_DISABLE_TELEMETRY"
_was_unset = _QUIET not in os.environ
os.environ.setdefault(_QUIET, "1")
try:
    import onnxruntime
finally:
    if _was_unset:
        del os.environ[_QUIET]

# Not DirectML, which allows one call at a time, nor Core ML, which every Mac would then get untested.
GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider")
CPU_PROVIDER = "CPUExecutionProvider"


def gpu_providers() -> list[str]:
    """Those that this build of the runtime has. The plain `onnxruntime` package has none."""
    return [provider for provider in onnxruntime.get_available_providers() if provider in GPU_PROVIDERS]


def int8_overflows(model: Path) -> bool:
    """Whether this processor gets a model's largest int8 products wrong, by the check that lies beside it.

    Without VNNI, x86 adds pairs of unsigned-by-signed products in 16 bits, and they saturate.
    Trying it is surer than reading processor flags, since the runtime picks its own kernels.
    """
    return bool(Session(model.with_name(OVERFLOW_FILE)).run().any())


def open_model(model: Path, gpus: Sequence[str] = (), threads: int = 1) -> "Session":
    """A model of the store, set up to give right sums on this processor."""
    return Session(model, gpus, threads, unsigned_weights=int8_overflows(model))


class Session:
    """A loaded model. Threads may call it at once: they share its weights."""

    def __init__(
        self,
        path: Path,
        gpus: Sequence[str] = (),
        threads: int = 1,
        unsigned_weights: bool = False,
        remedy: str | None = None,
    ) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # Errors are raised as well; only fatal ones need printing.
        # Unsigned weights never overflow, but take nearly three times as long where there is VNNI.
        options.add_session_config_entry("session.x64quantprecision", str(int(unsigned_weights)))
        try:
            self._session = onnxruntime.InferenceSession(path, options, [*gpus, CPU_PROVIDER])
        except Exception as error:  # The runtime's errors have no common base.
            raise ModelError(
                f"The model {path} cannot be loaded: {str(error).strip().rstrip('.')}. "
                + (remedy or f"Delete the folder {path.parent} and run the command again: it is built anew.")
            ) from error

    @property
    def on_gpu(self) -> bool:
        """False also where a provider was asked for and found no device or driver."""
        return self._session.get_providers()[0] in GPU_PROVIDERS

    @property
    def inputs(self) -> dict[str, str]:
        """The name of each one's type in NumPy, such as `float32`."""
        kinds = {
            given.name: given.type.removeprefix("tensor(").rstrip(")") for given in self._session.get_inputs()
        }
        return {name: "float32" if kind == "float" else kind for name, kind in kinds.items()}

    def outputs(self, inputs: Mapping[str, Any], names: Sequence[str] | None = None) -> list[Floats]:
        return list(self._session.run(names, inputs))

    def run(self, **inputs: Any) -> Floats:
        """The first output."""
        return self.outputs(inputs)[0]
