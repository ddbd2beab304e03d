"""Stored photos as the records of `dcmrm.tagging`, and its annotations back on the photos."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from dcmrm.engine.models import ModelHead, Verdicts
from dcmrm.model.evidence import Vocabulary, make_vocabulary
from dcmrm.tagging.service import Reader, Record, Tagger
from dcmrm.words import Word
from pictag.collection import Collection
from pictag.encoders.protocol import Encoder
from pictag.face import FACES
from pictag.photo import StoredPhoto


def vocabulary_of(words: Sequence[Word], encoder: Encoder) -> Vocabulary:
    """The words that spread, with their vectors, which are encoded once a machine."""
    words = [word for word in words if word.kind is None]
    return make_vocabulary(words, encoder.profile, encoder.encode_texts if encoder.reads_text else None)


def reader_of(collection: Collection) -> Reader:
    encoder = collection.encoder
    return Reader(
        collection.store.analyzer, encoder.profile, encoder.encode_texts if encoder.reads_text else None
    )


def records_of(photos: Iterable[StoredPhoto]) -> list[Record]:
    def texts(photo: StoredPhoto, name: str) -> list[str]:
        return list(filter(None, dict.fromkeys(getattr(file, name) for file in photo.current_files)))

    return [
        Record(
            photo.id,
            photo.vector,
            photo.keywords() + photo.named_regions(),
            [rejection.word for rejection in photo.rejections],
            texts(photo, "title") + texts(photo, "caption"),
            texts(photo, "names")
            + list(dict.fromkeys(text for own in texts(photo, "context") for text in own)),
            min(texts(photo, "taken"), default="")[:10]
            or os.path.dirname(min(texts(photo, "path"), default="")),
            regions=photo.packed_regions,
            printed=" ".join(photo.extracted("printed")),
            has_faces=FACES in photo.extractions and bool(photo.extractions[FACES].parts),
        )
        for photo in photos
    ]


@dataclass(frozen=True, kw_only=True)
class Tagging(Tagger):
    """The tagger of one index."""

    recipe: str
    head: ModelHead | None = None
    """None for a model that is not stored."""
    verdicts: Verdicts = field(default_factory=dict)
    """The corrections that it has learnt."""

    def apply(self, photos: Sequence[StoredPhoto]) -> list[StoredPhoto]:
        """The photos with their whole annotation. One that still has another encoder's vector stays as it is."""
        records = records_of(photo for photo in photos if photo.recipe == self.recipe)
        annotations = dict(zip((record.id for record in records), self.annotate(records), strict=True))
        return [replace(photo, annotation=annotations.get(photo.id, photo.annotation)) for photo in photos]
