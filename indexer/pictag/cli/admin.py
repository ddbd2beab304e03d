"""`pictag admin`."""

from pathlib import Path
from typing import Annotated

import typer

from dcmrm.errors import UsageError
from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, print_table, say

app = typer.Typer(help="Check, back up, migrate and delete the index.", no_args_is_help=True)

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do delete.")]
Shards = Annotated[int | None, typer.Option(min=1, max=1024, help="The number of primary shards.")]
Replicas = Annotated[int | None, typer.Option(min=0, help="The number of copies of each shard.")]


@app.command()
@command
def status(shared: Shared) -> None:
    """Show what the index holds."""
    from pictag.jobs.admin.status import status as job

    report = job(shared.collection)
    if shared.json:
        print_json(report)
        return
    unset = {"top": "by each word's threshold", "replicas": "1 if there is a second node", "bytes": "unknown"}
    shown = {name: f"{value:,}" if isinstance(value, int) else value for name, value in vars(report).items()}
    print_table(None, ((name.replace("_", " "), value or unset[name]) for name, value in shown.items()))


@app.command()
@command
def backup(shared: Shared, path: Annotated[Path, typer.Argument(help="The file to write.")]) -> None:
    """Write the index into one file: vectors, keywords, rejections, lexicon, texts and settings."""
    from pictag.jobs.admin.backup import backup as job

    report = job(shared.collection, path)
    if shared.json:
        print_json(report)
    else:
        say(f"Backed up {report.photos:,} photos to {report.path} ({report.bytes / 1e6:,.1f} MB).")


@app.command()
@command
def restore(
    shared: Shared,
    path: Annotated[Path, typer.Argument(help="A file that `admin backup` wrote.")],
    shards: Shards = None,
    replicas: Replicas = None,
) -> None:
    """Make the index named by --index from a backup, on either engine."""
    from pictag.jobs.admin.restore import restore as job

    report = job(shared.collection, path, shards=shards, replicas=replicas)
    if shared.json:
        print_json(report)
    else:
        say(f"Restored {report.photos:,} photos into the index {report.index}.")


@app.command()
@command
def drop(shared: Shared, yes: Yes = False) -> None:
    """Delete the index with its keywords, rejections and lexicon. Photo files stay."""
    from pictag.jobs.admin import drop as job

    name = shared.collection.name
    if not yes and (loss := job.preview_drop(shared.collection)).indices:
        raise UsageError(
            f"This would delete the index {name}: {loss.photos:,} photos, {loss.with_keywords:,} with keywords "
            f"and {loss.with_rejections:,} with rejections, and its lexicon and texts. Nothing was deleted. "
            "Keep a copy with `pictag admin backup FILE`, and add --yes."
        )
    was_there = yes and job.drop(shared.collection)
    if shared.json:
        print_json({"index": name, "dropped": was_there})
    else:
        say(f"Dropped the index {name}." if was_there else f"There is no index {name}: nothing to drop.")
