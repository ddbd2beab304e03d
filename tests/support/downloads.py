"""Fetches what the tests would otherwise wait for. `.ci/run` runs it beside its other checks."""

from dcmrm.progress import SILENT
from pictag.encoders.model_files import fetch
from pictag.encoders.variants import FIRST, SECOND
from pictag.node.local import LocalNode
from tests.conftest import HOME

if __name__ == "__main__":
    LocalNode(HOME).install()
    for checkpoint in (SECOND, FIRST):
        for name in checkpoint.sizes:
            fetch(checkpoint, name, HOME / "models" / "hub", SILENT)
