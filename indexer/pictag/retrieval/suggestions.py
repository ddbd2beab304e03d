"""Words to offer: completions, respellings, and words near or related to the query's. All are present words."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from dcmrm.arrays import Floats
from dcmrm.errors import UsageError
from dcmrm.model.evidence import word_vectors
from dcmrm.words import Word, word_key
from pictag.query.plan import Plan
from pictag.query.syntax import exact_term, field_term, last_term
from pictag.retrieval.results import Completion
from pictag.retrieval.view import View
from pictag.store.photo_source import real_path

SUGGESTED = 5
RELATED = 10
_COMPLETED = {"tag": "tag_words", "keyword": "keyword_words", "camera": "camera", "folder": "folder"}
_COMPLETED["year"] = _COMPLETED["date"] = "year"
_COMPLETED |= {"place": "place", "near": "place", "kind": "kind", "person": "people", "is": "review"}
# One wrong, missing or swapped letter in a word of four leaves this much of it.
_ALIKE = 0.75
_TRIES = 3


def completions(view: View, typed: str, limit: int, total: Callable[[str], int | None]) -> list[Completion]:
    """Values that start with the end of the query come first, then those with a word that does.

    `total` says how many photos a query finds, if it can.
    """
    found: list[tuple[tuple[object, ...], Completion]] = []
    # Each costs a search, and after a narrow filter most find nothing.
    for rank, uses, text, word in islice(_candidates(view, typed), _TRIES * limit):
        # A query can be one term short of a limit.
        with suppress(UsageError):
            if (count := total(text)) != 0:
                found.append(((rank, -(count or uses)), Completion(text, word, count)))
        if len(found) == limit:
            break
    return [completion for _, completion in sorted(found, key=lambda own: own[0])]


def _candidates(view: View, typed: str) -> Iterator[tuple[int, int, str, str]]:
    """Each with the rank of its way to fit, the uses of its value, the whole query, and the value."""
    before, field, start = last_term(typed)
    if field is None:
        counts = view.counts("place") | view.present()
    elif field in _COMPLETED:
        counts = {real_path(str(value)): count for value, count in view.counts(_COMPLETED[field]).items()}
        counts |= {"undated": 0, "dated": 0} if field == "is" else {}
    else:
        return
    # A whole camera's name or path would also find the longer ones.
    is_exact = field in ("camera", "folder") or typed[len(before) :].lower().startswith(f"{field}=")
    starts = [(before, start)]
    if field is None and before.endswith(" "):
        # `golden re` goes on as `golden retriever`.
        earlier, own_field, word = last_term(before.rstrip())
        starts[:0] = [(earlier, f"{word} {start}")] if own_field is None and word else []
    spellings = (
        _spellings(view, counts) if field in (None, "tag", "keyword") else {own: own for own in counts}
    )
    folded = [(_folded(spelling), value) for spelling, value in spellings.items()]
    offered = set()
    for at, (before, start) in enumerate(starts):
        start = _folded(start) + " " * start.endswith(" ")
        inside = [
            (not spelling.startswith(start), -counts[value], value)
            for spelling, value in folded
            if f" {start}" in f" {spelling}" or f"/{start}" in spelling
        ]
        for is_inner, _, value in sorted(inside):
            if value in offered:
                continue
            offered.add(value)
            if field:
                term = exact_term(field, value) if is_exact else field_term(field, value)
            else:
                is_plain = not before.endswith("-") and _is_plain(value)
                term = value if is_plain else field_term(None, value, quoted=True)
            yield 2 * at + is_inner, counts[value], before + term, value


def respelled(view: View, query: str, plan: Plan) -> str | None:
    """The query with each unknown word replaced by a present word or place that is spelled much like it."""
    spellings = {
        _folded(own): own
        for spelling in _spellings(view, view.counts("place") | view.present())
        for own in spelling.split()
    }
    pieces = query.split(" ")
    for part in plan.parts:
        typed = part.term.text
        is_known = (
            part.words or part.term.is_exact or part.term.dates or (part.term.places and not part.term.field)
        )
        if not is_known and len(typed) > 3 and part.term.field in (None, "tag", "keyword", "place"):
            for close in difflib.get_close_matches(_folded(typed), spellings, 1, _ALIKE):
                pieces = [
                    piece.removesuffix(typed) + spellings[close] if _ends_with(piece, typed) else piece
                    for piece in pieces
                ]
    return text if word_key(text := " ".join(pieces)) != word_key(query) else None


def nearest_words(view: View, plan: Plan, vector: Floats | None) -> list[str]:
    """The query's own present words, then those closest in meaning. Without a vector, in spelling."""
    present = view.present()
    asked = [part for part in plan.asked if part.words or not (part.term.places or part.term.dates)]
    if not asked:
        return []
    own = [word.word for part in asked for word in part.words if word.word in present]
    words = [word for name in sorted(present) if (word := view.meanings.words.get(name)) and not word.is_name]
    if vector is not None and words:
        vectors = word_vectors(words, view.collection.encoder.encode_texts, view.collection.encoder.profile)
        # Most of a cosine is what all texts share, and would bring up the same general words every time.
        centre = vectors.sum(axis=0) / (len(vectors) + 1)
        fits = (vectors - centre) @ (vector - centre) / np.linalg.norm(vectors - centre, axis=1)
        close = [words[row].word for row in np.argsort(-fits, kind="stable")[:SUGGESTED]]
    else:
        close = [word for part in asked for word in difflib.get_close_matches(part.term.text, present)]
        close += [
            word.word for part in asked for word in _relatives(view, part.words) if word.word in present
        ]
    return list(dict.fromkeys(own + close))[:SUGGESTED]


def related_words(view: View, plan: Plan) -> list[str]:
    """The words that the model relates most closely to the query's, by NGD."""
    asked = {word.word for part in plan.asked for word in part.words}
    if not asked:
        return []
    strengths: Counter[str] = Counter()
    for word in sorted(asked):
        strengths.update(dict(view.relations.get(word, ())))
    present = view.present()
    return [word for word, _ in strengths.most_common() if word in present and word not in asked][:RELATED]


def _relatives(view: View, words: Sequence[Word]) -> list[Word]:
    known = view.meanings.words
    parents = [known[name] for word in words for name in word.parents if name in known]
    return [known[name] for name in view.meanings.kinds(parents)]


def _spellings(view: View, values: Mapping[str, int]) -> dict[str, str]:
    """Each value under its own spelling and under its forms."""
    known = view.meanings.words
    forms = {form: value for value in values if value in known for form in known[value].forms}
    return forms | {value: value for value in values}


def _is_plain(value: str) -> bool:
    return not ({'"', ":", "=", "“", "„"} & set(value)) and not any(
        piece in ("OR", "AND") or piece.startswith("-") for piece in value.split()
    )


def _ends_with(piece: str, typed: str) -> bool:
    return piece == typed or piece.endswith((f":{typed}", f"-{typed}"))


def _folded(text: str) -> str:
    return "".join(
        own for own in unicodedata.normalize("NFD", word_key(text)) if not unicodedata.combining(own)
    )
