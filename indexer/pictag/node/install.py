"""Fetching OpenSearch and its Java from conda-forge."""

import shutil
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from rattler import Client, Gateway, RepoDataRecord, VirtualPackage, exceptions, install, solve
from rattler.install import InstallerReporter

from dcmrm.errors import EngineError
from dcmrm.progress import Advance, Progress
from pictag.conda import open_channel
from pictag.node.configuration import VERSION, Layout

CHANNEL = "conda-forge"
# The Java options in configuration.py need this release of Java.
SPECS = (f"opensearch=={VERSION}", "openjdk 25.*")
# What a Java without a display links to. Its other 50 or so dependencies are fonts, X11 and printing.
# On Windows it brings its own C runtime.
PACKAGES = frozenset({"opensearch", "openjdk", "libzlib", "libgcc", "libstdcxx", "libcxx"})
# Loading a module takes time at every start. These are the ones that photo indices and their upkeep use.
MODULES = frozenset(
    {
        "analysis-common",
        "geo",
        "ingest-common",
        "lang-painless",
        "mapper-extras",
        "reindex",
        "transport-netty4",
    }
)
# Downloads and unpacked files (0.6 GB), and the room under which the node refuses writes.
DISK_NEEDED = 1_500_000_000

FAILURES = (
    OSError,
    exceptions.FetchRepoDataError,
    exceptions.GatewayError,
    exceptions.InstallerError,
    exceptions.IoError,
    exceptions.SolverError,
)


def install_runtime(layout: Layout, progress: Progress) -> None:
    """Fill `layout.runtime`. It is built beside that path and renamed, so it is never there in part."""
    free = shutil.disk_usage(layout.root).free
    if free < DISK_NEEDED:
        raise EngineError(
            f"The local engine needs {DISK_NEEDED / 1e9:.1f} GB in {layout.root}, where {free / 1e9:.1f} GB "
            "is free. Make room, or set PICTAG_HOME to a folder on another disk."
        )
    staged = Layout(layout.root / "installing")
    try:
        # The downloads of an install that was cut off stay, and are not repeated.
        shutil.rmtree(staged.runtime, ignore_errors=True)
        # Unlike `asyncio.run`, this works where a loop is running, as in a notebook.
        with open_channel(CHANNEL) as (channel, client), start_blocking_portal() as portal:
            portal.call(_fetch, channel, client, staged.runtime, staged.root / "downloads", progress)
        _prepare(staged)
        shutil.rmtree(layout.runtime, ignore_errors=True)
        staged.runtime.rename(layout.runtime)
    except FAILURES as error:
        cause = " ".join(str(error).split())
        raise EngineError(
            f"Cannot install the local engine (OpenSearch {VERSION} from conda-forge) in {layout.root}: "
            f"{cause}. Check the network connection and run the command again, or use an engine of your own "
            "with --url."
        ) from error
    shutil.rmtree(staged.root, ignore_errors=True)


async def _fetch(channel: str, client: Client, prefix: Path, downloads: Path, progress: Progress) -> None:
    with progress.task("Looking up the search engine"):
        solved = await solve(
            [channel],
            SPECS,
            gateway=Gateway(cache_dir=downloads / "channel", client=client),
            virtual_packages=VirtualPackage.detect(),
        )
    records = [record for record in solved if record.name.normalized in PACKAGES]
    total = sum(record.size or 0 for record in records)
    with progress.download("the search engine and its Java", total) as advance:
        await install(
            records,
            prefix,
            cache_dir=downloads / "packages",
            client=client,
            reporter=_Downloads(records, advance),  # type: ignore[abstract]  # Its other methods do nothing.
        )


def _prepare(staged: Layout) -> None:
    staged.unused_modules.mkdir()
    for module in list((staged.server / "modules").iterdir()):
        if module.name not in MODULES:
            module.rename(staged.unused_modules / module.name)
    (staged.server / "plugins").mkdir(exist_ok=True)
    # Under root the node is another user, who must read these whatever the umask was.
    for path in (staged.runtime, *staged.runtime.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)


class _Downloads(InstallerReporter):
    """Turns rattler's running totals for each package into amounts of bytes."""

    def __init__(self, records: list[RepoDataRecord], advance: Advance) -> None:
        self._names = [record.name.normalized for record in records]
        self._sizes = [record.size or 0 for record in records]
        self._done = [0] * len(records)
        self._advance = advance

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return self._names.index(package_name)

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._reach(download_idx, progress)

    def on_populate_cache_complete(self, cache_entry: int) -> None:
        self._reach(cache_entry, self._sizes[cache_entry])

    def _reach(self, package: int, done: int) -> None:
        # A download that is tried again counts from zero.
        if done > self._done[package]:
            self._advance(done - self._done[package])
            self._done[package] = done
