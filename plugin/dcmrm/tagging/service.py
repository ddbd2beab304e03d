"""Between photos, whose words are spelled out, and the model, which knows words by their rows.

The model is told only of the words that spread. So no caption, relation or parent can make it guess another.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.engine.analysis import Analyzer
from dcmrm.engine.finder import WordFinder
from dcmrm.model.evidence import (
    CROWDED,
    Photo,
    Statistics,
    Vocabulary,
    batches,
    make_vocabulary,
    stack,
)
from dcmrm.model.learning import BACKGROUND_SIZE, learn, relearn, statistics_of
from dcmrm.model.screening import Vectors, affected
from dcmrm.model.selection import likely
from dcmrm.model.subjects import MAX_EXEMPLARS
from dcmrm.model.tagger import Model
from dcmrm.model.text_space import EncodeTexts
from dcmrm.model.zero_shot import ZeroShot
from dcmrm.profile import Profile
from dcmrm.regions import NO_REGIONS, Regions
from dcmrm.tagging.word_kinds import is_country, is_credit, stated_kinds
from dcmrm.words import MATCH_FROM, Annotation, Keyword, Word, reach, word_key

# Bounds the memory of learning. Photos with a correction are taken beyond it.
MAX_EXAMPLES = 50_000
# Later examples are seldom kept by the model, and keep their regions only if they are among a word's first.
_WITH_REGIONS = 5_000
_LEAST_SCORE = 1e-4
# Print with more of the lexicon's words is a page or a menu, which names things that are not in view. No sign or
# label of the COCO training photos has more.
_SIGN_WORDS = 3


@dataclass(frozen=True, eq=False)
class Record:
    """One photo, with what people have written of it. Ids have to be as good as random."""

    id: str
    vector: Floats
    keywords: Sequence[Keyword] = ()
    rejections: Sequence[str] = ()
    has_faces: bool = field(default=False, kw_only=True)
    captions: Sequence[str] = ()
    """Titles and captions, which teach."""
    texts: Sequence[str] = ()
    """Other text, such as the words of its file's name."""
    occasion: str = ""
    """Its day, or else its folder. Photos of one occasion look alike whatever their keywords mean."""
    regions: Regions = NO_REGIONS
    printed: str = ""
    """The text that was read in the picture."""


class Reader(NamedTuple):
    """What reads the words and the vectors of one index."""

    analyzer: Analyzer
    profile: Profile
    encode_texts: EncodeTexts | None
    """None for an encoder that reads no text."""


class Reading(NamedTuple):
    """A record in the terms of a lexicon."""

    photo: Photo
    annotation: Annotation
    """Its tags are those of the record's keywords that the model is not told of."""


@dataclass(frozen=True)
class Evidence:
    """All that a model is learnt from."""

    vocabulary: Vocabulary
    examples: list[Photo]
    background: list[Photo]
    statistics: Statistics


class Annotator:
    """Reads records in the terms of one lexicon."""

    def __init__(self, lexicon: Iterable[Word], reader: Reader) -> None:
        self.reader = reader
        self.lexicon = {word.word: word for word in lexicon if not word.removed}
        self.words = [word for word in self.lexicon.values() if word.kind is None]
        """Those that spread, in the model's order."""
        self.rows = {word.word: row for row, word in enumerate(self.words)}
        self._spellings = list(self.lexicon)
        self._finder = WordFinder(reader.analyzer, list(self.lexicon.values()))
        # `TIGER` is the owner's `Tiger` before it is the lexicon's `tiger`.
        by_origin = sorted(self.lexicon.values(), key=lambda word: word.origin == "keyword")
        self._by_key = {word_key(word.word): word.word for word in by_origin}
        self._parents = {
            name: [own for own in word.parents if own in self.lexicon] for name, word in self.lexicon.items()
        }
        self._guessed_parents = {
            name: [own for own in self._parents[name] if own in self.rows] for name in self.rows
        }
        self._withheld_parents = {name: own for name, own in self._parents.items() if name not in self.rows}
        self._children: dict[str, list[str]] = defaultdict(list)
        for name, parents in self._parents.items():
            for parent in parents:
                self._children[parent].append(name)

    def vocabulary(self) -> Vocabulary:
        """The words that spread, with their vectors."""
        return make_vocabulary(self.words, self.reader.profile, self.reader.encode_texts)

    def meanings(self, typed: str) -> tuple[str, ...]:
        """The words that somebody means who types this, in any case or form."""
        if typed in self.lexicon:
            return (typed,)
        alike = self._by_key.get(word_key(typed))
        if alike and not typed.islower():
            return (alike,)
        return tuple(self._spellings[row] for row in self._finder.match([typed])[0]) or (
            (alike,) if alike else ()
        )

    def read(self, records: Sequence[Record]) -> list[Reading]:
        texts = list({text: None for own in records for text in (*own.captions, *own.texts, own.printed)})
        found = {
            text: [self._spellings[row] for row in rows]
            for text, rows in zip(texts, self._finder.find(texts), strict=True)
        }
        typed = {
            level
            for own in records
            for keyword in own.keywords
            for level in (*keyword.ancestors, keyword.word)
        }
        typed.update(word for own in records for word in own.rejections)
        # One request for the whole batch, whose answers the analyzer keeps.
        self.reader.analyzer.tokens([own for own in typed if own not in self.lexicon])
        meant = {own: self.meanings(own) for own in typed}
        return [self._read(record, meant, found) for record in records]

    def evidence(self, records: Sequence[Record]) -> list[Photo]:
        """The records as the model sees them."""
        return [reading.photo for reading in self.read(records)]

    def describe(self, records: Sequence[Record], zero_shot: ZeroShot) -> list[Reading]:
        """`read`, with the words that fit each picture best."""
        readings = self.read(records)
        photos = batches([own.photo for own in readings], len(self.words))
        seen = (rows for batch in photos for rows in zero_shot.seen_words(stack(batch)))
        return [
            Reading(photo, replace(annotation, seen=tuple(sorted(self.words[row].word for row in rows))))
            for (photo, annotation), rows in zip(readings, seen, strict=True)
        ]

    def gather(
        self, pages: Iterable[Sequence[Record]], counts: Callable[[], Statistics] | None = None
    ) -> Evidence:
        """Reads a whole collection, in the order of its ids, and keeps a bounded part of it.

        `counts` asks the engine once the pages are read. Without it their words are counted here.
        """
        vocabulary, examples, background = self.vocabulary(), list[Photo](), list[Photo]()
        everything, uses = list[Photo](), Counter[int]()
        for photos in map(self.evidence, pages):
            everything += () if counts else (replace(photo, regions=NO_REGIONS) for photo in photos)
            background += photos[: BACKGROUND_SIZE - len(background)]
            for photo in photos:
                if photo.is_corrected or (
                    (photo.keywords or photo.captioned) and len(examples) < MAX_EXAMPLES
                ):
                    uses.update(photo.keywords)
                    is_early = any(uses[row] <= MAX_EXEMPLARS for row in photo.keywords)
                    is_kept = len(examples) < _WITH_REGIONS or is_early or photo.is_corrected
                    examples.append(photo if is_kept else replace(photo, regions=NO_REGIONS))
        return Evidence(
            vocabulary, examples, background, counts() if counts else statistics_of(vocabulary, everything)
        )

    def with_tags(self, annotation: Annotation, guessed: dict[str, float]) -> Annotation:
        """With these tags after its own, and the words above them. A guess implies only words that spread."""
        tags = dict(annotation.tags) | {
            word: score for word, score in guessed.items() if (word, 1) not in annotation.tags
        }
        parents: dict[str, float] = {}
        rejected = set(annotation.rejected_words)
        for word, score in tags.items():
            if word not in parents:
                for parent in reach([word], self._parents if score == 1 else self._guessed_parents):
                    parents.setdefault(parent, score)
        above = tuple(own for own in parents.items() if own[0] not in tags and own[0] not in rejected)
        return replace(annotation, tags=tuple(tags.items()), parents=above)

    def _read(
        self, record: Record, meant: dict[str, tuple[str, ...]], found: dict[str, list[str]]
    ) -> Reading:
        refused = {word for own in record.rejections for word in meant[own]}
        keywords, sure, doubtful = set[str](), set[str](), set[str]()
        for keyword in record.keywords:
            kind = stated_kinds(keyword)[-1]
            for word in {*meant[keyword.word][:1]} - refused:
                keywords.add(word)
                # `turkey` may be the country, so like a caption's word it teaches only where the picture agrees.
                if (
                    word not in self.rows
                    or self.lexicon[word].origin != "lexicon"
                    or not (kind or is_country(word))
                ):
                    sure.add(word)
                elif kind in (None, "place"):
                    doubtful.add(word)
        # What is no dog is no beagle either, unless the owner says so.
        rejected = set(reach(refused, self._children)) - keywords
        captioned = {word for text in record.captions for word in found[text]} - rejected
        text = Counter(word for own in (*record.captions, *record.texts) for word in found[own])
        if len(printed := set(found[record.printed])) <= _SIGN_WORDS:
            text.update(printed)
        levels = {word for own in record.keywords for level in own.ancestors for word in meant[level][:1]}
        photo = Photo(
            record.id,
            record.vector,
            self._rows_of(set(reach(sure, self._withheld_parents)) - rejected),
            self._rows_of(rejected),
            self._rows_of(captioned | doubtful),
            {self.rows[word]: count for word, count in text.items() if word in self.rows},
            bool(record.rejections) or any(keyword.origin == "user" for keyword in record.keywords),
            record.regions,
        )
        listed = {word for own in record.keywords if own.origin != "region" for word in meant[own.word][:1]}
        shown = {word for own in record.keywords if not is_credit(own) for word in meant[own.word][:1]}
        annotation = Annotation(
            people=self._people(keywords & shown),
            absent=self._people(rejected),
            tags=tuple(
                (word, 1.0)
                for word in sorted(keywords & listed)
                if (word not in self.rows or word not in sure) and not self.lexicon[word].is_heading
            ),
            keyword_words=tuple(sorted({*reach(keywords, self._parents), *levels} - rejected)),
            rejected_words=tuple(sorted(rejected)),
            mentioned=tuple(sorted(text)),
            # A crowded photo says little of any pair of its words, and has very many pairs.
            said=tuple(sorted(said)) if len(said := keywords | captioned) <= CROWDED else (),
        )
        return Reading(photo, annotation)

    def _people(self, words: Iterable[str]) -> tuple[str, ...]:
        """A word with others below it, such as `Family`, is nobody's name."""
        return tuple(
            sorted(own for own in words if self.lexicon[own].kind == "person" and own not in self._children)
        )

    def _rows_of(self, words: Iterable[str]) -> tuple[int, ...]:
        return tuple(sorted(self.rows[word] for word in words if word in self.rows))


@dataclass(frozen=True)
class Tagger:
    """A learnt model with the lexicon that it was learnt for. `top` gives every photo exactly that many tags."""

    annotator: Annotator
    model: Model
    top: int | None = None

    @classmethod
    def learn(cls, annotator: Annotator, evidence: Evidence, top: int | None = None) -> "Tagger":
        return cls(
            annotator,
            learn(evidence.vocabulary, evidence.examples, evidence.background, evidence.statistics),
            top,
        )

    def relearn(
        self,
        annotator: Annotator,
        records: Sequence[Record],
        background: Sequence[Record],
        gone: Collection[str] = (),
        collection: Vectors | None = None,
    ) -> tuple["Tagger", list[str], list[str]]:
        """Learns what these records say now, under a lexicon that may have changed with them.

        Only the words that they touch are calibrated again. Also returns those, and the ids of the photos of
        `collection` whose tags may have to change.
        """
        moved = np.array([annotator.rows.get(word.word, -1) for word in self.annotator.words], np.int64)
        altered = [
            row for row, word in enumerate(annotator.words) if self.annotator.lexicon.get(word.word) != word
        ]
        photos = annotator.evidence(records)
        model, touched = relearn(
            self.model, annotator.vocabulary(), moved, altered, photos, annotator.evidence(background), gone
        )
        tagger = Tagger(annotator, model, self.top)
        words = [annotator.words[row].word for row in np.flatnonzero(touched)]
        if collection is None:
            return tagger, words, []
        # A fixed number of tags is filled up with improbable words.
        floor = 0 if self.top else MATCH_FROM
        corrected = [photo for photo in photos if photo.is_corrected] or photos
        same_words = annotator.words == self.annotator.words
        ids = affected(self.model, model, moved, touched, floor, corrected, collection, same_words=same_words)
        return tagger, words, ids

    def annotate(self, records: Sequence[Record]) -> list[Annotation]:
        """Each record's tags, and the words by which it is found."""
        if not self.annotator.words:
            return [self.annotator.with_tags(own.annotation, {}) for own in self.annotator.read(records)]
        readings = self.annotator.describe(records, self.model.scorer.zero_shot)
        parts = (
            self.model.probabilities(batch)
            for batch in batches([own.photo for own in readings], len(self.annotator.words))
        )
        return list(map(self._tagged, readings, chain.from_iterable(parts)))

    def _tagged(self, reading: Reading, probabilities: Floats) -> Annotation:
        def scored(rows: Iterable[int]) -> dict[str, float]:
            """A score is above zero, as ranking needs."""
            return {
                self.annotator.words[row].word: max(round(float(probabilities[row]), 4), _LEAST_SCORE)
                for row in rows
            }

        own = replace(reading.annotation, tags=()) if self.top else reading.annotation
        annotation = self.annotator.with_tags(own, scored(self.model.choose(probabilities, self.top)))
        tags, found = (
            dict(annotation.tags),
            scored(likely(probabilities)),
        )
        return replace(annotation, likely=tuple(own for own in found.items() if own[0] not in tags))
