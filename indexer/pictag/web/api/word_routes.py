"""The lexicon, and one word of it."""

from fastapi import APIRouter, Request, Response

from dcmrm.errors import NotFound
from pictag.query.syntax import field_term
from pictag.review.word_report import WordReport, report_word, words_starting
from pictag.vocabulary.editing import WordUse, list_words
from pictag.web.api.photo_routes import binary, decoded, thumbnail_response
from pictag.web.api.shapes import Suggestion, WordParameter
from pictag.web.gallery import Served

router = APIRouter(tags=["words"])


@router.get("/words")
def words(gallery: Served) -> list[WordUse]:
    """The lexicon, with the number of photos that have each word."""
    return list_words(gallery.collection)


@router.get("/words/complete")
def complete_word(gallery: Served, q: WordParameter) -> list[Suggestion]:
    """The lexicon's words that start like this, the most used first."""
    found = words_starting(gallery.collection.store, gallery.teacher.stored_tagging(), q)
    return [Suggestion(text=word, word=word, count=count) for word, count in found]


@router.get("/word")
def word(gallery: Served, word: WordParameter) -> WordReport:
    """A word's counts and relatives, and its accuracy on the owner's keywords."""
    return report_word(gallery.collection.store, *gallery.teacher.knowing(word))


@router.get("/word/cover", **binary("image/webp"))
async def cover(gallery: Served, request: Request, word: WordParameter) -> Response:
    """The thumbnail of the word's best photo."""

    def make() -> Response:
        for hit in gallery.searcher.search(field_term("tag", word), limit=1, sort="best").hits:
            return thumbnail_response(gallery, hit.id, {"cache-control": "private, max-age=300"})
        raise NotFound(f"No photo has the tag {word!r}. Confirm it on one.")

    return await decoded(gallery, request, make)
