"""pictag's analyzer for an index that does not have it."""

import re

from dcmrm.engine.analysis import ANALYZER, Analyzer, Token
from dcmrm.engine.filters import token_filter
from dcmrm.engine.schema import read_mapping

# Like the standard tokenizer, it takes each Chinese character by itself.
_TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+(?:['’][^\W\u4e00-\u9fff]+)*")


class OfflineAnalyzer(Analyzer):
    """Applies the same filters, and asks no engine."""

    def __init__(self) -> None:
        self._filter = self._missing_filters = token_filter(
            read_mapping("photos")["settings"]["analysis"], ANALYZER, {}
        )
        self._cache = {}

    def _analyze(self, pieces: list[str]) -> list[list[Token]]:
        return [[Token(self._filter(own.lower()), own) for own in _TOKEN.findall(piece)] for piece in pieces]
