"""What a run found, and its terms in forms that other programs read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from dcmrm.extension.candidates import is_spelling
from dcmrm.extension.levels import Level, NewTerm
from dcmrm.extension.lttr import Portions
from pictag.extension.workspace import BlockSummary
from pictag.media.files import Failure
from pictag.store.extensions import Proposal

# Of each kind of block, and of each level's terms that stay out of the lexicon.
LISTED = 500


@dataclass(frozen=True)
class Report:
    language: str
    blocks: dict[str, int]
    """`accepted`, `rejected`, and how many of the rejected are in an `other_language`."""
    block_list: list[BlockSummary]
    items: dict[str, int]
    dropped: dict[str, int]
    """Passages, by the reason."""
    levels: tuple[Level, ...]
    terms: tuple[NewTerm, ...]
    lttr: Portions
    words: list[str]
    """The new words of the lexicon."""
    forms: dict[str, list[str]]
    """The new forms and synonyms, by word."""
    failed: list[Failure]
    proposals: list[Proposal] = field(default_factory=list)
    """For a closed vocabulary, in place of `words` and `forms`."""
    passages: int = 0
    """How many went into the index."""
    run: int | None = None
    """Its number in the index's history, if it changed the index."""

    def as_json(self) -> dict[str, Any]:
        """Everything, less the rarer of the terms that stay out of the lexicon."""
        others: Counter[int] = Counter()
        listed = []
        for term in self.terms:
            others[term.level] += not term.in_lexicon
            if term.in_lexicon or others[term.level] <= LISTED:
                listed.append(term)
        return asdict(replace(self, terms=tuple(listed)))

    def term_lines(self) -> Iterator[str]:
        """Every new term once, by level and then by frequency."""
        return iter(dict.fromkeys(term.term for term in self.terms))

    def synonym_lines(self) -> Iterator[str]:
        """Rules in the Solr format, which the engines' `synonym` and `synonym_graph` filters read."""
        rules: dict[str, dict[str, None]] = {}
        pairs = [(term.of, term.term) for term in self.terms if term.of and term.kind in ("form", "synonym")]
        for word, form in [*pairs, *((word, form) for word, own in self.forms.items() for form in own)]:
            if is_spelling(word) and is_spelling(form) and form != word:
                rules.setdefault(word, {})[form] = None
        return (f"{', '.join(forms)} => {word}" for word, forms in sorted(rules.items()))
