"""The default lexicon as a dictionary of everyday words, by their spelling and by their meaning."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from dcmrm.arrays import Floats
from dcmrm.model.evidence import word_vectors
from dcmrm.model.text_space import TextSpace, encode_words
from dcmrm.words import Word, word_key
from pictag.encoders.protocol import Encoder
from pictag.vocabulary.lexicon import default_lexicon

# `Hunde` is a little nearer to `puppy` than to `dog`, and `Bären` to `brown bear` than to `bear`.
_WIDER_MARGIN = 0.07
# From this likeness a word is a text's translation: `Vögel` has 0.56 with `bird`, and `Dreschmaschinen` 0.45 with
# `machine`. A word that one photo in a hundred shows is meant more often: `Berge` has 0.37 with `mountain`.
_TRANSLATION, _COMMON_TRANSLATION, _COMMON = 0.47, 0.36, 0.01
_AT_ONCE = 2_000
# Model-labelled. What catalogues call some everyday things.
_FORMAL = """
    dwelling:house, residence:house, aeroplane:airplane, motorcar:car, motor vehicle:vehicle,
    watercraft:boat, vessel:ship, railroad train:train, railway train:train, street railroad:tram,
    omnibus:bus, cattle:cow, swine:pig, poultry:chicken, equine:horse, feline:cat, canine:dog, fauna:animal,
    flora:plant, apparel:clothing, garment:clothing, headgear:hat, footwear:shoe, eyeglasses:glasses,
    timepiece:clock, seashore:coast, watercourse:river, stairway:stairs, roadway:road,
    burial ground:cemetery, tavern:bar, retail store:shop, fortification:castle, spectacles:glasses,
    human being:person, foodstuff:food
"""


def everyday_word(phrase: str, *, with_kinds: bool = False) -> Word | None:
    """The word that a phrase spells, in the singular or the plural. `with_kinds` asks for a parent of others."""
    words, key = _by_spelling(), word_key(phrase)
    word = next((words[own] for own in (key, *singulars(key)) if own in words), None)
    return word if word and (not with_kinds or word.word in _parents()) else None


def variants(noun: str) -> list[Word]:
    """The phrases that have it as one of their words: `computer mouse` and `crane bird`."""
    known = everyday_word(noun)
    keys = (noun, *singulars(noun), *([known.word] if known else ()))
    return list(dict.fromkeys(word for key in keys for word in _by_part().get(key, ())))


def with_wider(word: Word | None) -> list[Word]:
    """The word and all above it."""
    return [word, *(own for name in word.parents for own in with_wider(everyday_word(name)))] if word else []


def singulars(phrase: str) -> list[str]:
    """What an English plural may be the plural of."""
    endings = (("s", ""), ("ies", "y"), ("es", ""), ("ves", "f"), ("ves", "fe"), ("men", "man"))
    return [
        phrase.removesuffix(plural) + singular
        for plural, singular in endings
        if phrase.endswith(plural) and not phrase.endswith("ss")
    ]


class Nearness:
    """How like the everyday words a text is to an encoder, in any language that it reads."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        # A landmark is near to much that is said in its country's language.
        self._words = [word for word in _words() if word.word.islower()]
        self._nearest: dict[str, tuple[int, float, int]] = {}

    def prepare(self, texts: Sequence[str]) -> None:
        """Encode many texts at once."""
        rows = {word.word: row for row, word in enumerate(self._words)}
        texts = [text for text in dict.fromkeys(texts) if text not in self._nearest]
        vectors = self._encoded(texts)
        for start in range(0, len(texts), _AT_ONCE):
            table = self._space.directions(vectors[start : start + _AT_ONCE]) @ self._directions.T
            for text, likeness in zip(texts[start : start + _AT_ONCE], table, strict=True):
                best = int(likeness.argmax())
                wider = (rows[own.word] for own in with_wider(self._words[best]) if own.word in rows)
                meant = [row for row in wider if likeness[row] >= likeness[best] - _WIDER_MARGIN][:2][-1]
                self._nearest[text] = best, float(likeness[best]), meant

    def nearest(self, text: str) -> tuple[Word, float]:
        if text not in self._nearest:
            self.prepare([text])
        return self._words[self._nearest[text][0]], self._nearest[text][1]

    def translation(self, text: str) -> Word | None:
        likeness, word = self.nearest(text)[1], self._words[self._nearest[text][2]]
        is_common = self._encoder.profile.prompts.common_words.get(word.word, 0) >= _COMMON
        return word if likeness >= (_COMMON_TRANSLATION if is_common else _TRANSLATION) else None

    def likeness(self, text: str, words: Sequence[Word]) -> list[float]:
        own, *others = self._space.directions(
            self._encoded([text, *(word.hint or word.word for word in words)])
        )
        return [float(own @ other) for other in others]

    def _encoded(self, texts: Sequence[str]) -> Floats:
        return encode_words(texts, self._encoder.encode_texts, self._encoder.profile.prompts)

    @cached_property
    def _space(self) -> TextSpace:
        return TextSpace.of(self._encoder.encode_texts, self._encoder.profile)

    @cached_property
    def _directions(self) -> Floats:
        return self._space.directions(
            word_vectors(self._words, self._encoder.encode_texts, self._encoder.profile)
        )


@cache
def _words() -> list[Word]:
    return default_lexicon()


@cache
def _by_spelling() -> dict[str, Word]:
    words = {word_key(own): word for word in _words() for own in (word.word, *word.forms)}
    pairs = (pair.strip().split(":") for pair in _FORMAL.split(","))
    return {formal: words[plain] for formal, plain in pairs} | words


@cache
def _by_part() -> dict[str, list[Word]]:
    found = defaultdict(list)
    for word in _words():
        for part in word.word.split() if " " in word.word and word.word.islower() else ():
            found[part].append(word)
    return found


@cache
def _parents() -> set[str]:
    return {parent for word in _words() for parent in word.parents}
