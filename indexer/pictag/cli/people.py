"""`pictag people`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from dcmrm.errors import FileError, NotFound, UsageError
from pictag.cli.options import Shared, command
from pictag.cli.output import print_json, print_table, say, tell

if TYPE_CHECKING:
    from pictag.people.listing import FaceRecord


class _ListsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_bare = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        return super().parse_args(ctx, ["list"] * is_bare + args)


app = typer.Typer(
    help="List, name, merge, split and hide the people that `index --faces` found.", cls=_ListsByDefault
)

_SHEET_FACES = 200
Who = Annotated[str, typer.Argument(help="A name, or a group's number.")]
WhoOrPhoto = Annotated[str, typer.Argument(metavar="WHO", help="A name, a group's number, or a photo.")]
Sheet = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help=f"Also draw the first {_SHEET_FACES} faces into a new JPEG file."),
]


@app.command("list")
@command
def list_people(
    shared: Shared,
    hidden: Annotated[bool, typer.Option("--hidden", help="List those that are hidden.")] = False,
    least: Annotated[int, typer.Option(min=1, metavar="N", help="Only groups of N photos or more.")] = 2,
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="At most N groups. 0 lists all.")] = 100,
    sheet: Sheet = None,
) -> None:
    """List the people with names, and the largest groups without one. `pictag people` does the same."""
    from pictag.people import listing

    people = listing.list_people(shared.collection, hidden=hidden, least=least, limit=limit or None)
    _draw(sheet, [(own.cover, own.name or str(own.group)) for own in people if own.cover])
    if shared.json:
        for person in people:
            print_json(person)
    elif people:
        print_table(
            ("who", "photos", "guessed", "to review", "may be", "example"),
            (
                (
                    own.name or own.group,
                    own.photos,
                    own.guessed or None,
                    own.to_review or None,
                    own.suggestion,
                    own.cover and own.cover.path,
                )
                for own in people
            ),
        )
    else:
        tell("Nobody is hidden." if hidden else f"No face was found on {least} or more photos.")


@app.command()
@command
def show(shared: Shared, who: WhoOrPhoto, sheet: Sheet = None) -> None:
    """List the faces of a person, a group or a photo."""
    from pictag.people import listing

    is_photo = _is_photo(shared, who)
    faces = (listing.faces_in if is_photo else listing.list_faces)(shared.collection, who)
    _draw(sheet, [(own, f"face {own.number}" if is_photo else os.path.basename(own.path)) for own in faces])
    _print_faces(shared, faces, f"No face was found {'in' if is_photo else 'for'} {who}.")


@app.command()
@command
def review(
    shared: Shared,
    name: Annotated[str | None, typer.Argument(help="Default: everybody.")] = None,
    sheet: Sheet = None,
) -> None:
    """List the faces that may be a person's. Answer with `confirm` or `reject`."""
    from pictag.people import listing

    faces = listing.faces_to_review(shared.collection, name)
    _draw(sheet, [(own, os.path.basename(own.path)) for own in faces])
    _print_faces(shared, faces, "No face is waiting for review.")


@app.command()
@command
def name(
    shared: Shared,
    who: WhoOrPhoto,
    name: Annotated[str, typer.Argument(help="The name. One that is in use merges the two.")],
    face: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Which of a photo's faces, counted from the left.")
    ] = None,
) -> None:
    """Name a group or one face of a photo, or rename a person. The name then finds their other photos."""
    from pictag.people import editing, listing

    if face or _is_photo(shared, who):
        faces = listing.faces_in(shared.collection, who)
        if not faces:
            raise NotFound(f"No face was found in {who}. `pictag confirm` gives it the name as a keyword.")
        if (face or 1) > len(faces) or (not face and len(faces) > 1):
            raise UsageError(f"Faces in {who}: {len(faces)}. Choose one with --face, counted from the left.")
        name = editing.name_faces(shared.collection, [faces[(face or 1) - 1]], name)
    else:
        name = editing.name_person(shared.collection, who, name)
    _print_done(shared, "named", name)


@app.command()
@command
def merge(
    shared: Shared,
    people: Annotated[
        list[str], typer.Argument(metavar="WHO...", help="Names or numbers. The first name stays.")
    ],
) -> None:
    """Say that several people or groups are one person."""
    from pictag.people import editing

    _print_done(shared, "merged", editing.merge_people(shared.collection, people))


@app.command()
@command
def split(
    shared: Shared,
    who: Who,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Default: cut a group where it differs most."),
    ] = None,
) -> None:
    """Move the faces of these photos out of a person or a group, into a new group."""
    from pictag.people import editing

    _print_done(shared, "split", editing.split_person(shared.collection, who, paths or ()))


@app.command()
@command
def hide(
    shared: Shared, who: Who, undo: Annotated[bool, typer.Option("--undo", help="List them again.")] = False
) -> None:
    """Keep a person or a group out of the list and the review, also on later photos."""
    from pictag.people import editing

    editing.hide_person(shared.collection, who, hidden=not undo)
    if shared.json:
        print_json({"who": who, "hidden": not undo})
    else:
        say(f"{_called(who)} is {'listed again' if undo else 'hidden'}.")


def _is_photo(shared: Shared, who: str) -> bool:
    from pictag.people.roster import roster_of

    is_person = who.strip().isdecimal() or roster_of(shared.collection).name(who)
    return not is_person and (os.sep in who or os.path.lexists(who))


def _called(who: str | int) -> str:
    return f"Group {who}" if str(who).isdecimal() else str(who)


def _print_done(shared: Shared, done: str, who: str | int) -> None:
    from pictag.people import listing

    photos, guessed, to_review = listing.count_photos(shared.collection, who)
    if shared.json:
        print_json({done: who, "photos": photos, "guessed": guessed, "to_review": to_review})
    else:
        more = f", {guessed:,} of them guessed" * bool(guessed) + f", and {to_review:,} to review" * bool(
            to_review
        )
        say(f"{_called(who)}: {photos:,} {'photo' if photos == 1 else 'photos'}{more}.")


def _print_faces(shared: Shared, faces: Sequence[FaceRecord], nothing: str) -> None:
    if shared.json:
        for face in faces:
            print_json(face)
    elif faces:
        print_table(
            ("photo", "face", "name", "state", "distance", "group"),
            ((own.path, own.number, own.name, own.state, own.distance, own.group) for own in faces),
        )
    else:
        tell(nothing)


def _draw(path: Path | None, faces: Sequence[tuple[FaceRecord, str]]) -> None:
    from pictag.people.pictures import contact_sheet

    if path and faces:
        if path.exists():
            raise FileError(f"{path} exists, and is left alone. Give --sheet another name.")
        sheet = contact_sheet(faces[:_SHEET_FACES])
        with path.open("xb") as file:
            sheet.save(file, "JPEG", quality=90)
