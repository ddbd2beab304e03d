"""Somebody's own index: any ids, any routing, and perhaps several indices behind one name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias
from urllib.parse import quote

from dcmrm.engine.bulk import POSITIONS, Action, bulk
from dcmrm.engine.client import Engine, Json
from dcmrm.engine.connection import Connection
from dcmrm.engine.documents import EVERYTHING, Documents
from dcmrm.engine.refusals import WITHHELD
from dcmrm.engine.scroll import WHOLE, Share, scroll
from dcmrm.errors import EngineError, NotFound, UsageError

if TYPE_CHECKING:
    from elasticsearch import Elasticsearch

Where: TypeAlias = "str | Connection | Elasticsearch | Engine"

# The engine reads the document again for each of these, so only a far busier writer can outlast them.
_CONFLICT_RETRIES = 20


class Address(NamedTuple):
    """An id alone is not unique behind an alias, or with custom routing."""

    index_name: str
    routing: str | None
    id: str

    @classmethod
    def of(cls, hit: Json) -> Address:
        return cls(hit["_index"], hit.get("_routing"), hit["_id"])


@dataclass(frozen=True, eq=False)
class Shard:
    """One shard behind a name, or all of an index on an engine that does not show its shards."""

    name: str
    """No other shard has it, not even one of a later index of the same name."""
    documents: Documents
    within: Json
    """The filter of the alias that it was reached by."""
    position: int | None
    """Every write up to this sequence number is on all copies, and is seen after a refresh."""

    def pages(
        self, query: Json, fields: Sequence[str], size: int, share: Share = WHOLE
    ) -> Iterator[list[Json]]:
        return _pages(self.documents, both(query, self.within), fields, size, share)

    def positions(self, query: Json, share: Share) -> Iterator[list[int]]:
        """The sequence numbers of the matches, which come far faster than their documents. Some may come twice."""
        body = {
            "query": both(query, self.within),
            "size": 10_000,
            "sort": ["_seq_no"],
            "stored_fields": "_none_",
        }
        for page in scroll(self.documents, lambda: body | share.slice):
            yield [hit["sort"][0] for hit in page]

    def count(self, query: Json, share: Share) -> int:
        """The engines slice no plain search."""
        if share == WHOLE:
            return self.documents.count(both(query, self.within))
        return sum(map(len, self.positions(query, share)))


class Updated(NamedTuple):
    """What became of some partial updates. One that is in neither met a deleted document."""

    applied: dict[Address, tuple[int, int]]
    """The sequence number and the version that each document has now."""
    refused: dict[Address, str]


class ForeignIndex:
    """An index, an alias or a pattern."""

    def __init__(self, where: Where, name: str) -> None:
        if not name or name.startswith("_"):
            raise UsageError(f"{name!r} cannot name an index. Give an index or an alias.")
        self.name = name
        self.engine = where if isinstance(where, Engine) else Engine(where)
        self.documents = Documents(self.engine, quote(name, safe="*,"))

    def ask(self, endpoint: str, params: Json | None = None) -> Json:
        """The answer of one of the index's GET endpoints."""
        try:
            path = f"/{self.documents.name}/{endpoint}"
            answer: Json = self.engine.request(
                "GET", path, None, {"allow_no_indices": "false", **(params or {})}
            )
        except EngineError as error:
            if error.kind == "index_not_found_exception":
                raise NotFound(
                    f"There is no index {self.name} at {self.engine.address}. Check its name."
                ) from error
            raise
        return answer

    def mappings(self) -> dict[str, Json]:
        """The mapping of each index behind the name."""
        return {index: body["mappings"] for index, body in self.ask("_mapping").items()}

    def has_field(self, name: str) -> bool:
        """Whether any mapping has it, so that `exists` can tell which documents do."""
        return name in self.ask("_field_caps", {"fields": name})["fields"]

    def shards(self) -> list[Shard]:
        """With their positions at this moment."""
        try:
            wanted = "indices.*.shards.*.seq_no.global_checkpoint"
            stats = self.ask("_stats/docs", {"level": "shards", "filter_path": wanted}).get("indices", {})
        except EngineError as error:
            if error.status not in WITHHELD:
                raise
            stats = None
        aliases, shards = self.ask("_alias"), []
        layouts = self.ask("_settings/index.uuid,index.number_of_shards", {"flat_settings": "true"})
        for index, own in sorted(layouts.items()):
            alias = aliases.get(index, {}).get("aliases", {}).get(self.name, {})
            for number in [None] if stats is None else range(int(own["settings"]["index.number_of_shards"])):
                documents = Documents(self.engine, quote(index), shard=number)
                if "search_routing" in alias:
                    documents.preference["routing"] = alias["search_routing"]
                copies = (stats or {}).get(index, {}).get("shards", {}).get(str(number), ())
                position = max((copy["seq_no"]["global_checkpoint"] for copy in copies), default=None)
                name = f"{own['settings'].get('index.uuid', index)}/{number}"
                shards.append(Shard(name, documents, alias.get("filter", EVERYTHING), position))
        return shards

    def pages(self, query: Json, fields: Sequence[str], size: int) -> Iterator[list[Json]]:
        """The matching documents, each once unless somebody changes it meanwhile."""
        return _pages(self.documents, query, fields, size, WHOLE)

    def update(self, bodies: dict[Address, Json]) -> Updated:
        """Apply partial updates. A deleted document stays deleted."""
        # `bulk` reports by id, so ids that differ only in routing go into separate calls.
        groups: dict[tuple[str, int], dict[str, Address]] = defaultdict(dict)
        for address in bodies:
            turn = 0
            while address.id in groups[address.index_name, turn]:
                turn += 1
            groups[address.index_name, turn][address.id] = address
        applied, refused = dict[Address, tuple[int, int]](), {}
        for (index, _), group in groups.items():
            actions = [Action("update", own.id, bodies[own], _options(own)) for own in group.values()]
            written = bulk(self.engine, quote(index), actions, POSITIONS)
            applied |= {group[identifier]: own for identifier, own in written.positions.items()}
            for identifier, reason in written.failures.items():
                refused[group[identifier]] = f"the engine refused it: {reason}"
            for address in self._existing(index, [group[identifier] for identifier in written.conflicts]):
                refused[address] = "another writer kept changing it"
        return Updated(applied, refused)

    def _existing(self, index: str, addresses: list[Address]) -> list[Address]:
        if not addresses:
            return []
        wanted = [{"_id": own.id, "_source": False} | _routing(own) for own in addresses]
        answers = self.engine.request("POST", f"/{quote(index)}/_mget", {"docs": wanted})["docs"]
        return [own for own, answer in zip(addresses, answers, strict=True) if answer.get("found")]


def _pages(
    documents: Documents, query: Json, fields: Sequence[str], size: int, share: Share
) -> Iterator[list[Json]]:
    """Sequence numbers are the one order that every index has and that a lost scroll can be taken up from.

    They repeat between shards, hence the addresses.
    """
    last, at_last = -1, set[Address]()

    def rest() -> Json:
        later = both(query, {"range": {"_seq_no": {"gte": max(last, 0)}}})
        body = {"query": later, "_source": list(fields) or False, "size": size, "sort": ["_seq_no"]}
        return body | {"version": True} | share.slice

    for page in scroll(documents, rest):
        fresh = []
        for hit in page:
            if hit["sort"][0] != last:
                last, at_last = hit["sort"][0], set()
            if (address := Address.of(hit)) not in at_last:
                at_last.add(address)
                fresh.append(hit)
        yield fresh


def both(*queries: Json, but_not: Json | None = None) -> Json:
    """The documents that match all the queries."""
    return {"bool": {"filter": list(queries), "must_not": [but_not] if but_not else []}}


def values_at(source: object, path: str) -> list[object]:
    """A field's values, however the document nests its objects, dotted names and arrays."""
    if isinstance(source, list):
        # A vector is hundreds of numbers, and stays in one piece.
        if not path and source and isinstance(source[0], int | float):
            return source
        return [value for element in source for value in values_at(element, path)]
    if not path:
        return [] if source is None else [source]
    if not isinstance(source, dict):
        return []
    return [
        value
        for key, child in source.items()
        if path == key or path.startswith(f"{key}.")
        for value in values_at(child, path[len(key) + 1 :])
    ]


def _routing(address: Address) -> Json:
    return {} if address.routing is None else {"routing": address.routing}


def _options(address: Address) -> Json:
    return {"retry_on_conflict": _CONFLICT_RETRIES} | _routing(address)
