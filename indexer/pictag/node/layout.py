"""Where the local node keeps its files."""

from dataclasses import dataclass
from pathlib import Path

VERSION = "3.5.0"


@dataclass(frozen=True)
class Layout:
    """The paths under one node's folder. Only `data` cannot be made again."""

    root: Path

    @property
    def runtime(self) -> Path:
        """The conda prefix with OpenSearch and its Java."""
        return self.root / f"opensearch-{VERSION}"

    @property
    def java(self) -> Path:
        return self.runtime / "lib" / "jvm" / "bin" / "java"

    @property
    def server(self) -> Path:
        return self.runtime / "libexec" / "opensearch"

    @property
    def unused_modules(self) -> Path:
        """The server's modules that the node does not load. A plugin may need one of them."""
        return self.server / "unused-modules"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def run(self) -> Path:
        """The settings and temporary files of one launch, made anew for each."""
        return self.root / "run"

    @property
    def log(self) -> Path:
        return self.root / "engine.log"

    @property
    def pid(self) -> Path:
        return self.root / "pid"
