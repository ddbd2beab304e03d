"""`pictag admin`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dcmrm.errors import UsageError
from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, print_table, say, tell

if TYPE_CHECKING:
    from pictag.admin.prune import Loss

app = typer.Typer(help="Check, back up, migrate and delete the index.", no_args_is_help=True)

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do delete.")]
Shards = Annotated[int | None, typer.Option(min=1, max=1024, help="The number of primary shards.")]
Replicas = Annotated[int | None, typer.Option(min=0, help="The number of copies of each shard.")]


@app.command()
@command
def status(shared: Shared) -> None:
    """Show what the index holds."""
    from pictag.admin.status import status as job

    report = job(shared.collection)
    if shared.json:
        print_json(report)
        return
    unset = {"top": "all that are probable", "replicas": "1 if there is a second node", "bytes": "unknown"}
    shown = {name: f"{value:,}" if isinstance(value, int) else value for name, value in vars(report).items()}
    del shown["advice"]
    print_table(None, ((name.replace("_", " "), value or unset[name]) for name, value in shown.items()))
    if report.advice:
        say(f"\n{report.advice}")


@app.command()
@command
def doctor(shared: Shared) -> None:
    """Check the connection, privileges, disk, mapping and model, and say what to do about each problem."""
    from pictag.admin.doctor import doctor as job

    findings = job(shared.collection)
    is_sound = all(finding.status != "problem" for finding in findings)
    if shared.json:
        print_json({"ok": is_sound, "checks": findings})
    else:
        print_table(
            ("check", "status", "finding"),
            ((own.check, own.status, f"{own.detail} {own.remedy or ''}".strip()) for own in findings),
        )
    raise typer.Exit(0 if is_sound else 1)


@app.command()
@command
def backup(shared: Shared, path: Annotated[Path, typer.Argument(help="The file to write.")]) -> None:
    """Write the index into one file: vectors, keywords, rejections, lexicon, texts and settings."""
    from pictag.admin.backup import backup as job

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
    from pictag.admin.backup import restore as job

    report = job(shared.collection, path, shards=shards, replicas=replicas)
    if shared.json:
        print_json(report)
    else:
        say(f"Restored {report.photos:,} photos into the index {report.index}.")


@app.command()
@command
def migrate(
    shared: Shared,
    encoder: Annotated[str | None, typer.Option(help="Encode every photo again with this encoder.")] = None,
    shards: Shards = None,
    replicas: Replicas = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Photos to encode at once. Default: one a core.")
    ] = None,
) -> None:
    """Build the index anew beside the old one and switch to it, while searches and corrections go on."""
    from pictag.admin.migrate import migrate as job

    report = job(shared.collection, encoder=encoder, shards=shards, replicas=replicas, workers=workers)
    if shared.json:
        print_json(report)
    else:
        say(
            f"Migrated {report.photos:,} photos, of which {report.encoded:,} were encoded by {report.encoder}."
        )


@app.command()
@command
def prune(
    shared: Shared,
    folders: Annotated[list[str] | None, typer.Argument(help="Only files under these. Default: all.")] = None,
    yes: Yes = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would go.")] = False,
) -> None:
    """Delete what is stored of the files that `index` found missing or replaced. It says first what would go."""
    from pictag.admin import prune as job

    losses, done = job.preview_prune(shared.collection, folders or ()), []
    for loss in losses:
        (tell if shared.json else say)(_loss_line(loss))
    question = f"Delete {_loss_summary(losses)}?"
    is_agreed = not dry_run and (yes or (losses and sys.stdin.isatty() and typer.confirm(question, err=True)))
    if is_agreed:
        done = job.prune(shared.collection, losses)
    if shared.json:
        print_json({"pruned": done, "left": sorted(set(losses) - set(done), key=lambda loss: loss.paths)})
    elif not losses:
        say("Nothing to prune: `pictag index` has found no file missing.")
    else:
        say(f"Deleted {_loss_summary(done)}." if is_agreed else f"This would delete {_loss_summary(losses)}.")
    if is_agreed and len(done) < len(losses):
        tell(f"Photos that changed meanwhile were left alone: {len(losses) - len(done):,}.")
    if losses and not (is_agreed or dry_run):
        raise UsageError("Nothing was deleted. Check that no drive is merely unplugged, and add --yes.")


@app.command()
@command
def erase_faces(shared: Shared, yes: Yes = False) -> None:
    """Turn faces off, and erase them from the index and the home's copy. Names stay as keywords."""
    from pictag.admin import erase_faces as job

    if not yes:
        raise UsageError(
            f"This would erase the faces of {job.count_faces(shared.collection):,} photos, with their groups and "
            "guessed names. Nothing was erased, since --yes was not given."
        )
    count = job.erase_faces(shared.collection)
    if shared.json:
        print_json({"erased": count})
    else:
        say(f"Erased the faces of {count:,} photos. Earlier backups and exported sidecars still have theirs.")


@app.command()
@command
def drop(shared: Shared, yes: Yes = False) -> None:
    """Delete the index with its keywords, rejections and lexicon. Photo files stay."""
    from pictag.admin import drop as job

    name = shared.collection.name
    if not yes and ((loss := job.preview_drop(shared.collection)).indices or loss.copied):
        if not (counts := loss.counts):
            raise UsageError(
                f"The index {name} is damaged or gone. This would delete what is left of it, and the home's copy "
                f"of the work on {loss.copied:,} photos, which `pictag index FOLDER` would bring back. Nothing "
                "was deleted, since --yes was not given."
            )
        raise UsageError(
            f"This would delete the index {name}: {counts.total:,} photos, {counts.with_keywords:,} with keywords "
            f"and {counts.with_rejections:,} with rejections, and its lexicon and texts. Nothing was deleted. "
            "Keep a copy with `pictag admin backup FILE`, and add --yes."
        )
    was_there = yes and job.drop(shared.collection)
    if shared.json:
        print_json({"index": name, "dropped": was_there})
    else:
        say(f"Dropped the index {name}." if was_there else f"There is no index {name}: nothing to drop.")


def _loss_line(loss: "Loss") -> str:
    kinds = {"keywords": loss.keywords, "confirmed": loss.confirmations, "rejected": loss.rejections}
    words = [f"{kind}: {', '.join(own)}" for kind, own in kinds.items() if own]
    return "; ".join([", ".join(loss.paths), *words, *([] if loss.is_whole else ["a copy stays"])])


def _loss_summary(losses: Sequence["Loss"]) -> str:
    files = sum(len(loss.paths) for loss in losses)
    keywords = sum(len(loss.keywords) for loss in losses)
    corrections = sum(len(loss.confirmations + loss.rejections) for loss in losses)
    return f"the records of {files:,} files, with {keywords:,} keywords and {corrections:,} corrections"
