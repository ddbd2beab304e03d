"""The node's secrets, and the Java class (Gate.java) that refuses every request without one."""

import hashlib
import hmac
import os
import re
import secrets
import subprocess
import sys
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from dcmrm.engine.connection import Connection
from dcmrm.errors import EngineError
from dcmrm.progress import Progress
from pictag.node.configuration import Layout, java_environment

USER = "pictag"
_SOURCE = Path(__file__).with_name("Gate.java")
_LAUNCH = "-Dpictag.launch="


@dataclass(frozen=True)
class Secrets:
    """The two passwords that one launch of the node accepts. The node itself is given only their digests."""

    lasting: str = field(repr=False)
    """For the owner's other programs. It outlives a restart."""
    launch: str
    """A public name that no other launch has."""

    @property
    def passing(self) -> str:
        """What pictag itself sends. It is worthless to whoever takes the port once this launch has ended."""
        return hmac.new(self.lasting.encode(), self.launch.encode(), "sha256").hexdigest()

    def java_options(self) -> list[str]:
        headers = (signature(password)["authorization"] for password in (self.lasting, self.passing))
        digests = ",".join(hashlib.sha256(header.encode()).hexdigest() for header in headers)
        return [_LAUNCH + self.launch, f"-Dpictag.digests={digests}"]


def signature(password: str) -> dict[str, str]:
    return Connection(user=USER, password=password).headers()


def read_secret(layout: Layout) -> str | None:
    with suppress(FileNotFoundError):
        if match := re.fullmatch(rb"([0-9a-f]{64})\n", layout.secret.read_bytes()):
            return match[1].decode()
    return None


def new_secrets(layout: Layout, keep_lasting: bool) -> Secrets:
    """For the next launch."""
    lasting = (keep_lasting and read_secret(layout)) or secrets.token_hex(32)
    with tempfile.NamedTemporaryFile("wb", dir=layout.root, delete=False) as draft:
        draft.write(f"{lasting}\n".encode())
    if sys.platform != "win32" and os.geteuid() == 0:
        os.chown(draft.name, layout.root.stat().st_uid, -1, follow_symlinks=False)
    os.replace(draft.name, layout.secret)
    return Secrets(lasting, secrets.token_hex(16))


def secrets_of(layout: Layout, arguments: list[str]) -> Secrets | None:
    """Of the node with this command line. None if it wants no secret, or not the one that is stored."""
    launch = next((own.removeprefix(_LAUNCH) for own in arguments if own.startswith(_LAUNCH)), "")
    lasting = read_secret(layout)
    found = Secrets(lasting, launch) if lasting else None
    return found if found and set(found.java_options()) <= set(arguments) else None


def install_gate(layout: Layout, progress: Progress) -> None:
    """Compile the class with the node's own Java, unless that was done, and have the network module load it."""
    module = layout.server / "modules" / "transport-netty4"
    jar = module / f"pictag-gate-{hashlib.sha256(_SOURCE.read_bytes()).hexdigest()[:16]}.jar"
    if jar.exists():
        return
    with progress.task("Securing the search engine"), tempfile.TemporaryDirectory(dir=layout.root) as scratch:
        # Relative, since a colon in the home's name would split the class path.
        libraries = f"lib/*{os.pathsep}{module.relative_to(layout.server)}/*"
        options = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-cp", libraries]
        compiler = subprocess.run(
            [layout.java.with_stem("javac"), *options, "-d", scratch, _SOURCE],
            cwd=layout.server,
            env=java_environment(),
            capture_output=True,
            errors="replace",
            check=False,
        )
        if compiler.returncode:
            raise EngineError(
                f"Cannot build the local engine's check of its secret: {' '.join(compiler.stderr.split())[:400]}. "
                f"Delete {layout.runtime} to have it installed again."
            )
        new_jar, descriptor = Path(scratch, jar.name), Path(scratch, "plugin-descriptor.properties")
        with zipfile.ZipFile(new_jar, "w") as archive:
            for compiled in Path(scratch).rglob("*.class"):
                archive.write(compiled, compiled.relative_to(scratch))
        text = (module / descriptor.name).read_text(encoding="utf-8")
        descriptor.write_text(re.sub("(?m)^classname=.*", "classname=pictag.Gate", text), encoding="utf-8")
        for earlier in module.glob("pictag-gate-*.jar"):
            earlier.unlink()
        # Replaced, so that the descriptor is never there in part. The jar marks the end.
        for file in (descriptor, new_jar):
            file.chmod(0o644)
            file.replace(module / file.name)
