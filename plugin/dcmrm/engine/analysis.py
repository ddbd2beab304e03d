"""The index's analyzer, which alone decides what counts as the same word."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from dcmrm.engine.client import Engine, Json
from dcmrm.engine.dialect import read_analysis
from dcmrm.words import word_key

ANALYZER = "words"
# The same without the forms that corpus extension added.
PLAIN_ANALYZER = "plain_words"
# `_analyze` returns at most 10,000 tokens, and no token is shorter than a character.
_REQUEST_CHARACTERS = 9_000
_CACHED_PIECES = 200_000
_TERM = re.compile(r"[\w']+")
# The tokenizer drops the signs that tell `C++` from `C#`, and `B+` from `B`. They are put back.
_SIGNS = r"(?:[+#♯♭]{1,3}+(?!\w))?"
_TRAILING_SIGNS = re.compile(_SIGNS)


class Token(NamedTuple):
    """A term of the analyzer, and the text that it came from."""

    term: str
    typed: str


class Analyzer:
    """Asks the engine once for each distinct run of characters between spaces.

    `missing_filters` stands in for the token filters of an engine that lacks them.
    """

    def __init__(
        self, engine: Engine, index: str, name: str, missing_filters: Callable[[str], str] | None = None
    ) -> None:
        self._missing_filters = missing_filters
        self._engine = engine
        self._index = index
        self._name = name
        self._cache: dict[str, list[Token]] = {}

    def tokens(self, texts: Sequence[str]) -> list[list[Token]]:
        """The tokens of each text."""
        if len(self._cache) > _CACHED_PIECES:
            self._cache = {}
        cache = self._cache
        pieces = [_pieces(text) for text in texts]
        for request in _requests({piece: None for own in pieces for piece in own if piece not in cache}):
            cache.update(zip(request, self._analyze(request), strict=True))
        return [[token for piece in own for token in cache[piece]] for own in pieces]

    def keys(self, texts: Sequence[str]) -> list[str]:
        """Each text as its terms, joined by spaces. Texts with equal keys are the same word."""
        return [
            " ".join(token.term for token in tokens) or word_key(text)
            for text, tokens in zip(texts, self.tokens(texts), strict=True)
        ]

    def prepare(self, texts: Sequence[str]) -> list[str]:
        """Each text as it has to be written into an analysed field, or into a query of one."""
        if self._missing_filters is None:
            return [_clean(text) for text in texts]
        return [" ".join(token.term for token in tokens) for tokens in self.tokens(texts)]

    def _analyze(self, pieces: list[str]) -> list[list[Token]]:
        text = " ".join(pieces)
        answer = self._engine.request(
            "POST", f"/{self._index}/_analyze", {"analyzer": self._name, "text": text}
        )
        # The engine's offsets count UTF-16 units.
        units = text.encode("utf-16-le")
        ends = list(accumulate(len(piece.encode("utf-16-le")) // 2 + 1 for piece in pieces))
        tokens: list[list[Token]] = [[] for _ in pieces]
        for token in answer["tokens"]:
            start, end = token["start_offset"], token["end_offset"]
            typed = units[2 * start : 2 * end].decode("utf-16-le", "replace")
            term = self._missing_filters(token["token"]) if self._missing_filters else token["token"]
            signs = _TRAILING_SIGNS.findall(units[2 * end : 2 * end + 8].decode("utf-16-le", "replace"))[0]
            tokens[bisect_right(ends, start)].append(Token(term + signs, typed + signs))
        return tokens


def form_rules(plain: Analyzer, forms: Mapping[str, str]) -> dict[str, str]:
    """Rules that make each form the same word as its target, as `geese` and `goose`.

    Both sides pass through the analyzer first, and a pair counts only if each is one plain term, so no text
    can break or inject a rule. Chains are followed to their end; a rule that would close a cycle is left out.
    """
    rules: dict[str, str] = {}

    def end_of(term: str) -> str:
        while term in rules:
            term = rules[term]
        return term

    for form, target in zip(plain.keys(list(forms)), plain.keys(list(forms.values())), strict=True):
        if _TERM.fullmatch(form) and _TERM.fullmatch(target) and form not in rules and end_of(target) != form:
            rules[form] = end_of(target)
    return {form: end_of(form) for form in sorted(rules)}


def has_signs(key: str) -> bool:
    """Whether a key holds more than the engine's own terms do, as `c++`."""
    return bool(re.search(r"\w[+#♯♭]", key))


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def _pieces(text: str) -> list[str]:
    """No token spans a space. Text without spaces, as in Chinese, is cut to fit a request."""
    return [
        piece[start : start + _REQUEST_CHARACTERS]
        for piece in _clean(text).split()
        for start in range(0, len(piece), _REQUEST_CHARACTERS)
    ]


def _requests(pieces: Iterable[str]) -> Iterator[list[str]]:
    request: list[str] = []
    size = 0
    for piece in pieces:
        if request and size + len(piece) > _REQUEST_CHARACTERS:
            yield request
            request, size = [], 0
        request.append(piece)
        size += len(piece) + 1
    if request:
        yield request


# What Lucene's ASCII folding does to the common Latin letters that have no decomposition.
_LETTERS = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "’": "'"}
)


def token_filter(analysis: Json, analyzer: str, forms: Mapping[str, str]) -> Callable[[str], str]:
    """What the analyzer, followed by the forms, does to a token that is already in lower case."""
    rules = [
        (re.compile(rule["pattern"]), rule["replacement"].replace("$1", r"\g<1>"))
        for name in analysis["analyzer"][analyzer]["filter"]
        if (rule := analysis["filter"].get(name))
    ]

    def apply(term: str) -> str:
        term = without_accents(term)
        for pattern, replacement in rules:
            term = pattern.sub(replacement, term)
        return forms.get(term, term)

    return apply


def without_accents(text: str) -> str:
    """Of Latin letters."""
    return "".join(map(_fold, text.translate(_LETTERS)))


def _fold(letter: str) -> str:
    return unicodedata.normalize("NFKD", letter).encode("ascii", "ignore").decode() or letter


# Like the standard tokenizer, it takes each Chinese character by itself.
_LETTERS_AND_MARKS = r"(?:[^\W\u4e00-\u9fff]|[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f])+"
_TOKEN = re.compile(rf"([\u4e00-\u9fff]|{_LETTERS_AND_MARKS}(?:['’]{_LETTERS_AND_MARKS})*)({_SIGNS})")


class OfflineAnalyzer(Analyzer):
    """Applies the same filters, and asks no engine."""

    def __init__(self) -> None:
        self._filter = self._missing_filters = token_filter(read_analysis(), ANALYZER, {})
        self._cache = {}

    def _analyze(self, pieces: list[str]) -> list[list[Token]]:
        return [
            [Token(self._filter(own.lower()) + signs, own + signs) for own, signs in _TOKEN.findall(piece)]
            for piece in pieces
        ]
