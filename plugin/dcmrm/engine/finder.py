"""Finding the words of a lexicon in text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from dcmrm.engine.analysis import Analyzer, Token
from dcmrm.words import Word, word_key


class WordFinder:
    """Finds the words of a lexicon in texts, under any of their forms."""

    def __init__(self, analyzer: Analyzer, words: Sequence[Word]) -> None:
        self._analyzer = analyzer
        spellings = [
            (row, spelling) for row, word in enumerate(words) for spelling in (word.word, *word.forms)
        ]
        self._spellings: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for entry, key in zip(spellings, analyzer.keys([spelling for _, spelling in spellings]), strict=True):
            self._spellings[key].append(entry)
        self._words = words
        self._longest: dict[str, int] = {}
        for first, *rest in map(str.split, filter(None, self._spellings)):
            self._longest[first] = max(self._longest.get(first, 0), len(rest) + 1)

    def match(self, texts: Sequence[str]) -> list[tuple[int, ...]]:
        """The rows of the words that each text spells as a whole."""
        return [self._closest(key, text) for text, key in zip(texts, self._analyzer.keys(texts), strict=True)]

    def find(self, texts: Sequence[str]) -> list[list[int]]:
        """The row of each occurrence of a word in each text. The longest phrase wins: `hot dog` is no `dog`."""
        return [
            [row for _, rows in self.spans(tokens) for row in rows] for tokens in self._analyzer.tokens(texts)
        ]

    def spans(self, tokens: list[Token]) -> Iterator[tuple[range, tuple[int, ...]]]:
        """The positions of each occurrence among the tokens, and the rows that it may mean."""
        start = 0
        while start < len(tokens):
            longest = min(self._longest.get(tokens[start].term, 0), len(tokens) - start)
            for length in range(longest, 0, -1):
                terms, typed = zip(*tokens[start : start + length], strict=True)
                if rows := self._closest(" ".join(terms), " ".join(typed)):
                    yield range(start, start + length), rows
                    start += length - 1
                    break
            start += 1

    def _closest(self, key: str, typed: str) -> tuple[int, ...]:
        """Where words share a key, as `glass` and `glasses` or `Tiger` and `tiger` do, the spelling decides."""
        entries = self._spellings.get(key, [])
        if len(entries) > 1 and typed.islower():
            # Beside a cat named `Socks`, `socks` are still clothes.
            entries = [
                own for own in entries if own[1].islower() or self._words[own[0]].origin != "keyword"
            ] or entries
        if len(entries) > 1:
            entries = (
                [entry for entry in entries if self._words[entry[0]].word == typed]
                or [entry for entry in entries if word_key(entry[1]) == word_key(typed)]
                or entries
            )
        return tuple(dict.fromkeys(row for row, _ in entries))
