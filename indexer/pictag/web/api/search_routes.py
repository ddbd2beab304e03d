"""Searching."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from pictag.retrieval.results import DateReading, Hit
from pictag.web.api.shapes import PhotoId, Picture, Suggestion, name_of, readable
from pictag.web.gallery import Served

router = APIRouter(tags=["search"])
Sort = Literal["best", "newest", "oldest"]


class Match(Picture):
    path: str
    score: float
    taken: str | None
    keywords: list[str]
    tags: list[str]
    time: float | None = Field(description="Of a video: the second that fits the search best.")
    files: list[str] = Field(description="`path`, and the other files of its shot.")
    kind: str = Field(description="`photo` or `video`.")
    duration: float | None


class FacetValue(BaseModel):
    value: str
    count: int
    term: str = Field(description="Add it to `q` to narrow the search to this value.")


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


@router.get("/search")
async def search(
    gallery: Served,
    q: Annotated[str, Query(description="As for `pictag search`. Empty lists every photo.")] = "",
    like: Annotated[PhotoId | None, Query(description="Rank by likeness to this photo.")] = None,
    sort: Annotated[
        Sort | None, Query(description="Default: `best`, or `newest` if all are as good.")
    ] = None,
    all: Annotated[bool, Query(description="Lift the cut-off.")] = False,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    cursor: Annotated[str | None, Query(description="That of the page before, of the same search.")] = None,
    facets: Annotated[bool, Query(description="Also work out `facets` and `related`.")] = False,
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
    )
    return Matches(
        photos=[_match(hit) for hit in results.hits],
        total=results.total,
        cursor=results.cursor,
        sort=results.sort,
        facets={
            name: [
                FacetValue(value=readable(own.value), count=own.count, term=readable(own.term))
                for own in values
            ]
            for name, values in results.facets.items()
        },
        related=results.related,
        word=results.word,
        spelling=results.spelling,
        nearest=results.nearest,
        closest=[_match(hit) for hit in results.closest],
        dates=results.dates,
    )


@router.get("/complete")
def complete(gallery: Served, q: Annotated[str, Query(max_length=1000)]) -> list[Suggestion]:
    """Ways to finish what has been typed into the search box."""
    return [
        Suggestion(text=readable(own.text), word=readable(own.word), count=own.count)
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
        taken=hit.taken,
        keywords=list(hit.keywords),
        tags=[tag.word for tag in hit.tags],
        time=hit.time,
        files=[readable(path) for path in hit.files],
        kind=hit.kind,
        duration=hit.duration,
    )
