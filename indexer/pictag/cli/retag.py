"""`pictag retag`."""

from pictag.cli.index import Top
from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, say


@command
def retag(shared: Shared, top: Top = None) -> None:
    """Learn from the keywords and rejections, and tag every photo again from its stored vector."""
    from pictag.tagging.retag import retag as job

    report = job(shared.collection, top=top)
    if shared.json:
        print_json(report)
    else:
        say(
            f"{report.photos:,} photos tagged, {report.examples:,} learnt from, {report.changed:,} with other tags"
        )
