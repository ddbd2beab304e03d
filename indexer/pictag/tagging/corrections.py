"""The owner's corrections."""

import os
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from dcmrm.engine.finder import WordFinder
from dcmrm.words import Keyword, Word, check_word, word_key
from pictag.collection import Collection
from pictag.face import FACES
from pictag.media.shots import joined
from pictag.photo import AnyPath, StoredPhoto
from pictag.store.lookup import locate_content
from pictag.store.store import Store
from pictag.store.teaching import Teaching
from pictag.tagging.annotator import Tagging
from pictag.tagging.reasons import why_withheld
from pictag.tagging.retag import learn_corrections, stored_tagging
from pictag.vocabulary.closed import ClosedVocabulary, is_usable

Verdict = Literal["confirm", "reject", "forget"]
Keywords = tuple[Keyword, ...]


def confirm(
    collection: Collection, paths: AnyPath | Sequence[AnyPath], word: str, *, learn: bool | None = None
) -> None:
    """Give photos a keyword, and lift a rejection of it. A new word joins the lexicon, unless that is closed.

    Similar photos follow, unless `learn` is False: then they wait for the next correction or `index`.
    """
    _correct_paths(collection, paths, word, "confirm", learn)


def reject(
    collection: Collection, paths: AnyPath | Sequence[AnyPath], word: str, *, learn: bool | None = None
) -> None:
    """Never tag these photos with the word, or find them by it. It also counts against similar photos."""
    _correct_paths(collection, paths, word, "reject", learn)


def forget(
    collection: Collection, paths: AnyPath | Sequence[AnyPath], word: str, *, learn: bool | None = None
) -> None:
    """Take back a confirmation, a rejection or a labels file's keyword. Keywords from the photo's files stay."""
    _correct_paths(collection, paths, word, "forget", learn)


def accept(
    collection: Collection, paths: AnyPath | Sequence[AnyPath], *, learn: bool | None = None
) -> dict[str, tuple[str, ...]]:
    """Confirm all the tags that photos have now. Returns the words that became keywords, by path."""
    store = collection.writable_store()
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    located = [locate_content(store, path, collection.progress) for path in given]
    acceptance = Acceptance(store)
    acceptance.make(
        [photo.id for photo, _ in located], stored_tagging(collection) if learn is False else None
    )
    if learn is not False:
        learn_corrections(collection)
    return {file.path: acceptance.words.get(photo.id, ()) for photo, file in located}


class _Said(NamedTuple):
    """What a correction can change of a photo."""

    keywords: Keywords
    rejections: Keywords
    judged_tags: tuple[str, ...]
    is_passed: bool

    @classmethod
    def of(cls, photo: StoredPhoto) -> "_Said":
        return cls(photo.added_keywords, photo.rejections, photo.judged_tags, photo.is_passed)


class Correction:
    """What the owner says of one word, in any of its forms, and what the photos held before."""

    def __init__(self, store: Store, typed: str) -> None:
        self.word = check_word(typed)
        self._store = store
        words = Teaching(store).words_like(self.word)
        if store.settings.closed:
            words = list(filter(is_usable, words))
        self._finder = WordFinder(store.analyzer, words)
        self._rows = self._finder.match([self.word])[0]
        meant = words[self._rows[0]].word if len(self._rows) == 1 else self.word
        if len(self._rows) == 1 and (store.settings.closed or _is_synonym(self.word, words[self._rows[0]])):
            self.word = meant
        # A rejection of `dogs` is stored as the lexicon's `dog`.
        self._meant = self.word if word_key(meant) == word_key(self.word) else meant
        self._words = {words[row].word for row in self._rows}
        self._earlier: dict[str, _Said] = {}
        self._later: dict[tuple[str, Verdict], _Said] = {}
        self._asked: list[str] = []

    @property
    def has_changed(self) -> bool:
        """Whether any photo did not say so already."""
        return any(later != self._earlier[own] for (own, _), later in self._later.items())

    def make(self, ids: Sequence[str], verdict: Verdict, tagging: Tagging | None) -> dict[str, StoredPhoto]:
        """Store it on the photos' whole shots, and return those of the photos that exist. `tagging` tags them again."""
        if self._store.settings.closed and not self._rows:
            self._check_outsider(ids, verdict)
        saved = _change(self._store, ids, lambda photo: self.corrected(photo, verdict), tagging)
        self._asked += ids
        return {own: saved[own] for own in ids if own in saved}

    def undo(self, store: Store, tagging: Tagging | None) -> dict[str, StoredPhoto]:
        """Put the word back as it was. `forget` would not do: this may have replaced the opposite verdict."""
        saved = _change(store, list(self._earlier), self.restored, tagging)
        return {own: saved[own] for own in self._asked if own in saved}

    def is_about(self, keyword: Keyword) -> bool:
        if word_key(keyword.word) == word_key(self.word):
            return True
        return bool(self._rows) and self._finder.match([keyword.word])[0] == self._rows

    def corrected(self, photo: StoredPhoto, verdict: Verdict) -> StoredPhoto:
        """A verdict takes the place of the owner's earlier one on the same word."""
        # A write whose answer was lost is sent again, and then conflicts with itself.
        if self._later.get((photo.id, verdict)) == _Said.of(photo):
            return photo
        self._earlier[photo.id] = _Said.of(photo)
        keywords = [old for old in photo.added_keywords if not self._is_confirmation(old)]
        rejections = [old for old in photo.rejections if not self.is_about(old)]
        if verdict == "forget" and len(rejections) == len(photo.rejections):
            # A keyword that a rejection was hiding comes back first, and goes with a second `forget`.
            keywords = [old for old in keywords if not self.is_about(old)]
        elif verdict == "confirm":
            keywords.append(Keyword(self.word, "user"))
        elif verdict == "reject":
            # A rejection hides the keywords that are spelled like it, so each form on the photo gets one.
            forms = filter(
                self.is_about, replace(photo, added_keywords=tuple(keywords), rejections=()).keywords()
            )
            spellings = {word_key(own.word): own.word for own in forms} | {word_key(self._meant): self._meant}
            rejections += [Keyword(spelling, "user") for spelling in spellings.values()]
        is_repeat = {*keywords} == {*photo.added_keywords} and {*rejections} == {*photo.rejections}
        if not is_repeat:
            judged = {*photo.judged_tags} | (self._words & _guesses(photo))
            photo = replace(
                photo,
                added_keywords=tuple(keywords),
                rejections=tuple(rejections),
                judged_tags=tuple(sorted(judged - self._words if verdict == "forget" else judged)),
            )
        self._later[photo.id, verdict] = _Said.of(photo)
        return photo

    def restored(self, photo: StoredPhoto) -> StoredPhoto:
        """What was said of other words since then stays."""
        keywords, rejections, judged, _ = self._earlier.get(photo.id, _Said.of(photo))
        return replace(
            photo,
            added_keywords=_put_back(photo.added_keywords, keywords, self.is_about),
            rejections=_put_back(photo.rejections, rejections, self.is_about),
            judged_tags=tuple(sorted(({*photo.judged_tags} - self._words) | ({*judged} & self._words))),
        )

    def _is_confirmation(self, keyword: Keyword) -> bool:
        return keyword.origin == "user" and self.is_about(keyword)

    def _check_outsider(self, ids: Sequence[str], verdict: Verdict) -> None:
        """A word outside a closed vocabulary can only be taken off a photo that has it."""
        photos = [] if verdict == "confirm" else [own.photo for own in self._store.photos.get(ids).values()]
        if not any(self.is_about(own) for photo in photos for own in (*photo.keywords(), *photo.rejections)):
            raise ClosedVocabulary(self._store).refusal(self.word)


class Acceptance:
    """The owner's word that a photo's tags are right. With `only`, just those that were shown are accepted."""

    def __init__(self, store: Store, only: Container[str] | None = None) -> None:
        self._store, self._only = store, only
        self.words: dict[str, tuple[str, ...]] = {}
        """What became a keyword, by the photo's id."""
        self._passed: set[str] = set()

    @property
    def has_changed(self) -> bool:
        """Whether any photo had not been accepted so already."""
        return bool(self._passed) or any(self.words.values())

    def make(self, ids: Sequence[str], tagging: Tagging | None) -> dict[str, StoredPhoto]:
        """As `Correction.make`."""
        found = [own.photo for own in self._store.photos.get(ids).values()]
        for photo in found:
            guesses = (word for word, score in photo.annotation.tags if score < 1)
            self.words[photo.id] = tuple(own for own in guesses if self._only is None or own in self._only)
            # With no word of the owner's, nothing else would show that it has been looked at.
            if not (photo.annotation.tags or photo.is_corrected or photo.is_passed):
                self._passed.add(photo.id)
        # The other files of a shot get the words of the one that was looked at.
        shared = {own: self.words[photo.id] for photo in found if photo.shot for own in photo.shot.ids}
        words = shared | self.words

        def accepted(photo: StoredPhoto) -> StoredPhoto:
            rejected = {word_key(own.word) for own in photo.rejections}
            new = [own for own in words.get(photo.id, ()) if word_key(own) not in rejected]
            keywords = (Keyword(own, "user") for own in new)
            return replace(
                photo,
                added_keywords=tuple(dict.fromkeys([*photo.added_keywords, *keywords])),
                judged_tags=tuple(sorted({*photo.judged_tags} | ({*new} & _guesses(photo)))),
                is_passed=photo.is_passed or photo.id in self._passed,
            )

        saved = _change(self._store, ids, accepted, tagging)
        return {own: saved[own] for own in ids if own in saved}

    def undo(self, store: Store, tagging: Tagging | None) -> dict[str, StoredPhoto]:
        def restored(photo: StoredPhoto) -> StoredPhoto:
            ids = photo.shot.ids if photo.shot else (photo.id,)
            gone = {Keyword(word, "user") for own in ids for word in self.words.get(own, ())}
            return replace(
                photo,
                added_keywords=tuple(own for own in photo.added_keywords if own not in gone),
                judged_tags=tuple(own for own in photo.judged_tags if Keyword(own, "user") not in gone),
                is_passed=photo.is_passed and photo.id not in self._passed,
            )

        saved = _change(store, list(self.words), restored, tagging)
        return {own: saved[own] for own in self.words if own in saved}


def _guesses(photo: StoredPhoto) -> set[str]:
    """Its tags and the words above them, but for those that people gave it."""
    annotation = photo.annotation
    return {word for word, _ in annotation.tags + annotation.parents} - {*annotation.keyword_words}


def _is_synonym(typed: str, word: Word) -> bool:
    """Whether the owner has declared it. With another capital letter it may be a name: `Biscuit` is no cookie."""
    is_declared = typed in word.forms or (typed.islower() and word_key(typed) in map(word_key, word.forms))
    return is_declared and (word.is_term or word.origin == "user")


def _change(
    store: Store, ids: Sequence[str], change: Callable[[StoredPhoto], StoredPhoto], tagging: Tagging | None
) -> dict[str, StoredPhoto]:
    def edit(photos: list[StoredPhoto]) -> Sequence[StoredPhoto]:
        changed = {photo.id: change(photo) for photo in photos}
        # The next `index` settles a shot of which another command has just changed a part.
        for shot in {photo.shot.ids for photo in photos if photo.shot}:
            if all(own in changed for own in shot):
                changed |= {own.id: own for own in joined([changed[own] for own in shot])}
        return tagging.apply([*changed.values()]) if tagging else [*changed.values()]

    found = store.photos.get(ids)
    others = {own for its in found.values() if its.photo.shot for own in its.photo.shot.ids} - found.keys()
    return store.photos.change((found | store.photos.get(sorted(others))).values(), edit)


def _put_back(current: Keywords, earlier: Keywords, is_undone: Callable[[Keyword], bool]) -> Keywords:
    result = [keyword for keyword in current if not is_undone(keyword)]
    for place, keyword in enumerate(earlier):
        if is_undone(keyword):
            result.insert(place, keyword)
    return tuple(result)


def _correct_paths(
    collection: Collection,
    paths: AnyPath | Sequence[AnyPath],
    word: str,
    verdict: Verdict,
    learn: bool | None,
) -> None:
    check_word(word)
    store, note = collection.writable_store(), collection.progress.note
    correction = Correction(store, word)
    pending = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    tagging = stored_tagging(collection) if learn is False else None
    # A run may give a path to an edited version of its photo between the lookup and the write.
    while pending:
        located = [locate_content(store, path, collection.progress) for path in pending]
        saved = correction.make([photo.id for photo, _ in located], verdict, tagging)
        held = {(photo.id, file.path) for photo in saved.values() for file in photo.current_files}
        pending = [
            path
            for path, (photo, file) in zip(pending, located, strict=True)
            if (photo.id, file.path) not in held
        ]
        if pending:
            Teaching(store).catch_up()
        if verdict == "forget" and any(
            correction.is_about(own) for photo in saved.values() for own in photo.keywords()
        ):
            note(f"{word!r} is also a keyword of a file, sidecar or labels file. `reject` hides it.")
    if learn is False:
        note("Saved. The next correction or `pictag index` applies it to similar photos.")
    elif (tagging := learn_corrections(collection)) and verdict == "confirm":
        for meant in tagging.annotator.meanings(correction.word)[:1]:
            entry = tagging.annotator.lexicon[meant]
            if entry.kind == "person" and FACES in store.settings.extractor_options:
                _note_faceless(collection, [photo.id for photo, _ in located], meant)
            elif reason := why_withheld(entry):
                note(reason)


def _note_faceless(collection: Collection, ids: Sequence[str], name: str) -> None:
    for photo in (own.photo for own in collection.store.photos.get(ids).values()):
        if photo.faces and all(face.name != name or face.state == "suggested" for face in photo.faces):
            collection.progress.note(
                f"It is not clear which face of {photo.current_files[0].path} is that of {name}. "
                "Say so with `pictag people name PHOTO NAME --face N`."
            )
