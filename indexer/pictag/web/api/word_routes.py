"""The lexicon, one word of it, and the words that are proposed for it."""

from dataclasses import dataclass, replace
from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from dcmrm.errors import NotFound
from dcmrm.words import MAX_WORD_LENGTH
from pictag.review.word_photos import ListedWord, find_word, listed_words, query_of, words_starting
from pictag.review.word_report import WordReport, report_word
from pictag.store import extensions
from pictag.vocabulary.proposals import list_proposals
from pictag.web.api.photo_routes import binary, decoded, thumbnail_response
from pictag.web.api.shapes import Picture, Suggestion, WordParameter, name_of, readable
from pictag.web.gallery import Served

router = APIRouter(tags=["words"])
MAX_ANSWERS = 5_000


class WordSuggestion(Suggestion):
    query: str = Field(description="The search whose total is `count`.")


@dataclass(frozen=True)
class Proposal(extensions.Proposal):
    """A term or a synonym that waits for an answer."""

    pictures: list[Picture]
    """Those of its `photos` that are still in the index."""


class Answer(BaseModel):
    terms: list[str] = Field(min_length=1, max_length=MAX_ANSWERS)
    verdict: Literal["accept", "refuse"]
    label: str | None = Field(
        None,
        max_length=MAX_WORD_LENGTH,
        description="Of one term: your spelling, or the term that it stands for.",
    )


@router.get("/words")
def words(gallery: Served) -> list[ListedWord]:
    """The lexicon, with the number of photos that have each word."""
    return list(listed_words(gallery.searcher.views.current()).values())


@router.get("/words/complete")
def complete_word(gallery: Served, q: WordParameter, names: bool = False) -> list[WordSuggestion]:
    """The lexicon's words that start like this, the most used first. With `names`, those that suit a face."""
    found = words_starting(gallery.searcher.views.current(), q, only_names=names)
    return [WordSuggestion(text=word, word=word, count=count, query=query) for word, count, query in found]


@router.get("/word")
def word(gallery: Served, word: WordParameter) -> WordReport:
    """A word's counts and relatives, and how often the owner has found its tags right."""
    return report_word(*find_word(gallery.searcher.views, word))


@router.get("/word/cover", **binary("image/webp"))
async def cover(gallery: Served, request: Request, word: WordParameter) -> Response:
    """The thumbnail of the word's best photo."""

    def make() -> Response:
        query = query_of(*find_word(gallery.searcher.views, word))
        for hit in gallery.searcher.search(query, limit=1, sort="best").hits:
            # Any correction can make another photo the best.
            headers = {"cache-control": "private, no-cache", "etag": f'"{hit.id}"'}
            if request.headers.get("if-none-match") == headers["etag"]:
                return Response(status_code=304, headers=headers)
            return thumbnail_response(gallery, hit.id, headers)
        raise NotFound(f"No photo has the tag {word!r}. Confirm it on one.")

    return await decoded(gallery, request, make)


@router.get("/proposals")
def proposals(gallery: Served) -> list[Proposal]:
    """What extensions have proposed for a closed vocabulary, the most used in their corpus first."""
    waiting = list_proposals(gallery.collection)
    pictures = {
        path: Picture(id=photo.id, name=name_of(path), width=photo.width, height=photo.height)
        for path, photo in gallery.collection.store.photos.at(
            {path for own in waiting for path in own.photos}
        ).items()
        if photo.present_files
    }
    return [
        Proposal(
            **vars(replace(own, source=readable(own.source), photos=tuple(map(readable, own.photos)))),
            pictures=[pictures[path] for path in own.photos if path in pictures],
        )
        for own in waiting
    ]


@router.post("/proposals")
def answer_proposals(gallery: Served, answer: Answer) -> Answer:
    """Accept proposals into the vocabulary, or refuse them for good. The photos follow in the background."""
    with gallery.searcher.views.changing():
        gallery.teacher.answer_proposals(answer.terms, answer.verdict == "accept", answer.label)
    return answer
