"""`pictag duplicates`."""

from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, print_table, tell


@command
def duplicates(shared: Shared) -> None:
    """List groups of near-identical photos, the best of each first. Nothing is deleted."""
    from pictag.admin.duplicates import duplicates as job

    groups = job(shared.collection)
    if shared.json:
        for group in groups:
            print_json({"files": group})
    elif groups:
        rows = (
            (
                number,
                "best" if own is group[0] else "copy" if own.is_exact else "similar",
                f"{own.width} x {own.height}",
                "" if own.bytes is None else f"{own.bytes / 1e6:.2f}",
                own.path,
            )
            for number, group in enumerate(groups, 1)
            for own in group
        )
        print_table(("group", "file", "size", "MB", "path"), rows)
    if not groups:
        tell("No duplicates were found.")
