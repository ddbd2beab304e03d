"""Between stored photos, whose words are spelled out, and the model, which knows words by their rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.engine.analysis import Analyzer
from dcmrm.engine.finder import WordFinder
from dcmrm.model.evidence import Photo, Vocabulary, make_vocabulary
from dcmrm.model.tagger import Model
from dcmrm.model.zero_shot import seen_words
from dcmrm.words import Word, word_key
from pictag.encoders.protocol import Encoder
from pictag.photo import StoredPhoto
from pictag.query.cut_off import likely_rows
from pictag.store.photo_source import photo_texts

_TEXT_FIELDS = ("title", "caption", "names", "context")


def vocabulary_of(words: Sequence[Word], encoder: Encoder) -> Vocabulary:
    """The words with their vectors, which are encoded once a machine."""
    return make_vocabulary(words, encoder.profile, encoder.encode_texts if encoder.reads_text else None)


class Annotator:
    """Reads photos in the terms of one lexicon."""

    def __init__(self, words: Sequence[Word], analyzer: Analyzer, encoder: Encoder) -> None:
        self.words = words
        self.recipe = encoder.recipe
        self.rows = {word.word: row for row, word in enumerate(words)}
        self.vocabulary = vocabulary_of(words, encoder)
        self._finder = WordFinder(analyzer, words)
        # `TIGER` is the owner's `Tiger` before it is the lexicon's `tiger`.
        by_origin = sorted(range(len(words)), key=lambda row: words[row].origin == "keyword")
        self._rows_by_key = {word_key(words[row].word): row for row in by_origin}
        self._parents = {
            row: [self.rows[name] for name in word.parents if name in self.rows]
            for row, word in enumerate(words)
        }
        self._children: dict[int, list[int]] = defaultdict(list)
        for row, parents in self._parents.items():
            for parent in parents:
                self._children[parent].append(row)

    def row_of(self, keyword: str) -> int | None:
        """The word that a keyword stands for."""
        return self.rows.get(keyword, self._rows_by_key.get(word_key(keyword)))

    def rows_meant(self, typed: str) -> tuple[int, ...]:
        """The words that somebody means who types this, in any form."""
        row = self.row_of(typed)
        return self._finder.match([typed])[0] if row is None else (row,)

    def evidence(self, photos: Sequence[StoredPhoto]) -> list[Photo]:
        """The photos as the model sees them."""
        texts = [photo_texts(photo) for photo in photos]
        distinct = list({text: None for own in texts for field in _TEXT_FIELDS for text in own[field]})
        found = dict(zip(distinct, self._finder.find(distinct), strict=True))
        evidence = []
        for photo, own in zip(photos, texts, strict=True):
            keywords = self._keyword_rows(keyword.word for keyword in photo.keywords())
            rejections = self._rejected_rows(photo) - keywords
            captioned = {row for text in own["title"] + own["caption"] for row in found[text]} - rejections
            text = Counter(row for field in _TEXT_FIELDS for text in own[field] for row in found[text])
            evidence.append(
                Photo(
                    photo.id,
                    photo.vector,
                    _ordered(keywords),
                    _ordered(rejections),
                    _ordered(captioned),
                    text,
                )
            )
        return evidence

    def describe(self, photos: Sequence[StoredPhoto], evidence: Sequence[Photo]) -> list[StoredPhoto]:
        """The photos with the words that the engine counts, and with their tags as they were."""
        seen = seen_words(self.vocabulary, np.stack([photo.vector for photo in evidence])) if evidence else []
        described = []
        for photo, own, best in zip(photos, evidence, seen, strict=True):
            levels = self._keyword_rows(level for keyword in photo.keywords() for level in keyword.ancestors)
            annotation = replace(
                photo.annotation,
                keyword_words=self._spelled(
                    _reach(own.keywords, self._parents).union(levels) - set(own.rejections)
                ),
                rejected_words=self._spelled(own.rejections),
                said=self._spelled({*own.keywords, *own.captioned}),
                mentioned=self._spelled(own.text),
                seen=self._spelled(best),
            )
            described.append(replace(photo, annotation=annotation))
        return described

    def with_tags(self, photo: StoredPhoto, tags: Sequence[tuple[int, float]]) -> StoredPhoto:
        """The photo with these tags, best first, and with the words above them."""
        own = {self.words[row].word: float(score) for row, score in tags}
        parents: dict[str, float] = {}
        for row, score in tags:
            for parent in self._spelled(_reach([row], self._parents)):
                if parent not in own and parent not in photo.annotation.rejected_words:
                    parents.setdefault(parent, float(score))
        annotation = replace(photo.annotation, tags=tuple(own.items()), parents=tuple(parents.items()))
        return replace(photo, annotation=annotation)

    def _keyword_rows(self, keywords: Iterable[str]) -> set[int]:
        return {row for row in map(self.row_of, keywords) if row is not None}

    def _rejected_rows(self, photo: StoredPhoto) -> set[int]:
        """What is no dog is no beagle either."""
        return _reach([row for own in photo.rejections for row in self.rows_meant(own.word)], self._children)

    def _spelled(self, rows: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.words[row].word for row in sorted(rows))


@dataclass(frozen=True)
class Tagging:
    """A learnt model with the lexicon that it was learnt for."""

    annotator: Annotator
    model: Model
    top: int | None
    digest: str | None = None
    """That of the stored model; None for one that is not stored."""

    def apply(self, photos: Sequence[StoredPhoto], *, are_described: bool = False) -> list[StoredPhoto]:
        """The photos with their whole annotation. One that still has another encoder's vector stays as it is."""
        usable = [photo for photo in photos if photo.recipe == self.annotator.recipe]
        evidence = self.annotator.evidence(usable)
        described = usable if are_described else self.annotator.describe(usable, evidence)
        probabilities = self.model.probabilities(evidence)
        tagged = {photo.id: photo for photo in map(self.tagged, described, probabilities)}
        return [tagged.get(photo.id, photo) for photo in photos]

    def tagged(self, photo: StoredPhoto, probabilities: Floats) -> StoredPhoto:
        """The photo with the tags that its probabilities (V,) give."""

        def scored(rows: Iterable[int]) -> list[tuple[int, float]]:
            return [(row, max(round(float(probabilities[row]), 4), 1e-4)) for row in rows]

        tags = self.model.choose(probabilities, self.top)
        photo = self.annotator.with_tags(photo, scored(tags))
        found = likely_rows(probabilities, self.model.selection, self.annotator.vocabulary.profile.search)
        others = scored(row for row in found if row not in tags)
        likely = tuple((self.annotator.words[row].word, score) for row, score in others)
        return replace(photo, annotation=replace(photo.annotation, likely=likely))


def _reach(rows: Iterable[int], links: Mapping[int, Sequence[int]]) -> set[int]:
    """The rows and all that their links lead to. Owners' hierarchies can form cycles."""
    reached = set(rows)
    frontier = list(reached)
    while frontier:
        for row in links.get(frontier.pop(), ()):
            if row not in reached:
                reached.add(row)
                frontier.append(row)
    return reached


def _ordered(rows: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted(rows))
