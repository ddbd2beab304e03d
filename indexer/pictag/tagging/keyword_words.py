"""How the owner's keywords join the lexicon."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.engine.client import Json
from dcmrm.engine.documents import EVERYTHING
from dcmrm.engine.finder import WordFinder
from dcmrm.model.evidence import word_vectors
from dcmrm.model.zero_shot import looks_like_name
from dcmrm.words import Word, word_key
from pictag.encoders.protocol import Encoder
from pictag.store.store import Store
from pictag.tagging.annotator import vocabulary_of

# Enough for a median that one odd photo does not move.
_PHOTOS_A_KEYWORD = 9


@dataclass
class _Use:
    """How one keyword is used, in whatever letter case."""

    spellings: Counter[str] = field(default_factory=Counter)
    parents: set[str] = field(default_factory=set)
    """The levels that have been above it. With several, as for `Paris` in France and in Texas, none follows."""
    vectors: list[Floats] = field(default_factory=list)

    @property
    def spelling(self) -> str:
        return min(self.spellings, key=lambda spelling: (-self.spellings[spelling], spelling))


def with_keywords(
    store: Store, words: Sequence[Word], encoder: Encoder, among: Json = EVERYTHING
) -> list[Word]:
    """The lexicon with a word for each keyword that it lacks, and without those of keywords that are gone.

    `Dog` is the lexicon's `dog`, unless its photos show no dog: then it is a name, and a word of its own.
    `Dogs` and `hound` keep the owner's spelling and get `dog` as their parent. `among` narrows the photos.
    """
    fixed = [word for word in words if word.origin != "keyword" or word.removed]
    uses = _uses(store, {word.word for word in fixed}, among)
    names = _names(uses, fixed, encoder)
    by_key = {word_key(word.word): word.word for word in fixed}
    new = {
        key: use for key, use in uses.items() if key not in by_key or (key in names and use.spelling != key)
    }
    by_key |= {key: use.spelling for key, use in new.items()}
    matches = WordFinder(store.analyzer, fixed).match([use.spelling for use in new.values()])
    added = []
    for (key, use), rows in zip(new.items(), matches, strict=True):
        parents = {by_key[parent] for parent in use.parents - {key} if len(use.parents) == 1}
        if key not in names:
            parents.update(fixed[row].word for row in rows)
        # A level that is only ever above other keywords, such as `Places`, is there to be searched for.
        is_name = key in names or not use.vectors
        added.append(Word(use.spelling, tuple(sorted(parents)), origin="keyword", is_name=is_name))
    return sorted(fixed + added, key=lambda word: word.word)


def _uses(store: Store, known: set[str], among: Json) -> dict[str, _Use]:
    """The keywords and their levels by `word_key`, but for those that the lexicon spells the same way."""
    uses: dict[str, _Use] = defaultdict(_Use)
    query = {"bool": {"filter": [store.photos.usable, among, {"exists": {"field": "keywords"}}]}}
    for found in store.photos.scan(query):
        for keyword in found.photo.keywords():
            levels = (*keyword.ancestors, keyword.word)
            for parent, level in zip((None, *levels), levels, strict=False):
                if level not in known:
                    use = uses[word_key(level)]
                    use.spellings[level] += 1
                    use.parents.update([word_key(parent)] if parent else [])
            if keyword.word not in known and len(use.vectors) < _PHOTOS_A_KEYWORD:
                use.vectors.append(found.photo.vector)
    return uses


def _names(uses: dict[str, _Use], fixed: Sequence[Word], encoder: Encoder) -> set[str]:
    """The keywords that do not mean what they spell: those with a number, and those whose photos say so."""
    names = {key for key in uses if any(letter.isdigit() for letter in key)}
    asked = [key for key, use in uses.items() if use.vectors and key not in names]
    if not (asked and encoder.reads_text):
        return names
    vocabulary = vocabulary_of([word for word in fixed if not word.removed], encoder)
    vectors = word_vectors([Word(uses[key].spelling) for key in asked], encoder.encode_texts, encoder.profile)
    return names | {
        key
        for key, vector in zip(asked, vectors, strict=True)
        if looks_like_name(np.stack(uses[key].vectors), vector, vocabulary)
    }
