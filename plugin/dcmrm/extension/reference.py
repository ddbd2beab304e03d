"""The paper's d: the small corpus that stands for the application, and judges blocks of the large one.

A block is matched by the paper's distance, P, R and F. A term is adequate when the reference has its lemma with the
same part of speech or, failing that, its lemma. The second test includes the first, so lemmas alone are compared.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from dcmrm.errors import FileError
from dcmrm.extension.lemmas import Lemmatiser
from dcmrm.extension.passages import Item, Passage, digest_of, fingerprint, is_boilerplate, passages_of
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.extension.terms import CONTENT, NOUNS, PHRASE, Term, phrases

PAPER_LIMIT = 0.5
# Below these sizes, text of the reference's own kind scores no higher than any other.
MIN_WORDS = 100
MIN_ENTRIES = 10
_ENOUGH_WORDS = 600
# Two thousand blocks describe any kind of text. The rest of a longer reference is not read.
MAX_WORDS = 2_000_000
# A line this short is a keyword or a query, not a sentence.
_MAX_ENTRY_WORDS = 3

# How many of a candidate's terms one term of the reference can make adequate. At 1, captions of the same
# source only reach F = 0.55; with no bound, `the` and `of` lift a novel to 0.50. This leaves the paper's
# 0.5 midway between them. Chosen on the first 250 kB of each English sample corpus.
REPEATS = 3


@dataclass(frozen=True)
class Match:
    m: int
    """The terms of the reference block."""
    n: int
    """The terms of the candidate block."""
    k: int
    """The candidate's adequate terms: at most m, and at most n."""

    @property
    def distance(self) -> int:
        """Eq. 1."""
        return self.m + self.n - 2 * self.k

    @property
    def precision(self) -> float:
        return self.k / self.n if self.n else 0.0

    @property
    def recall(self) -> float:
        return self.k / self.m if self.m else 0.0

    @property
    def f(self) -> float:
        """1 - distance / (m + n)."""
        return 2 * self.k / (self.m + self.n) if self.k else 0.0


class TextMatcher:
    """Running text cut into equal blocks, as an inverted index from each lemma to the blocks that have it."""

    def __init__(self, lemmas: Sequence[str], block_size: int) -> None:
        self.size = min(block_size, len(lemmas))
        self._columns = {lemma: column for column, lemma in enumerate(dict.fromkeys(lemmas))}
        stream = np.fromiter(map(self._columns.__getitem__, lemmas), np.int32, len(lemmas))
        # The last block starts early, so that it is full.
        starts = np.minimum(np.arange(0, len(lemmas), self.size), len(lemmas) - self.size)
        columns = stream[starts[:, None] + np.arange(self.size)].ravel()
        rows = np.repeat(np.arange(len(starts)), self.size)
        self._counts = csc_array((np.ones(len(rows), np.int32), (rows, columns)))

    def match(self, terms: Sequence[Term]) -> Match:
        """The match with the reference block that gives the highest F."""
        n = len(terms)
        # A short block could never recall a whole one, so it faces a share of it that is as long as itself.
        m = n if n < 0.9 * self.size else self.size
        counts = Counter(self._columns[term.lemma] for term in terms if term.lemma in self._columns)
        if not counts:
            return Match(m, n, 0)
        postings = self._counts[:, list(counts)]
        wanted = np.repeat(list(counts.values()), np.diff(postings.indptr))
        adequate = np.minimum(wanted, np.ceil(postings.data * (REPEATS * m / self.size)))
        return Match(m, n, min(m, int(np.bincount(postings.indices, adequate).max())))


class ListMatcher:
    """Keywords, queries or a lexicon. They have no grammar and no repeats, so they face a block's nouns."""

    def __init__(self, lemmas: Collection[str]) -> None:
        self._lemmas = frozenset(lemmas)

    def match(self, terms: Sequence[Term]) -> Match:
        nouns = [term.lemma for term in terms if term.pos in NOUNS]
        return Match(len(nouns), len(nouns), sum(map(self._lemmas.__contains__, nouns)))


@dataclass(frozen=True)
class Verdict:
    match: Match
    limit: float
    against: str
    """What in the reference it matched best: `text`, `keywords`, `lexicon`, or the `summary` it completes."""

    @property
    def accepted(self) -> bool:
        return self.match.f >= self.limit


class Reference:
    """Sentences judge all of a block's words. Keywords, and then the lexicon with them, judge its nouns."""

    def __init__(
        self,
        items: Iterable[Item],
        lemmatiser: Lemmatiser,
        settings: ExtensionSettings,
        keywords: Iterable[str] = (),
        lexicon: Iterable[str] = (),
    ) -> None:
        self.forms: dict[str, set[str]] = defaultdict(set)
        """The spellings of each noun, verb, adjective and phrase, by lemma."""
        self.nouns: Counter[str] = Counter()
        self.summaries: dict[str, str] = {}
        """The text of each short item, by its names."""
        self.language = lemmatiser.language
        self.block_size = settings.block_size
        self.lemmatiser, self._limit = lemmatiser, settings.limit
        self._judges: list[tuple[TextMatcher | ListMatcher, float, str]] = []

        entries = dict.fromkeys(keywords)
        lemmas: list[str] = []
        for tagged in lemmatiser.tag(self._sentences(items, entries)):
            lemmas += [sys.intern(term.lemma) for term in tagged.terms]
            self._learn([*tagged.terms, *phrases(tagged, lemmatiser.language)])
        if len(lemmas) >= MIN_WORDS:
            matcher = TextMatcher(lemmas, settings.block_size)
            self.block_size = matcher.size
            self._judges.append((matcher, text_limit(len(lemmas)), "text"))
        own = self.add_entries(entries)
        everything = own | self.add_entries(lexicon)
        lists = (" ".join(sorted(own)), " ".join(sorted(everything)))
        self.digest = digest_of(
            self.language, " ".join(lemmas), *lists, *self.summaries, *self.summaries.values()
        )
        """Differs between references that may judge differently."""
        # A few short lines among many sentences are headings, not a list of keywords.
        if len(own) >= MIN_ENTRIES and (keywords or 20 * len(entries) > len(lemmas)):
            self._judges.append((ListMatcher(own), list_limit(len(own)), "keywords"))
        # A general lexicon also accepts much of the farming news, so it judges only for want of sentences.
        if len(everything) >= MIN_ENTRIES and everything != own and len(lemmas) < _ENOUGH_WORDS:
            self._judges.append((ListMatcher(everything), list_limit(len(everything)), "lexicon"))
        if not self._judges and settings.limit != 0:
            raise FileError(
                f"The reference is too small to judge a corpus by: it has {len(lemmas)} words in sentences and "
                f"{len(everything)} keywords, and needs {MIN_WORDS} words or {MIN_ENTRIES} keywords. "
                "Give --reference a longer sample of the text that you want, or accept all with --limit 0."
            )

    def judge(self, terms: Sequence[Term]) -> Verdict:
        verdicts = [
            Verdict(matcher.match(terms), limit if self._limit is None else self._limit, name)
            for matcher, limit, name in self._judges
        ]
        unjudged = Verdict(Match(len(terms), len(terms), 0), 0, "text")
        return max(verdicts, key=lambda v: v.match.f / (v.limit or 1), default=unjudged)

    def add_entries(self, entries: Iterable[str]) -> set[str]:
        """Count keywords among the reference's terms, and return the lemmas of their nouns."""
        nouns: set[str] = set()
        for terms in self.lemmatiser.tag_entries(entries):
            self._learn(terms)
            nouns.update(term.lemma for term in terms if term.pos in NOUNS)
            if len(terms) > 1:
                form = " ".join(term.form for term in terms)
                self._learn([Term(form, form, PHRASE)])
        return nouns

    def _learn(self, terms: Iterable[Term]) -> None:
        for term in terms:
            if term.pos in CONTENT or term.pos == PHRASE:
                self.forms[term.lemma].add(term.form)
            if term.pos in NOUNS:
                self.nouns[term.lemma] += 1

    def _sentences(self, items: Iterable[Item], entries: dict[str, None]) -> Iterable[Passage]:
        """The distinct passages of running text. The other lines go into `entries`."""
        seen: set[str] = set()
        words = 0
        for item in items:
            texts = [text for text, _ in passages_of(item) if not is_boilerplate(text)]
            if len(texts) <= 2:
                self.summaries.update(dict.fromkeys(item.names, " ".join(texts)))
            for text in texts:
                length = text.count(" ") + 1
                if (key := fingerprint(text)) in seen:
                    continue
                seen.add(key)
                if item.is_queries or length <= _MAX_ENTRY_WORDS:
                    entries[text] = None
                else:
                    yield Passage(text)
                if (words := words + length) >= MAX_WORDS:
                    return


def text_limit(words: int) -> float:
    """A short reference has few lemmas to match, so every F is lower.

    Runs between captions and other text for references of 100, 200 and 500 words of captions.
    """
    return float(PAPER_LIMIT * min(1, words / _ENOUGH_WORDS) ** 0.25)


def list_limit(lemmas: int) -> float:
    """A long list matches more nouns by chance.

    Runs just above what news, novels and speeches reach with lists of 50, 260 and 2,400 words for photos.
    """
    return float(min(PAPER_LIMIT, 0.1 * (lemmas / 50) ** 0.25))
