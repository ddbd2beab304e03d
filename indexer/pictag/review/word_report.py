"""All that is known of one word."""

from dataclasses import dataclass

from dcmrm.engine.counts import count_terms
from dcmrm.model.explanation import Accuracy
from dcmrm.words import word_key
from pictag.query.syntax import field_term
from pictag.store.photos import PRESENT
from pictag.store.store import Store
from pictag.tagging.annotator import Tagging

_RELATED = 12
_SUGGESTIONS = 6


@dataclass(frozen=True)
class WordCounts:
    """How many photos have the word or one below it as a tag and as a keyword, and on how many it is rejected."""

    tagged: int
    keyworded: int
    rejected: int


@dataclass(frozen=True)
class Relative:
    """A related word, on how many photos or passages the two meet, and whose counts those are."""

    word: str
    strength: float
    together: int
    source: str


@dataclass(frozen=True)
class WordReport:
    word: str
    term: str
    """The search for its photos."""
    parents: tuple[str, ...]
    kinds: tuple[str, ...]
    forms: tuple[str, ...]
    is_name: bool
    counts: WordCounts
    threshold: float
    """The probability from which it is a tag."""
    accuracy: Accuracy | None
    """On the owner's keywords, each held out in turn. None with fewer than two."""
    related: tuple[Relative, ...]


def count_word(store: Store, word: str) -> WordCounts:
    fields = ("tag_words", "keyword_words", "rejected_words")
    filters = {"filters": {"filters": [{"term": {field: word}} for field in fields]}}
    answer = store.photos.documents.search({"size": 0, "query": PRESENT, "aggs": {"own": filters}})
    return WordCounts(*(bucket["doc_count"] for bucket in answer["aggregations"]["own"]["buckets"]))


def report_word(store: Store, tagging: Tagging, row: int) -> WordReport:
    words, model = tagging.annotator.words, tagging.model
    word = words[row]
    return WordReport(
        word.word,
        field_term("tag", word.word),
        word.parents,
        tuple(other.word for other in words if word.word in other.parents),
        word.forms,
        word.is_name,
        count_word(store, word.word),
        float(model.thresholds[row]),
        model.accuracy.get(row),
        tuple(
            Relative(words[own.row].word, round(own.strength, 4), own.pair_count, own.source)
            for own in model.related(row, _RELATED)
        ),
    )


def words_starting(store: Store, tagging: Tagging | None, typed: str) -> list[tuple[str, int]]:
    """Keywords and words of the lexicon, with how often the owner has used each."""
    start = word_key(typed)
    counts = {word.word: 0 for word in tagging.annotator.words} if tagging else {}
    counts |= count_terms(store.photos.documents, "keywords", PRESENT)
    tagged = count_terms(store.photos.documents, "tag_words", PRESENT)
    found = [own for own in counts.items() if f" {start}" in f" {word_key(own[0])}"]
    return sorted(found, key=lambda own: (-own[1], -tagged.get(own[0], 0), len(own[0]), own[0]))[
        :_SUGGESTIONS
    ]
