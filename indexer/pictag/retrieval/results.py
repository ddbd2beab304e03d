"""What a search returns."""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from dcmrm.engine.analysis import Analyzer
from dcmrm.engine.client import Json
from pictag.exchange.photo_records import Tag, shot_paths
from pictag.media.spelling import disk_path
from pictag.photo import StoredFile, StoredPhoto
from pictag.query.editing import Filter
from pictag.query.plan import Part, Plan
from pictag.query.tiles import Box
from pictag.store.aggregations import months_in
from pictag.store.clauses import is_path
from pictag.store.orders import Sort
from pictag.store.photo_source import dates_taken, file_name_texts


@dataclass(frozen=True)
class Hit:
    """A photo, under the path that fits the query best."""

    id: str
    path: str
    score: float
    tags: tuple[Tag, ...]
    keywords: tuple[str, ...]
    width: int
    height: int
    taken: str | None
    title: str | None
    copies: tuple["Hit", ...] = ()
    """Its other paths."""
    files: tuple[str, ...] = ()
    """`path`, and the other files of its shot: a RAW file, or a Live Photo's clip."""
    kind: str = "photo"
    duration: float | None = None
    time: float | None = None
    """Of a video: the second at which it fits the query best."""
    people: tuple[str, ...] = ()
    first_taken: str | None = None
    """The earliest date of its copies, by which it is sorted."""


@dataclass(frozen=True)
class DateReading:
    """Words of the query, and the dates that they were taken for."""

    text: str
    meaning: str
    term: str | None
    """The same as a filter, such as `date:2021-06..2021-08`. None for days of any year."""


@dataclass(frozen=True)
class Facet:
    """A value that `count` of the matches have. Adding `term` to the query keeps those."""

    value: str
    count: int
    term: str
    query: str
    """The whole query with `term`, which is not always safe to append."""
    label: str
    """Short, and unlike any other of its facet."""
    depth: int = 0
    """Of a folder: how many of the folders before it hold it."""


@dataclass(frozen=True)
class Month:
    """`month` is as `2019-05`, or None for the photos without a date."""

    month: str | None
    count: int


@dataclass(frozen=True)
class Cluster:
    """The `count` matches in one cell of a map, which `query` finds. `photo` is the id of one."""

    latitude: float
    longitude: float
    count: int
    query: str
    photo: str


@dataclass(frozen=True)
class PhotoMap:
    """Where the matches of a search were taken."""

    total: int
    located: int
    """How many have a location, also outside the view."""
    bounds: Box | None
    """Around all of those."""
    clusters: list[Cluster]


@dataclass(frozen=True)
class Completion:
    """`text` is the whole query with its end completed to `word`, and finds `count` photos."""

    text: str
    word: str
    count: int | None
    """None if it would take the text encoder to tell."""


@dataclass(frozen=True)
class Results:
    """One page of a search."""

    hits: list[Hit]
    total: int
    sort: Sort
    """The order that was used."""
    cursor: str | None = None
    """Leads to the next page. None on the last."""
    facets: dict[str, list[Facet]] = field(default_factory=dict)
    related: list[str] = field(default_factory=list)
    """With the facets: words of the collection that go with the query's."""
    word: str | None = None
    """The lexicon's word, if the query asks for just one."""
    spelling: str | None = None
    """If nothing matches: the query respelled so that something does."""
    nearest: list[str] = field(default_factory=list)
    """If nothing matches: the closest words that the collection has."""
    dates: list[DateReading] = field(default_factory=list)
    closest: list[Hit] = field(default_factory=list)
    """If they were asked for and few photos match: those that come closest, and are no matches."""
    offset: int = 0
    """How many matches come before the first hit."""
    months: list[Month] = field(default_factory=list)
    """If they were asked for and the order is by date: all matches by month, in that order."""
    weaker: int = 0
    """With the facets: how many more photos there are without the cut-off."""
    more: list[str] = field(default_factory=list)
    """The names of the facets that have more values than they give."""
    filters: list[Filter] = field(default_factory=list)


def hit_of(photo: StoredPhoto, score: float, plan: Plan, analyzer: Analyzer) -> Hit:
    """One photo of a page."""
    files = photo.present_files
    if len(files) > 1:
        files = _best_first(photo, files, plan, analyzer)
    tags = tuple(Tag(*tag) for tag in photo.annotation.tags)
    first, *copies = (
        Hit(
            photo.id,
            file.path,
            round(score, 5),
            tags,
            tuple(
                dict.fromkeys(own.word for its in (file, *photo.companions) for own in photo.keywords(its))
            ),
            photo.width,
            photo.height,
            file.taken,
            file.title,
            files=shot_paths(photo, file),
            kind=photo.kind,
            duration=photo.duration,
            people=tuple(photo.people),
            first_taken=next(iter(dates_taken(photo)), None),
        )
        for file in files
    )
    return replace(first, copies=tuple(copies)) if copies else first


def dates_of(plan: Plan) -> list[DateReading]:
    """How the query's dates were read."""
    readings: dict[str, DateReading] = {}
    for own in filter(None, (part.term.dates for part in plan.parts)):
        readings.setdefault(own.text, DateReading(own.text, own.meaning, own.term))
    return list(readings.values())


def months_of(counted: Json, total: int, sort: Sort) -> list[Month]:
    """In the order of the photos."""
    months = [Month(own.name, own.photos) for own in months_in(counted)][:: 1 if sort == "oldest" else -1]
    undated = total - sum(own.count for own in months)
    return [*months, Month(None, undated)] if undated else months


def folder_spellings(typed: str) -> list[str]:
    """How the index may spell the folder that a path in `folder:` means."""
    folders = {os.path.abspath(os.path.expanduser(typed)), disk_path(typed)}
    return sorted(folders | {unicodedata.normalize(form, own) for own in folders for form in ("NFC", "NFD")})


def _best_first(
    photo: StoredPhoto, files: Sequence[StoredFile], plan: Plan, analyzer: Analyzer
) -> list[StoredFile]:
    """The copies by how much of the query they say themselves. One outside `folder:` is left out."""

    def says(texts: Sequence[str], part: Part) -> bool:
        return any(f" {part.key} " in f" {key} " for key in analyzer.keys(texts))

    def is_in(file: StoredFile, part: Part) -> bool:
        folder = os.path.dirname(file.path)
        if is_path(part.term.text):
            above = tuple(os.path.join(own, "") for own in folder_spellings(part.term.text))
            return os.path.join(folder, "").startswith(above)
        return says([folder.replace("_", " ").replace(".", " ")], part)

    def fit(file: StoredFile) -> tuple[int, int]:
        keywords = [level for own in photo.keywords(file) for level in (*own.ancestors, own.word)]
        texts = [*file_name_texts(file.path), file.names, file.title or "", file.caption or "", *file.context]
        wanted = [part for part in plan.parts if not part.term.is_negated]
        by_keyword = sum(says(keywords, part) or not set(keywords).isdisjoint(part.kinds) for part in wanted)
        return -by_keyword, -sum(says(texts, part) for part in wanted)

    for group in plan.required + plan.narrowing:
        if all(part.term.field == "folder" and not part.term.is_negated for part in group):
            files = [file for file in files if any(is_in(file, part) for part in group)] or files
    return sorted(files, key=lambda file: (*fit(file), file.path))
