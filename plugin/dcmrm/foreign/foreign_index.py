"""Somebody's own index: any ids, any routing, and perhaps several indices behind one name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias
from urllib.parse import quote

from dcmrm.engine.bulk import Action, bulk
from dcmrm.engine.client import Engine, Json
from dcmrm.engine.connection import Connection
from dcmrm.engine.documents import Documents
from dcmrm.engine.scroll import scroll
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

    def pages(self, query: Json, fields: Sequence[str], size: int) -> Iterator[list[Json]]:
        """The matching documents, each once unless somebody changes it meanwhile.

        Sequence numbers are the one order that every index has and that a lost scroll can be taken up from.
        They repeat between shards, hence the addresses.
        """
        last, at_last = -1, set[Address]()

        def rest() -> Json:
            later = {"bool": {"filter": [query, {"range": {"_seq_no": {"gte": max(last, 0)}}}]}}
            return {"query": later, "_source": list(fields) or False, "size": size, "sort": ["_seq_no"]}

        for page in scroll(self.documents, rest):
            fresh = []
            for hit in page:
                if hit["sort"][0] != last:
                    last, at_last = hit["sort"][0], set()
                if (address := Address.of(hit)) not in at_last:
                    at_last.add(address)
                    fresh.append(hit)
            yield fresh

    def update(self, bodies: dict[Address, Json]) -> tuple[int, dict[Address, str]]:
        """How many of the partial updates applied, and why others did not. A deleted document stays deleted."""
        # `bulk` reports by id, so ids that differ only in routing go into separate calls.
        groups: dict[tuple[str, int], dict[str, Address]] = defaultdict(dict)
        for address in bodies:
            turn = 0
            while address.id in groups[address.index_name, turn]:
                turn += 1
            groups[address.index_name, turn][address.id] = address
        applied, refused = 0, {}
        for (index, _), group in groups.items():
            actions = [Action("update", own.id, bodies[own], _options(own)) for own in group.values()]
            written = bulk(self.engine, quote(index), actions)
            applied += len(group) - len(written.conflicts) - len(written.failures)
            for identifier, reason in written.failures.items():
                refused[group[identifier]] = f"the engine refused it: {reason}"
            for address in self._existing(index, [group[identifier] for identifier in written.conflicts]):
                refused[address] = "another writer kept changing it"
        return applied, refused

    def _existing(self, index: str, addresses: list[Address]) -> list[Address]:
        if not addresses:
            return []
        wanted = [{"_id": own.id, "_source": False} | _routing(own) for own in addresses]
        answers = self.engine.request("POST", f"/{quote(index)}/_mget", {"docs": wanted})["docs"]
        return [own for own, answer in zip(addresses, answers, strict=True) if answer.get("found")]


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
