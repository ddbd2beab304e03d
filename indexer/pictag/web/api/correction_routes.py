"""Correcting, undoing and reviewing."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from dcmrm.words import MAX_WORD_LENGTH, check_word
from pictag.face import FACES
from pictag.review.teacher import Corrected
from pictag.review.word_photos import find_word
from pictag.review.word_report import MAX_QUESTIONS, WordCounts, count_word, questions
from pictag.store.photos import LISTED
from pictag.store.revision import runs_revision
from pictag.tagging.corrections import Verdict
from pictag.web.api.shapes import PhotoId, Picture, WordParameter, name_of
from pictag.web.gallery import Served

router = APIRouter(tags=["corrections"])
MAX_PHOTOS = 5_000


class Correction(BaseModel):
    ids: list[PhotoId] = Field(min_length=1, max_length=MAX_PHOTOS)
    word: str = Field(max_length=MAX_WORD_LENGTH)
    verdict: Verdict
    key: str | None = Field(
        None, max_length=100, description="A repeat with the same key is not applied again."
    )


class Acceptance(BaseModel):
    ids: list[PhotoId] = Field(min_length=1, max_length=MAX_PHOTOS)
    only: list[str] | None = Field(None, description="The tags that were shown. Default: all.")


class Question(Picture):
    probability: float
    tagged: bool


class Review(BaseModel):
    word: str = Field(description="As the lexicon spells it.")
    counts: WordCounts
    photos: list[Question]


class Features(BaseModel):
    faces: bool = Field(description="Whether the index looks for faces.")
    closed: bool = Field(description="Whether the lexicon is a closed vocabulary.")
    proposals: int = Field(description="How many wait for an answer.")


class Status(BaseModel):
    index: str
    revision: str = Field(description="Changes when anything that a search or a page shows has changed.")
    features: Features
    photos: int
    learning: bool = Field(description="Whether a correction has yet to reach every photo.")
    failure: str | None = Field(
        description="Why the last corrections could not be learnt. It is tried again."
    )


@router.post("/corrections")
def correct(gallery: Served, correction: Correction) -> Corrected:
    """Confirm, reject or forget a word on photos. A new word joins the lexicon."""
    confirmed = [check_word(correction.word)] if correction.verdict == "confirm" else []
    with gallery.searcher.views.changing(*confirmed):
        return gallery.teacher.correct(correction.ids, correction.word, correction.verdict, correction.key)


@router.post("/acceptances")
def accept(gallery: Served, acceptance: Acceptance) -> Corrected:
    """Confirm photos' tags, so that they are reviewed, also with no tag. It is undone as a correction is."""
    with gallery.searcher.views.changing():
        return gallery.teacher.accept(acceptance.ids, acceptance.only)


@router.delete("/corrections/{id}")
def undo(gallery: Served, id: str) -> Corrected:
    """Put the word back on those photos as it was before."""
    with gallery.searcher.views.changing():
        return gallery.teacher.undo(id)


@router.get("/review")
def review(
    gallery: Served,
    word: WordParameter,
    limit: Annotated[int, Query(ge=1, le=MAX_QUESTIONS)] = 20,
    wait: Annotated[bool, Query(description="False asks the model as it is now.")] = True,
) -> Review:
    """The photos that the model is least sure of, once it has learnt from the word's corrections."""
    views, learner = gallery.searcher.views, gallery.teacher.learner
    if wait:
        learner.wait()
        views.revision()
    (view, meant), tagging = find_word(views, word), learner.stored_tagging()
    photos = [
        Question(
            id=own.photo.id,
            name=name_of(own.photo.present_files[0].path),
            width=own.photo.width,
            height=own.photo.height,
            probability=round(own.probability, 4),
            tagged=own.is_tagged,
        )
        for own in questions(gallery.collection, tagging, meant)[:limit]
    ]
    return Review(word=meant.word, counts=count_word(view, meant), photos=photos)


@router.get("/status")
def status(gallery: Served) -> Status:
    """The size of the collection, whether it has changed, and whether corrections are being learnt."""
    store, teacher = gallery.collection.store, gallery.teacher
    # Before the revision, which is then the final one if the learning has ended.
    is_learning, failure = teacher.learner.is_learning, teacher.learner.failure
    revision, runs = gallery.searcher.views.revision(), runs_revision(store)
    return Status(
        index=store.name,
        revision="".join([*revision, runs]),
        features=Features(
            faces=FACES in store.settings.extractor_options,
            closed=store.settings.closed,
            proposals=len(teacher.proposals(revision.words + runs)),
        ),
        photos=store.photos.count(LISTED),
        learning=is_learning,
        failure=failure,
    )
