"""The vectors of the documents' pictures, in an index of their own.

Only so does no search of the documents return a vector: the engines cannot take a field out of an existing index's
`_source`, and OpenSearch cannot give it a vector field. A document names its picture by a `key`.
"""

import base64
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dcmrm.arrays import Floats, pack_vector, unpack_vector
from dcmrm.engine.client import Json
from dcmrm.engine.dialect import Dialect, byte_vector
from dcmrm.engine.documents import batches
from dcmrm.errors import EngineError
from dcmrm.foreign.state import OwnIndex, State
from dcmrm.foreign.tag_field import TagField
from dcmrm.regions import NO_REGIONS, Regions

# About 25 GB, with regions.
_PICTURES_A_SHARD = 3_000_000
# A picture that was tagged at ingest has no document yet.
_UNUSED_SECONDS = 24 * 3600
_PAGE_SIZE = 5_000
_BARE: Json = {"stored_fields": "_none_", "docvalue_fields": ["id"]}


class Picture(NamedTuple):
    """What the encoder has made of an image."""

    vector: Floats
    regions: Regions = NO_REGIONS
    is_searchable: bool = False


class Vectors(OwnIndex):
    """Those of one `recipe`. `expected` is about how many there will be."""

    def __init__(self, state: State, recipe: str = "", expected: int = 0) -> None:
        super().__init__(state.documents.engine, f"{state.name}-vectors")
        self._recipe, self._expected = recipe, expected
        self._dialects: dict[int, Dialect] = {}
        self._exists = False

    def get(self, keys: Iterable[str]) -> dict[str, Picture]:
        """Those of the pictures that are stored."""
        self._exists = self._exists or bool(self.mapping())
        return {
            key: Picture(
                unpack_vector(base64.b64decode(own.source["vector"])),
                Regions(base64.b64decode(own.source["regions"])),
                own.source["searchable"],
            )
            for key, own in (self.documents.get(keys) if self._exists else {}).items()
        }

    def put(self, pictures: Mapping[str, Picture]) -> None:
        self.documents.put([self._source(key, picture) for key, picture in pictures.items()])

    def dialect(self, dimensions: int) -> Dialect:
        """Makes the index and the field for vectors of this length, if need be."""
        if dimensions not in self._dialects:
            mapping = self.mapping() or self._make(dimensions)
            dialect = self._dialects[dimensions] = _dialect(mapping)
            if (fields := _nearest(dialect, dimensions)).keys() - mapping["properties"].keys():
                self.documents.engine.request("PUT", f"/{self.index}/_mapping", {"properties": fields})
        return self._dialects[dimensions]

    def nearest(self, vector: Floats, count: int, among: Sequence[str] | None = None) -> list[str]:
        """The keys of the `count` pictures with the highest cosines, of all or of some."""
        if not (dialect := self._found_dialect):
            return []
        if dialect.nearest:
            within = [self._searchable, *([] if among is None else [{"terms": {"id": among}}])]
            body = dialect.nearest_search(
                f"nearest_{len(vector)}", vector, count, {"bool": {"filter": within}}
            )
            return [hit["fields"]["id"][0] for hit in self.documents.search(body | _BARE)["hits"]["hits"]]
        keys, vectors = self._all
        rows = np.arange(len(keys)) if among is None else np.flatnonzero(np.isin(keys, among))
        cosines = (vectors @ vector)[rows] if len(rows) else np.zeros(0)
        return list(keys[rows[np.argsort(-cosines, kind="stable")[:count]]].tolist())

    def prune(self, tags: TagField) -> None:
        """Delete the pictures that no document shows any more."""
        if not self.mapping():
            return
        field, old = f"{tags.name}.key", {"range": {"stored": {"lte": int(time.time()) - _UNUSED_SECONDS}}}
        hits = self.documents.hits({"query": old} | _BARE, _PAGE_SIZE)
        for keys in batches((hit["sort"][0] for hit in hits), _PAGE_SIZE):
            self.documents.delete({*keys} - {*tags.keys({"terms": {field: keys}}, len(keys))})

    def refresh(self) -> None:
        if self._dialects:
            self.documents.refresh()

    @property
    def _searchable(self) -> Json:
        return {"bool": {"filter": [{"term": {"recipe": self._recipe}}, {"term": {"searchable": True}}]}}

    @cached_property
    def _found_dialect(self) -> Dialect | None:
        mapping = self.mapping()
        return _dialect(mapping) if mapping else None

    @cached_property
    def _all(self) -> tuple["np.ndarray", Floats]:
        """For an engine without a vector field. OpenSearch leaves out the padding of a binary value."""
        body = _BARE | {"query": self._searchable, "docvalue_fields": ["vector"]}
        keys, packed = [], []
        for hit in self.documents.hits(body, _PAGE_SIZE):
            keys.append(hit["sort"][0])
            packed.append(base64.b64decode(hit["fields"]["vector"][0] + "=="))
        return np.array(keys, str), unpack_vector(b"".join(packed)).reshape(len(keys), -1 if keys else 0)

    def _source(self, key: str, picture: Picture) -> Json:
        has_field = self.dialect(len(picture.vector)).nearest and picture.is_searchable
        return {
            "id": key,
            "recipe": self._recipe,
            "stored": int(time.time()),
            "searchable": picture.is_searchable,
            "vector": base64.b64encode(pack_vector(picture.vector)).decode(),
            "regions": base64.b64encode(picture.regions.packed).decode(),
        } | ({f"nearest_{len(picture.vector)}": byte_vector(picture.vector)} if has_field else {})

    def _make(self, dimensions: int) -> Json:
        dialect: Dialect | None = Dialect()
        while dialect and not (mapping := self.mapping()):
            kinds = {"recipe": "keyword", "stored": "long", "searchable": "boolean"}
            fields: Json = {name: {"type": kind} for name, kind in kinds.items()} | _nearest(
                dialect, dimensions
            )
            fields["vector"] = {"type": "binary", "doc_values": not dialect.nearest}
            settings: Json = {"number_of_shards": 1 + self._expected // _PICTURES_A_SHARD}
            if dialect.nearest == "knn_vector":
                settings |= {"knn": True, "knn.derived_source.enabled": False}
            try:
                self.create(fields, settings, _source={"excludes": ["nearest_*"]})
            except EngineError as error:
                complaint = str(error).replace(self.index, "")
                if error.status != 400 or not (dialect := dialect.without(complaint)):
                    raise
        assert mapping
        return mapping


def _nearest(dialect: Dialect, dimensions: int) -> Json:
    return {f"{name}_{dimensions}": field for name, field in dialect.nearest_mapping(dimensions).items()}


def _dialect(mapping: Json) -> Dialect:
    kinds = (field["type"] for name, field in mapping["properties"].items() if name.startswith("nearest_"))
    return Dialect(nearest=next(kinds, None))
