"""Trying new words on the collection's photos. Nothing is written."""

from collections import defaultdict
from collections.abc import Collection as Some
from collections.abc import Iterable, Sequence

from dcmrm.tagging.service import Annotator, Tagger
from dcmrm.words import Word
from pictag.collection import Collection
from pictag.photo import StoredPhoto
from pictag.store.teaching import Teaching
from pictag.tagging.annotator import reader_of, records_of

SAMPLES = 3


class Trial:
    """The first trial reads every photo. Later ones are of fewer words, and read only the photos that it found."""

    def __init__(self, collection: Collection, lexicon: Sequence[Word]) -> None:
        self._collection, self._lexicon = collection, lexicon
        self._photos: list[StoredPhoto] | None = None
        self.samples: dict[str, list[str]] = {}
        """For each word of the last trial, the paths of the photos that it fits best."""

    def shown(self, new: Sequence[Word], wanted: Some[str] = ()) -> set[str]:
        """Those of the new words that some photo would get. `wanted` are old words that need samples too."""
        annotator = Annotator([*self._lexicon, *new], reader_of(self._collection))
        tagger = Tagger.learn(annotator, annotator.gather([]))
        names = {word.word for word in new}
        best: dict[str, list[tuple[float, StoredPhoto]]] = defaultdict(list)
        for page in self._pages():
            for photo, own in zip(page, tagger.annotate(records_of(page)), strict=True):
                scores = dict(own.parents + own.tags)
                # A word in a caption is learnt from it, also by an encoder that reads no text.
                scores |= {} if annotator.reader.encode_texts else dict.fromkeys(own.said, 1.0)
                for word in scores:
                    if photo.present_files and (word in names or word in wanted):
                        best[word] = sorted([*best[word], (scores[word], photo)], key=lambda own: -own[0])[
                            :SAMPLES
                        ]
        self._photos = list({photo.id: photo for own in best.values() for _, photo in own}.values())
        self.samples = {word: [photo.present_files[0].path for _, photo in own] for word, own in best.items()}
        return names & best.keys()

    def _pages(self) -> Iterable[Sequence[StoredPhoto]]:
        store = self._collection.store
        pages = Teaching(store).pages() if self._photos is None else [self._photos]
        total = store.photos.count() if self._photos is None else len(self._photos)
        with self._collection.progress.task("Trying the new terms", total, "photos") as advance:
            for page in pages:
                yield page
                advance(len(page))
