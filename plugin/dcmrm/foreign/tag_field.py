"""The one field that `annotate` adds to an index, as the templates in `mappings/` define it."""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import quote

from dcmrm.engine.analysis import OfflineAnalyzer, without_accents
from dcmrm.engine.client import Json
from dcmrm.engine.dialect import Dialect, read_mapping, weights_source
from dcmrm.engine.documents import EVERYTHING, PAGE_SIZE
from dcmrm.errors import EngineError, StateError, UsageError
from dcmrm.foreign.foreign_index import ForeignIndex
from dcmrm.words import Annotation, Word, same_scores, word_key

DEFAULT_FIELD = "dcmrm"
_FORMAT = "1"
EMPTIED = "none"
"""The `run` of a document that has lost its picture."""
COMPARED = ("run", "tags", "tag_words", "scores", "text", "rejected", "key", "encoded.image")
"""The members that decide whether a document has to be written."""
# Earlier releases kept an image's vector in `encoded`.
_OPTIONAL = ("rejected", "key", "encoded")
_REMEMBERED_WORDS = 100_000


class TagField:
    """Making one checks that the field is free, or was made by `annotate` or from its template."""

    def __init__(self, index: ForeignIndex, name: str) -> None:
        if not re.fullmatch(r"[A-Za-z][\w-]*", name):
            raise UsageError(f"{name!r} cannot name the tags' field. Use letters, digits, `_` and `-`.")
        self.index = index
        self.name = name
        self._mappings = index.mappings()
        self._made = {own: field for own, field in self._fields().items() if field}
        for own, field in self._made.items():
            mark = field.get("properties", {}).get("tags", {}).get("meta", {}).get("dcmrm")
            if mark is None:
                raise self._taken(own)
            if mark != _FORMAT:
                raise StateError(
                    f"The field {name} of {own} has a newer format than this library knows. Upgrade it."
                )

    @property
    def dialect(self) -> Dialect | None:
        """None if no index has the field yet."""
        kinds = (field["properties"]["weights"]["type"] for field in self._made.values())
        return next((Dialect(weights=kind) for kind in kinds), None)

    def check_writable(self) -> None:
        """Refuse an index that a partial update would harm."""
        if re.search("[*,]", self.index.name):
            raise UsageError("A pattern could reach indices that you did not mean. Give one index or alias.")
        for name, mapping in self._mappings.items():
            if {"tag_words", "rejected_words"} <= mapping.get("properties", {}).keys():
                raise StateError(
                    f"The index {name} gets its tags from the application that made it. Use that."
                )
            source = mapping.get("_source", {})
            if source.get("enabled") is False or source.get("includes") or source.get("excludes"):
                raise StateError(
                    f"The index {name} keeps fields out of _source, and any update would erase them. "
                    "It is left alone. Copy the data into an index with a whole _source."
                )
            if name not in self._made and str(mapping.get("dynamic")).lower() in ("false", "runtime"):
                self._check_unused(name)

    @property
    def state_names(self) -> list[str]:
        """Where the runs that tagged these indices, under whichever name, have kept their models."""
        return sorted({name for field in self._made.values() if (name := _state_name(field))})

    def make(self, state_name: str) -> None:
        """Add the field to each mapping that lacks it, or lacks some of it."""
        for name in self._mappings:
            if name in self._made and _state_name(self._made[name]) == state_name:
                continue
            try:
                self._put(name, "elasticsearch", state_name)
            except EngineError as error:
                if error.status != 400 or "sparse_vector" not in str(error):
                    raise
                self._put(name, "opensearch", state_name)

    def has(self, member: str) -> Json:
        """The query for the documents whose field has this member."""
        return {"exists": {"field": f"{self.name}.{member}"}}

    def keys(self, query: Json, most: int) -> list[str]:
        """Those of the matching documents' pictures."""
        terms = {"terms": {"field": f"{self.name}.key", "size": most, "execution_hint": "map"}}
        answer = self.index.documents.search({"size": 0, "query": query, "aggs": {"own": terms}})
        return [bucket["key"] for bucket in answer["aggregations"]["own"]["buckets"]]

    def _fields(self) -> dict[str, Json | None]:
        return {
            name: mapping.get("properties", {}).get(self.name) or mapping.get("runtime", {}).get(self.name)
            for name, mapping in self._mappings.items()
        }

    def _check_unused(self, name: str) -> None:
        """Without dynamic mapping, documents can hold a field that the mapping does not show."""
        for page in ForeignIndex(self.index.engine, name).pages(EVERYTHING, [self.name], 10 * PAGE_SIZE):
            if any(hit.get("_source") for hit in page):
                raise self._taken(name)

    def _put(self, name: str, engine: str, state_name: str) -> None:
        field = read_mapping(f"templates/{engine}")["template"]["mappings"]["properties"][DEFAULT_FIELD]
        field["properties"]["run"]["meta"] = {"state": state_name}
        self.index.engine.request("PUT", f"/{quote(name)}/_mapping", {"properties": {self.name: field}})
        self._made[name] = field

    def _taken(self, name: str) -> StateError:
        return StateError(
            f"The index {name} has a field {self.name} that `annotate` did not make, which is left alone. "
            "Name another field for the tags."
        )


def _state_name(field: Json) -> str | None:
    name: str | None = field["properties"].get("run", {}).get("meta", {}).get("state")
    return name


class Spellings:
    """All that people may type for a word: its forms and synonyms, their plurals, and these without accents.

    An analyzer can only be added to a closed index. So what the analyzer `words` would take for the word is
    spelled out in each document, for the standard analyzer.
    """

    def __init__(self, lexicon: Mapping[str, Word]) -> None:
        self._lexicon, self._analyzer = lexicon, OfflineAnalyzer()
        self._taken = {word_key(own) for word in lexicon.values() for own in (word.word, *word.forms)}
        self.of = lru_cache(_REMEMBERED_WORDS)(self._of)

    def _of(self, word: str) -> list[str]:
        spellings = []
        for form in (word, *self._lexicon.get(word, Word(word)).forms):
            numbers = _other_numbers(form)
            key, *keys = self._analyzer.keys([form, *numbers])
            # `glass` has a plural that is a word of its own.
            alike = [own for own, its in zip(numbers, keys, strict=True) if its == key]
            spellings += [form, *(own for own in alike if word_key(own) not in self._taken)]
        return list(dict.fromkeys([*spellings, *map(without_accents, spellings)]))


def _other_numbers(form: str) -> list[str]:
    """The plural of an English singular, or the singular of a plural."""
    if re.search("[^su]s$", form):
        return [
            re.sub("ies$", "y", form) if form.endswith("ies") else re.sub("(?<=ch|sh|ss|.x)es$|s$", "", form)
        ]
    if re.search("[^aeiou]y$", form):
        return [f"{form[:-1]}ies"]
    endings = ("s", "es") if form.endswith("o") else ("es",) if re.search("(ch|sh|[sxz])$", form) else ("s",)
    return [form + ending for ending in endings]


def tag_values(annotation: Annotation, spellings: Spellings) -> Json:
    """An update merges objects and replaces arrays, so the weights are an array of one: no old word stays."""
    scored = dict(annotation.tags + annotation.parents)
    return {
        "tags": [word for word, _ in annotation.tags],
        "tag_words": list(scored),
        "scores": list(scored.values()),
        "weights": [weights_source(scored)] if scored else [],
        "text": [spelling for word in scored for spelling in spellings.of(word)],
    } | ({"rejected": list(annotation.rejected_words)} if annotation.rejected_words else {})


def changes(stored: Json, values: Json) -> Json | None:
    """The members to write for a document's field to hold `values`. None if only scores have moved a little."""
    old = dict(zip(stored.get("tag_words") or (), stored.get("scores") or (), strict=False))
    new = dict(zip(values["tag_words"], values["scores"], strict=True))
    gone = {member: None for member in _OPTIONAL if stored.get(member) and member not in values}
    is_same = (
        not gone
        and same_scores(old, new)
        and stored.get("key") == values.get("key")
        and all({*(stored.get(own) or ())} == {*values.get(own, ())} for own in ("tags", "text", "rejected"))
    )
    return None if is_same else values | gone
