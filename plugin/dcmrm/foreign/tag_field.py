"""The one field that `annotate` adds to an index, as the templates in `mappings/` define it."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from dcmrm.engine.client import Json
from dcmrm.engine.dialect import Dialect, read_mapping, weights_source
from dcmrm.engine.documents import EVERYTHING, PAGE_SIZE
from dcmrm.errors import EngineError, StateError, UsageError
from dcmrm.foreign.foreign_index import ForeignIndex
from dcmrm.words import same_scores

DEFAULT_FIELD = "dcmrm"
_FORMAT = "1"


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

    def make(self) -> None:
        """Add the field to each mapping that lacks it."""
        for name in self._mappings.keys() - self._made.keys():
            try:
                self._put(name, "elasticsearch")
            except EngineError as error:
                if error.status != 400 or "sparse_vector" not in str(error):
                    raise
                self._put(name, "opensearch")

    def update(self, values: Json, run: str) -> Json:
        """The body that sets some of the field's members."""
        return {"doc": {self.name: values | {"run": run}}}

    def not_in_run(self, query: Json, run: str) -> Json:
        """An update moves a document to the end of the order that it is read in, so it could come again."""
        return {"bool": {"filter": query, "must_not": {"term": {f"{self.name}.run": run}}}}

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

    def _put(self, name: str, engine: str) -> None:
        field = read_mapping(f"templates/{engine}")["template"]["mappings"]["properties"][DEFAULT_FIELD]
        self.index.engine.request("PUT", f"/{quote(name)}/_mapping", {"properties": {self.name: field}})
        self._made[name] = field

    def _taken(self, name: str) -> StateError:
        return StateError(
            f"The index {name} has a field {self.name} that `annotate` did not make, which is left alone. "
            "Name another field for the tags."
        )


def tag_values(tags: Mapping[str, float], parents: Mapping[str, float]) -> Json:
    """An update merges objects and replaces arrays, so the weights are an array of one: no old word stays."""
    scored = {**tags, **parents}
    return {
        "tags": list(tags),
        "tag_words": list(scored),
        "scores": list(scored.values()),
        "weights": [weights_source(scored)] if scored else [],
    }


def has_tags(stored: Json, values: Json) -> bool:
    """Whether a document's field says the same as `tag_values`, to within a small change of the scores."""
    old = dict(zip(stored.get("tag_words", ()), stored.get("scores", ()), strict=False))
    new = dict(zip(values["tag_words"], values["scores"], strict=True))
    return set(stored.get("tags", ())) == set(values["tags"]) and same_scores(old, new)
