"""Searching."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from pictag.query.tiles import Box
from pictag.retrieval.facets import FACET_SIZE, MAX_FACET_SIZE, MAX_ZOOM
from pictag.retrieval.results import DateReading, Hit, Month
from pictag.web.api.shapes import PhotoId, Picture, name_of, readable
from pictag.web.gallery import Served

router = APIRouter(tags=["search"])
Sort = Literal["best", "newest", "oldest"]
Words = Annotated[str, Query(description="As for `pictag search`. Empty lists every photo.")]
Like = Annotated[PhotoId | None, Query(description="Rank by likeness to this photo.")]
All = Annotated[bool, Query(description="Lift the cut-off. By `best`, the matches still come first.")]
_DEGREES = r"\s*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*"


class Match(Picture):
    path: str
    score: float
    taken: str | None = Field(description="The earliest date of its copies, by which it is sorted.")
    keywords: list[str]
    tags: list[str]
    people: list[str]
    time: float | None = Field(description="Of a video: the second that fits the search best.")
    files: list[str] = Field(description="`path`, and the other files of its shot.")
    kind: str = Field(description="`photo` or `video`.")
    duration: float | None


class FacetValue(BaseModel):
    value: str
    count: int
    term: str = Field(description="Add it to `q` to narrow the search to this value.")
    query: str = Field(
        description="`q` with `term`. With the same `like` and `all`, it finds `count` photos."
    )
    label: str = Field(description="Short, and unlike any other of its facet.")
    depth: int = Field(description="Of a folder: how many of the folders before it hold it.")


class Filter(BaseModel):
    label: str
    without: str = Field(description="`q` without this filter.")
    term: str = Field(description="As it stands in `q`.")


class Completion(BaseModel):
    text: str = Field(description="What the box holds once it is taken.")
    word: str
    count: int | None = Field(
        description="The total of `text`. Null if it would take the text encoder to tell."
    )


class Cluster(BaseModel):
    latitude: float
    longitude: float
    count: int
    query: str = Field(description="With the same `like` and `all`, it finds these `count` photos.")
    photo: str = Field(description="The id of one of them.")


class PhotoMap(BaseModel):
    total: int
    located: int = Field(description="The matches that have a location, also outside `box`.")
    bounds: list[float] | None = Field(description="West, south, east and north of all of those.")
    clusters: list[Cluster]


class Matches(BaseModel):
    photos: list[Match]
    total: int
    cursor: str | None = Field(description="For the next page. Null on the last.")
    sort: Sort
    facets: dict[str, list[FacetValue]]
    related: list[str]
    word: str | None = Field(description="The lexicon's word, if the search is for just one.")
    spelling: str | None = Field(description="With no matches: another spelling that has some.")
    nearest: list[str] = Field(description="With no matches: the nearest words that the photos have.")
    closest: list[Match] = Field(description="If asked for, and few photos match: the best that do not.")
    dates: list[DateReading] = Field(description="The words of `q` that were read as dates.")
    offset: int = Field(description="How many matches come before the first of `photos`.")
    months: list[Month] = Field(description="All matches by month, in their order. Empty for `best`.")
    weaker: int = Field(description="With `facets`: how many more photos `all` would give.")
    more: list[str] = Field(description="The facets that have more values than they give.")
    filters: list[Filter] = Field(description="The terms of `q` that have a field or leave something out.")


@router.get("/search")
async def search(
    gallery: Served,
    q: Words = "",
    like: Like = None,
    sort: Annotated[
        Sort | None, Query(description="Default: `best`, or `newest` if all are as good.")
    ] = None,
    all: All = False,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    cursor: Annotated[str | None, Query(description="That of the page before, of the same search.")] = None,
    facets: Annotated[bool, Query(description="Also work out `facets`, `related` and `weaker`.")] = False,
    facet_size: Annotated[
        int, Query(ge=1, le=MAX_FACET_SIZE, description="The most values of a facet. Years come all.")
    ] = FACET_SIZE,
    offset: Annotated[int, Query(ge=0, description="Skip so many photos, in place of a `cursor`.")] = 0,
    around: Annotated[
        PhotoId | None,
        Query(description="In place of `offset`: put this photo in the middle, if it matches."),
    ] = None,
    months: Annotated[bool, Query(description="Also work out `months`.")] = False,
    closest: Annotated[bool, Query(description="Also work out `closest`.")] = False,
) -> Matches:
    """A page of the photos that match."""
    # For a plain function FastAPI changes threads twice: to call it, and to check its answer.
    results = await run_in_threadpool(
        gallery.searcher.search,
        q,
        like_id=like,
        limit=limit,
        sort=sort,
        cut_off=not all,
        cursor=cursor,
        facets=facets,
        closest=closest,
        offset=offset,
        around=around,
        months=months,
        facet_size=facet_size,
    )
    return Matches(
        photos=[_match(hit) for hit in results.hits],
        total=results.total,
        cursor=results.cursor,
        sort=results.sort,
        facets={
            name: [FacetValue.model_validate(vars(own) | {"value": readable(own.value)}) for own in values]
            for name, values in results.facets.items()
        },
        related=results.related,
        word=results.word,
        spelling=results.spelling,
        nearest=results.nearest,
        closest=[_match(hit) for hit in results.closest],
        dates=results.dates,
        offset=results.offset,
        months=results.months,
        weaker=results.weaker,
        more=results.more,
        filters=[Filter(**vars(own) | {"label": readable(own.label)}) for own in results.filters],
    )


@router.get("/map")
def photo_map(
    gallery: Served,
    q: Words = "",
    like: Like = None,
    all: All = False,
    box: Annotated[
        str, Query(pattern=f"^{','.join([_DEGREES] * 4)}$", description="`west,south,east,north` in degrees.")
    ] = "-180,-90,180,90",
    zoom: Annotated[
        float, Query(ge=0, le=MAX_ZOOM, description="As of web-mercator tiles of 256 pixels.")
    ] = 0,
) -> PhotoMap:
    """The matches in a view of a map, in cells of 64 to 128 pixels. A very large view gets larger cells."""
    found = gallery.searcher.map(q, Box(*map(float, box.split(","))), zoom, like_id=like, cut_off=not all)
    return PhotoMap.model_validate(found, from_attributes=True)


@router.get("/complete")
def complete(gallery: Served, q: Annotated[str, Query(max_length=1000)]) -> list[Completion]:
    """Ways to finish what has been typed into the search box."""
    return [
        Completion(text=readable(own.text), word=readable(own.word), count=own.count)
        for own in gallery.searcher.complete(q, 8)
    ]


def _match(hit: Hit) -> Match:
    return Match(
        id=hit.id,
        name=name_of(hit.path),
        width=hit.width,
        height=hit.height,
        path=readable(hit.path),
        score=hit.score,
        taken=hit.first_taken,
        keywords=list(hit.keywords),
        tags=[tag.word for tag in hit.tags],
        people=list(hit.people),
        time=hit.time,
        files=[readable(path) for path in hit.files],
        kind=hit.kind,
        duration=hit.duration,
    )
