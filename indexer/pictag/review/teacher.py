"""Corrections that are saved at once, learnt within a second, and can be undone."""

import secrets
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from dcmrm.errors import DcmrmError
from dcmrm.words import check_word, word_key
from pictag.collection import Collection
from pictag.retrieval.searcher import Searcher
from pictag.review import lesson
from pictag.review.lesson import Question
from pictag.review.retagger import Retagger
from pictag.review.undo import Undo
from pictag.store.models import Models
from pictag.tagging.annotator import Tagging
from pictag.tagging.corrections import RETAG_AT_ONCE, Verdict, correct, word_meant
from pictag.tagging.retag import stored_tagging

MAX_UNDOS = 200
# The pause after which all photos are retagged, in a small and in a large collection. A large one's retag takes
# minutes, so it is not started between two rounds of a review.
QUIET_SECONDS = (2.0, 60.0)
_MAX_LESSONS = 8


@dataclass(frozen=True)
class Corrected:
    """`id` is for `Teacher.undo`."""

    id: str
    photos: int


@dataclass(frozen=True)
class _Lesson:
    """What was learnt of one word on top of the stored model with this digest."""

    digest: str | None
    tagging: Tagging
    word: str
    questions: list[Question]


class Teacher:
    """Lives as long as a server, and is safe to share between threads."""

    def __init__(
        self, collection: Collection, searcher: Searcher, quiet: tuple[float, float] = QUIET_SECONDS
    ) -> None:
        self._collection, self._searcher, self._quiet = collection, searcher, quiet
        self._writing, self._loading = threading.Lock(), threading.Lock()
        self._stored: Tagging | None = None
        self._undos: dict[str, Undo] = {}
        self._lessons: dict[str, Future[_Lesson | None]] = {}
        self._last: Future[_Lesson | None] | None = None
        self._learner = ThreadPoolExecutor(1)
        self._retagger = Retagger(collection, self.stored_tagging)

    @property
    def is_learning(self) -> bool:
        """Whether some correction has yet to reach every photo."""
        return bool(self._last and not self._last.done()) or self._retagger.is_busy

    @property
    def failure(self) -> str | None:
        """Why the last retag failed."""
        return self._retagger.failure

    def stored_tagging(self) -> Tagging | None:
        """The model of the last retag, by whichever command. It is loaded once."""
        head = Models(self._collection.store.state).head()
        with self._loading:
            if (self._stored and self._stored.digest) != (head and head.digest):
                self._collection.store.reload()
                self._stored = stored_tagging(self._collection)
            return self._stored

    def knowing(self, word: str) -> tuple[Tagging, int]:
        """A model that knows the word, even one that has only just been added, and the word's row in it."""
        word, tagging = check_word(word), self.stored_tagging()
        if tagging is None:
            raise DcmrmError("Nothing has been learnt from this index yet. Run `pictag retag`.")
        if word not in tagging.annotator.rows and (learnt := self._lesson(word)):
            tagging = learnt.tagging
        if not (rows := tagging.annotator.rows_meant(word)):
            raise unknown_word(word)
        return tagging, rows[0]

    def correct(self, ids: Sequence[str], word: str, verdict: Verdict) -> Corrected:
        """Returns when it is stored and searchable. Similar photos follow in the background."""
        word = check_word(word)
        with self._writing:
            store = self._collection.writable_store()
            photos = [found.photo for found in store.photos.get(ids).values()]
            undo = Undo.of(word, word_meant(store, word), photos)
            if not undo.earlier:
                raise unknown_photo()
            saved = correct(store, list(undo.earlier), word, undo.meant, verdict, self.stored_tagging())
            identifier = secrets.token_hex(8)
            self._undos[identifier] = undo
            _keep_newest(self._undos, MAX_UNDOS)
            self._learn_soon(undo)
        return Corrected(identifier, len(saved))

    def undo(self, identifier: str) -> Corrected:
        """Take back one of the last `MAX_UNDOS` corrections."""
        with self._writing:
            if (undo := self._undos.get(identifier)) is None:
                raise NotFound(
                    "This correction can no longer be undone. Change the word on the photo itself."
                )
            saved = undo.apply(self._collection.writable_store(), self.stored_tagging())
            del self._undos[identifier]
            self._learn_soon(undo)
        return Corrected(identifier, len(saved))

    def questions(self, word: str) -> tuple[str, list[Question]]:
        """The lexicon's word, and the photos that the model is least sure of after every correction so far."""
        tagging, row = self.knowing(word)
        word = tagging.annotator.words[row].word
        if (learnt := self._lesson(word)) and learnt.word == word:
            return word, learnt.questions
        pool = lesson.candidates(self._collection.store, self._searcher, word, [])
        return word, lesson.questions(tagging, row, pool)

    def close(self) -> None:
        """Stop learning. Every correction is stored already."""
        was_learning = self.is_learning
        self._learner.shutdown(cancel_futures=True)
        self._retagger.close()
        if was_learning:
            self._collection.progress.note("Run `pictag retag` to apply the last corrections to all photos.")

    def _lesson(self, word: str) -> _Lesson | None:
        """Waits for it. A retag since then has learnt more."""
        future = self._lessons.get(word_key(word))
        learnt = future.result() if future else None
        stored = self.stored_tagging()
        return learnt if learnt and stored and learnt.digest == stored.digest else None

    def _learn_soon(self, undo: Undo) -> None:
        # A retag under way would write the tags of a model that knows nothing of this correction.
        self._retagger.request(max(self._quiet))
        key = word_key(undo.word)
        future = self._lessons.get(key)
        if future is None or future.running() or future.done():
            self._lessons.pop(key, None)
            self._last = self._lessons[key] = self._learner.submit(self._learn, undo)
            _keep_newest(self._lessons, _MAX_LESSONS)

    def _learn(self, undo: Undo) -> _Lesson | None:
        store, is_large = self._collection.store, False
        try:
            is_large = store.photos.documents.count() > RETAG_AT_ONCE
            if (stored := self.stored_tagging()) is None:
                return None
            with self._writing:
                same = [own for own in self._undos.values() if word_key(own.word) == word_key(undo.word)]
            corrected = list(dict.fromkeys(photo for own in (*same[::-1], undo) for photo in own.earlier))
            tagging = lesson.learn_word(self._collection, stored, undo.word, corrected)
            if not (rows := tagging.annotator.rows_meant(undo.word)):
                return None
            word = tagging.annotator.words[rows[0]].word
            pool = lesson.candidates(store, self._searcher, word, corrected)
            return _Lesson(stored.digest, tagging, word, lesson.apply_word(store, tagging, rows[0], pool))
        except DcmrmError:
            # The retag makes up for it, or meets the same cause and reports it.
            return None
        finally:
            self._retagger.request(self._quiet[is_large])


def _keep_newest(entries: dict[str, Any], count: int) -> None:
    while len(entries) > count:
        del entries[next(iter(entries))]


class NotFound(DcmrmError):
    """There is no such photo, word or correction."""


def unknown_photo() -> NotFound:
    return NotFound("This photo is not in the index, or has been edited since. Search for it again.")


def unknown_word(word: str) -> NotFound:
    return NotFound(f"The word {word!r} is not in the lexicon. Add it to a photo, and it joins.")
