"""Terms placed by their meaning: which are fit for tags, and what lies near each."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.extension.candidates import Candidate
from dcmrm.extension.meaning import Dictionary, Meanings, plain_spelling, unit
from dcmrm.model.text_space import EncodeTexts
from dcmrm.profile import Profile
from dcmrm.words import Word

_NEIGHBOURS = 10
_ROWS_AT_ONCE = 128


class Space:
    def __init__(
        self,
        candidates: Sequence[Candidate],
        lexicon: Sequence[Candidate],
        dictionary: Dictionary,
        encode_texts: EncodeTexts | None,
        profile: Profile,
    ) -> None:
        self.limits = profile.meaning
        self.fit = [candidate for candidate in candidates if candidate.is_known]
        """The candidates that can be tags, in their order."""
        self._near: dict[Candidate, dict[Candidate, float]] = defaultdict(dict)
        self._vectors: dict[str, Floats] = {}
        if encode_texts and candidates:
            self._measure(candidates, lexicon, Meanings(encode_texts, profile))
        spellings: dict[Word, list[Candidate]] = defaultdict(list)
        for entry in (*lexicon, *self.fit):
            if known := dictionary.get(plain_spelling(entry.word)):
                self._near[entry].update(dict.fromkeys(spellings[known], 1.0))
                spellings[known].append(entry)

    def neighbours(self, candidate: Candidate) -> list[tuple[Candidate, float]]:
        """The related terms and words with their cosines, nearest first. The dictionary's synonyms get 1."""
        return sorted(self._near[candidate].items(), key=lambda pair: -pair[1])

    def cosine(self, first: str, second: str) -> float:
        """Of two lemmas. 0 unless both were encoded and are fit for tags."""
        return (
            float(self._vectors[first] @ self._vectors[second])
            if {first, second} <= self._vectors.keys()
            else 0
        )

    def lemmas_with_neighbours(self) -> set[str]:
        return {entry.lemma for own in self.fit for other in self._near[own] for entry in (own, other)}

    def _measure(
        self, candidates: Sequence[Candidate], lexicon: Sequence[Candidate], meanings: Meanings
    ) -> None:
        vectors = meanings.vectors([entry.word for entry in (*candidates, *lexicon)])
        allowed = meanings.can_be_tags(vectors[: len(candidates)])
        rows = [row for row, candidate in enumerate(candidates) if candidate.is_known or allowed[row]]
        self.fit = [candidates[row] for row in rows]
        entries = [*self.fit, *lexicon]
        vectors = unit(vectors[[*rows, *range(len(candidates), len(vectors))]])
        self._vectors = {entry.lemma: vector for entry, vector in zip(entries, vectors, strict=True)}
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            cosines = vectors[start : min(start + _ROWS_AT_ONCE, len(rows))] @ vectors.T
            for own, row in enumerate(cosines, start=start):
                related = np.flatnonzero(row >= self.limits.related)
                nearest = related[np.argsort(-row[related], kind="stable")][: _NEIGHBOURS + 1]
                self._near[entries[own]] = {entries[at]: float(row[at]) for at in nearest if at != own}
