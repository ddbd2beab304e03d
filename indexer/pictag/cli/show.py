"""`pictag show`."""

from typing import Annotated

import typer

from pictag.cli.options import Shared, command
from pictag.cli.output import duration_text, print_json, print_table


@command
def show(shared: Shared, path: Annotated[str, typer.Argument(help="An indexed photo.")]) -> None:
    """Show a photo's metadata, keywords and tags."""
    from pictag.exchange import photo_records

    record = photo_records.show(shared.collection, path)
    if shared.json:
        print_json(record)
        return
    rows = {
        "path": record.path + (" (missing)" if record.missing else ""),
        "same shot": ", ".join(record.files[1:]),
        "video": record.kind == "video" and duration_text(record.duration or 0),
        "size": f"{record.width} x {record.height}",
        "taken": record.taken,
        "location": record.location and f"{record.location.lat:.5f}, {record.location.lon:.5f}",
        "place": record.place,
        "camera": record.camera,
        "title": record.title,
        "caption": record.caption,
        "printed": record.printed and record.printed.replace("\n", " / "),
        "rating": record.rating,
        "people": ", ".join(own + " (guessed)" * (own in record.guessed_people) for own in record.people),
        "keywords": ", ".join(record.keywords),
        "rejections": ", ".join(record.rejections),
        "tags": ", ".join(f"{tag.word} {tag.score:.2f}" for tag in record.tags) or "none",
    }
    print_table(None, ((name, value) for name, value in rows.items() if value))
