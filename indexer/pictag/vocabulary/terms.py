"""Making sense of the terms of an owner's vocabulary: what each means, and which can be guessed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from dcmrm.tagging.word_kinds import is_given_name, spelled_kind, stated_kinds
from dcmrm.words import Keyword, Word, WordKind, word_key
from pictag.encoders.protocol import Encoder
from pictag.query.english import is_english
from pictag.vocabulary.everyday import Nearness, everyday_word, singulars, variants, with_wider
from pictag.vocabulary.labels import gist, plain_phrases, split_qualifier

# The likenesses below were read off 56 German, French and English labels and 19 ambiguous ones, under SigLIP 2.
# `Zilpzalp` has 0.19 with its nearest word, and `dwellings` 0.36.
_INTELLIGIBLE = 0.3
# `mouse (computer equipment)` has 0.74 with `computer mouse` and 0.52 with `mouse`.
_OTHER_SENSE, _SENSE_LEAD = 0.5, 0.1
_CATEGORY, _CATEGORY_LAG = 0.3, 0.12
_MAX_SYNONYMS = 3
# Model-labelled. What vocabularies are divided into.
_CATEGORIES = (
    *(
        "transportation",
        "built environment",
        "natural features",
        "objects",
        "activities",
        "subjects",
        "nature",
    ),
    *("concepts", "architecture", "equipment", "culture", "industry", "miscellaneous", "events", "places"),
)
_CATEGORY_HEADS = frozenset(
    """transport environment features things topics themes keywords categories types genres facilities structures
    infrastructure life phenomena products goods materials conditions society economy history geography locations
    recreation leisure agriculture technology science religion general other what who where when how
    workflow status""".split()  # noqa: SIM905
).union(_CATEGORIES)


def as_terms(words: Sequence[Word], encoder: Encoder) -> list[Word]:
    """The words of an owner's file, as the index keeps them. A plain English list is read as it is spelled."""
    words = [replace(word, is_term=True) for word in words]
    english = 2 * sum(_is_english(word.word) for word in words[:2_000]) >= len(words[:2_000])
    if english and all(word.word.islower() and not word.parents and "," not in word.word for word in words):
        return words
    reader = _TermReader(words, Nearness(encoder) if encoder.reads_text else None, english)
    return reader.with_kinds([reader.understood(word) for word in words])


class _TermReader:
    def __init__(self, words: Sequence[Word], nearness: Nearness | None, english: bool) -> None:
        self._words, self._nearness, self._english = {word.word: word for word in words}, nearness, english
        self._children: dict[str, list[str]] = defaultdict(list)
        for word in words:
            for parent in word.parents:
                self._children[parent].append(word.word)
        if nearness:
            # In one go, so that the wait has one progress bar.
            read = [word for word in words if not (word.is_heading or word.hint)]
            unknown = [
                word for word in read if not (english and all(map(everyday_word, plain_phrases(word.word))))
            ]
            nearness.prepare(
                [own for word in unknown for own in (*plain_phrases(word.word), gist(word.note)) if own]
            )

    def understood(self, word: Word) -> Word:
        if word.is_heading or word.hint:
            return word
        phrases = [word_key(word.word)] if everyday_word(word.word) else plain_phrases(word.word)
        senses = [self._sense(word, phrase) for phrase in phrases]
        if all(isinstance(own, Word) for own in senses):
            # `People` and `Swimmers` say something that `person` and `swimming` do not.
            others = (
                own for own in phrases if (known := everyday_word(own)) in senses and _is_other(own, known)
            )
            return _meaning(word, [*senses, *others])
        if self._is_category(word, phrases):
            return replace(word, is_category=True)
        return _meaning(word, self._described(word, senses))

    def with_kinds(self, words: list[Word]) -> list[Word]:
        """A heading over nothing but names and marks is no more guessed than they are."""
        kinds = {word.word: self._kind(word) for word in words}
        for word in words:
            below = [kinds[own] for own in self._children.get(word.word, ())]
            if word.is_heading or word.is_category:
                kinds[word.word] = below[0] if below and all(below) else None
        return [
            replace(word, kind=kind, is_name=True, means=(), readings=())
            if kind
            else replace(word, kind=None)
            for word in words
            for kind in [kinds[word.word]]
        ]

    def _sense(self, word: Word, phrase: str) -> Word | str:
        """The everyday word that an English phrase means here, or else the text to read for it."""
        if not self._english:
            return phrase
        known, qualifier = everyday_word(phrase), split_qualifier(word.word)[1]
        above = [*filter(None, [qualifier]), *reversed(levels_above(word, self._words))]
        group = next(filter(None, (everyday_word(own, with_kinds=True) for own in above)), None)
        context = qualifier or gist(word.note) or next(iter(above), None)
        if not context or (known and group in with_wider(known)):
            return known or phrase
        contextual = f"{phrase} ({word_key(context)})"
        others = variants(phrase) if " " not in phrase else []
        if within := [
            own for own in others if group in with_wider(own) and (not known or _clash(known, group))
        ]:
            others = within
        if self._nearness and others:
            *likeness, own = self._nearness.likeness(contextual, [*others, known or Word(phrase)])
            if max(likeness) >= max(_OTHER_SENSE, own + _SENSE_LEAD):
                return others[likeness.index(max(likeness))]
        like = known or (self._nearness.nearest(phrase)[0] if self._nearness and " " not in phrase else None)
        return contextual if qualifier or (like and _clash(like, group)) else known or phrase

    def _described(self, word: Word, senses: list[Word | str]) -> list[Word | str]:
        """For a label that is no everyday word: with its everyday synonyms, its translation or its scope note."""
        forms = [
            text for _, language, text in word.literals if language.startswith("en") and text in word.forms
        ]
        forms = forms if word.literals and (forms or not self._english) else [*word.forms] * self._english
        listed = (everyday_word(phrase) for form in forms for phrase in plain_phrases(form))
        more: list[Word | str] = list(islice(dict.fromkeys(filter(None, listed)), _MAX_SYNONYMS))
        if not (nearness := self._nearness):
            return [*senses, *more]

        def is_clear(text: Word | str) -> bool:
            return isinstance(text, Word) or "(" in text or nearness.nearest(text)[1] >= _INTELLIGIBLE

        if not (more or self._english):
            more += filter(None, (nearness.translation(own) for own in senses if isinstance(own, str)))
        if not more and (note := gist(word.note)) and is_clear(note):
            more.append(note)
        # A code such as `Class 7` spells nothing of what it stands for.
        clear = [own for own in senses if is_clear(own) and not re.search(r"\d", str(own))]
        if not (clear or more):
            more += filter(is_clear, (plain_phrases(form)[0] for form in word.forms[:_MAX_SYNONYMS]))
        return [*clear, *more] if more else senses

    def _is_category(self, word: Word, phrases: list[str]) -> bool:
        if word.word not in self._children:
            return False
        if any(phrase in _CATEGORY_HEADS or phrase.split()[-1] in _CATEGORY_HEADS for phrase in phrases):
            return True
        if not self._nearness or broader_terms(word, self._words):
            return False
        likeness = max(self._nearness.likeness(phrases[0], [Word(own) for own in _CATEGORIES]))
        return likeness >= max(_CATEGORY, self._nearness.nearest(phrases[0])[1] - _CATEGORY_LAG)

    def _kind(self, word: Word) -> WordKind | None:
        """Under `People` or `Places` a term is a name, unless it is an everyday word or a plural: `Swimmers`."""
        path, name = [word.word], word.word
        while (parents := self._words[path[-1]].parents) and parents[0] in self._words:
            path.append(parents[0])
        stated = stated_kinds(Keyword(name, "file", tuple(path[:0:-1])))[-1]
        if not (kind := word.kind or stated) or word.hint:
            return word.kind
        if kind == "person" and (word.kind or is_given_name(name)):
            return kind
        if kind == "place" and spelled_kind(name) == "place":
            kin = map(spelled_kind, (*word.parents, *self._children.get(name, ())))
            if stated == "place" or "place" in kin:
                return kind
        return None if word.means or _is_plural(name) or (name.islower() and not word.kind) else kind


def _meaning(word: Word, senses: Sequence[Word | str]) -> Word:
    means = tuple(dict.fromkeys(own.word for own in senses if isinstance(own, Word)))
    readings = tuple(dict.fromkeys(own.hint or own.word if isinstance(own, Word) else own for own in senses))
    return replace(word, means=means, readings=() if readings == (word.word,) else readings)


def _is_other(phrase: str, word: Word | None) -> bool:
    """Whether it is one of a word's listed synonyms, and not merely its plural."""
    spellings = {phrase, *singulars(phrase)}
    return word is not None and word.word not in spellings and not spellings.isdisjoint(word.forms)


def _clash(word: Word, group: Word | None) -> bool:
    """Whether a word belongs to another family than the group that it stands under, as a beetle under cars."""
    if not (group and word.parents) or group.word == "person":
        return False
    return {*with_wider(word)}.isdisjoint(with_wider(group))


def _is_english(label: str) -> bool:
    return all(
        everyday_word(own) or is_english(" ".join(re.findall(r"\w+", own))) for own in plain_phrases(label)
    )


def _is_plural(label: str) -> bool:
    """`Miners` and `Coal miners` are, but neither `James` nor `Bill Waters`."""
    phrase, rest = plain_phrases(label)[0], split_qualifier(label)[0][1:]
    return rest.islower() and is_english(phrase) and any(map(is_english, singulars(phrase)))


def broader_terms(word: Word, lexicon: dict[str, Word]) -> tuple[str, ...]:
    """Its parents, with what is above a heading in that heading's place."""
    found, pending, seen = [], list(word.parents), {word.word}
    for name in pending:
        if name not in seen:
            seen.add(name)
            if name in lexicon and lexicon[name].is_heading:
                pending += lexicon[name].parents
            else:
                found.append(name)
    return tuple(found)


def levels_above(word: Word, lexicon: dict[str, Word]) -> tuple[str, ...]:
    """The way down to a term by its first parents, without the headings."""
    levels = [word.word]
    while parents := [own for own in word.parents if own in lexicon and own not in levels]:
        word = lexicon[parents[0]]
        levels.append(word.word)
    return tuple(own for own in levels[:0:-1] if not lexicon[own].is_heading)
