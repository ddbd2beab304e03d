"""The model, learnt from a sample of documents and applied to the rest."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.engine.analysis import OfflineAnalyzer
from dcmrm.engine.client import Json
from dcmrm.engine.finder import WordFinder
from dcmrm.errors import DcmrmError
from dcmrm.foreign.items import Item, Sample, photo_id
from dcmrm.foreign.tag_field import tag_values
from dcmrm.model.counting import statistics_of
from dcmrm.model.evidence import EncodeTexts, Photo, make_vocabulary, word_vectors
from dcmrm.model.hierarchy import Hierarchy
from dcmrm.model.learning import learn
from dcmrm.model.zero_shot import looks_like_name
from dcmrm.profile import Profile
from dcmrm.words import Word, word_key

# A field can hold serial numbers beside its keywords. Only the most used join the lexicon.
MAX_NEW_WORDS = 2_000
_PHOTOS_A_KEYWORD = 9


class Tagger:
    """Making one learns."""

    def __init__(
        self, sample: Sample, words: Sequence[Word], encode_texts: EncodeTexts | None, profile: Profile
    ) -> None:
        if encode_texts and (own := encode_texts(["a photo."]).shape[1]) != sample.dimensions:
            raise DcmrmError(
                f"The vectors have {sample.dimensions} dimensions and the encoder's have {own}, so another model "
                "made them. Leave the encoder out, and name a keyword field to learn from."
            )
        self._words = _with_keywords(words, sample.examples, encode_texts, profile)
        self._rows = {word.word: row for row, word in enumerate(self._words)}
        # `TIGER` is the owner's `Tiger` before it is the lexicon's `tiger`: keywords' words come last.
        self._rows_by_key = {word_key(word): row for word, row in self._rows.items()}
        self._finder = WordFinder(OfflineAnalyzer(), self._words)
        hierarchy = Hierarchy.of(self._words)
        self._above = [sorted(hierarchy.with_ancestors([row])) for row in range(len(self._words))]
        examples, background = self._photos(sample.examples), self._photos(sample.background)
        counted = list({photo.id: photo for photo in examples + background}.values())
        examples = [photo for photo in examples if photo.keywords or photo.captioned]
        if not self._words or not (examples or encode_texts):
            raise DcmrmError(
                "There is nothing to learn from: no document with a vector has a keyword or a word of the lexicon. "
                "Check the fields' names, or give a lexicon and the encoder that made the vectors."
            )
        vocabulary = make_vocabulary(self._words, profile, encode_texts)
        self._model = learn(vocabulary, examples, background, statistics_of(vocabulary, counted))
        self.examples = len(examples)

    def tag(self, items: Sequence[Item], top: int | None) -> list[Json]:
        """The values of the tags' field for each item."""
        return [self._values(tags) for tags in self._model.tag(self._photos(items), top)] if items else []

    def _photos(self, items: Sequence[Item]) -> list[Photo]:
        photos = []
        for item in items:
            assert item.vector is not None
            rows = {self._rows.get(own, self._rows_by_key.get(word_key(own))) for own in item.keywords}
            keywords = tuple(sorted(row for row in rows if row is not None))
            text = Counter(row for found in self._finder.find(item.texts) for row in found)
            photos.append(Photo(photo_id(item.address), item.vector, keywords, (), tuple(sorted(text)), text))
        return photos

    def _values(self, tags: list[tuple[int, float]]) -> Json:
        own, parents = dict(tags), dict[str, float]()
        for row, score in tags:
            for parent in self._above[row]:
                if parent not in own:
                    parents.setdefault(self._words[parent].word, score)
        return tag_values({self._words[row].word: score for row, score in tags}, parents)


def _with_keywords(
    words: Sequence[Word], examples: Sequence[Item], encode_texts: EncodeTexts | None, profile: Profile
) -> list[Word]:
    """As in a collection, `Dog` is the lexicon's `dog`, unless its photos show no dog: then it is a name."""
    fixed = list({word.word: word for word in words}.values())
    spelled, keys = {word.word for word in fixed}, {word_key(word.word) for word in fixed}
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    vectors: dict[str, list[Floats]] = defaultdict(list)
    for item in examples:
        for keyword in item.keywords:
            if keyword not in spelled and item.vector is not None:
                spellings[word_key(keyword)][keyword] += 1
                vectors[word_key(keyword)].append(item.vector)
    used = sorted(spellings, key=lambda key: (-len(vectors[key]), key))[:MAX_NEW_WORDS]
    typed = {key: spellings[key].most_common(1)[0][0] for key in used}
    names = {key for key in used if any(letter.isdigit() for letter in key)}
    if encode_texts and (asked := [key for key in used if key not in names]):
        vocabulary = make_vocabulary(fixed, profile, encode_texts)
        for key, vector in zip(
            asked, word_vectors([Word(typed[key]) for key in asked], encode_texts, profile), strict=True
        ):
            if looks_like_name(np.stack(vectors[key][:_PHOTOS_A_KEYWORD]), vector, vocabulary):
                names.add(key)
    new = [key for key in used if key not in keys or (key in names and typed[key] != key)]
    matches = WordFinder(OfflineAnalyzer(), fixed).match([typed[key] for key in new])
    return fixed + [
        Word(typed[key], origin="keyword", is_name=True)
        if key in names
        else Word(typed[key], tuple(fixed[row].word for row in rows), origin="keyword")
        for key, rows in zip(new, matches, strict=True)
    ]
