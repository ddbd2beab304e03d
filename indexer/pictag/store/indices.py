"""Making, listing and deleting the indices behind a collection's aliases."""

import re
from dataclasses import dataclass

from dcmrm.engine.client import Engine, Json
from dcmrm.engine.creation import put_index
from dcmrm.engine.dialect import Dialect
from dcmrm.engine.refusals import WITHHELD
from dcmrm.errors import EngineError, StateError, UsageError
from pictag.store.schema import PARTS, IndexSettings, index_body

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,199}")
_SUFFIX = re.compile(rf"--(?P<part>{'|'.join(PARTS)})(-(?P<generation>\d+))?$")


@dataclass(frozen=True)
class Index:
    """An index as the engine describes it."""

    name: str
    aliases: frozenset[str]
    mark: Json
    """Its `_meta.pictag`; empty if pictag did not make it."""
    is_blocked: bool
    uuid: str
    """Differs between any two indices, whatever their names and engines."""
    facts: tuple[str, ...]
    """The fields that extractors have filled."""

    @property
    def generation(self) -> int:
        return int(self.name.rpartition("-")[2])


def check_name(name: str) -> str:
    """A collection's name goes into URLs, where a star or a comma would reach other indices."""
    if not _NAME.fullmatch(name) or _SUFFIX.search(name):
        raise UsageError(
            f"{name!r} cannot name an index. Use lower-case letters, digits, `.`, `_` and `-`, "
            "and none of the endings `--photos`, `--texts`, `--lexicon` and `--state`."
        )
    return name


def alias_of(name: str, part: str) -> str:
    """The photos go by the collection's own name."""
    return name if part == "photos" else f"{name}--{part}"


def index_of(name: str, part: str, generation: int) -> str:
    """A rebuild makes the next generation and moves the alias to it."""
    return f"{name}--{part}-{generation}"


def write_alias(index: str) -> str:
    """Photos are written through this alias, which goes with its index: no write can stray into the next one."""
    return f"{index}-writes"


def damaged_alias(index: str) -> str:
    """Marks a damaged index that has been replaced, and keeps it from being deleted as a leftover."""
    return f"{index}-damaged"


def part_of(index: str) -> str:
    """One of `PARTS`."""
    return index.rpartition("--")[2].partition("-")[0]


def alias_options(engine: Engine, index: str) -> Json:
    """The index's aliases, each with its filter and routing."""
    return dict(engine.request("GET", f"/{index}/_alias")[index]["aliases"])


def cluster_name(engine: Engine) -> str | None:
    """It outlasts the loss of the cluster's data. None without the privilege `monitor`."""
    try:
        return str(
            engine.request("GET", "/_nodes/_local", None, {"filter_path": "cluster_name"})["cluster_name"]
        )
    except EngineError as error:
        if error.status not in WITHHELD:
            raise
        return None


def dropped_lineages(engine: Engine, name: str) -> list[str]:
    """Of the collections of this name that were dropped while other homes had copies of their work."""
    return [
        own for index in describe(engine, index_of(name, "state", 0)) for own in index.mark.get("dropped", ())
    ]


def record_drop(engine: Engine, name: str, lineage: str) -> None:
    """An empty index holds the record, since nothing else can be written with privileges on indices alone."""
    index, earlier = index_of(name, "state", 0), dropped_lineages(engine, name)
    mappings = {"_meta": {"pictag": {"dropped": [*earlier, lineage]}}}
    if earlier:
        engine.request("PUT", f"/{index}/_mapping", mappings)
    else:
        put_index(engine, index, {"settings": {"auto_expand_replicas": "0-1"}, "mappings": mappings})


def describe(engine: Engine, pattern: str) -> list[Index]:
    """The indices that a name, an alias or a pattern stands for."""
    wanted = "*.aliases,*.mappings._meta.pictag,*.settings.index.blocks.write,*.settings.index.uuid"
    wanted += ",*.mappings.properties.facts.properties.*.type"
    try:
        answer = engine.request("GET", f"/{pattern}", None, {"filter_path": wanted})
    except EngineError as error:
        if error.kind == "index_not_found_exception":
            return []
        raise
    return [
        Index(
            name,
            frozenset(body.get("aliases", ())),
            body.get("mappings", {}).get("_meta", {}).get("pictag", {}),
            body["settings"]["index"].get("blocks", {}).get("write") == "true",
            body["settings"]["index"]["uuid"],
            tuple(body.get("mappings", {}).get("properties", {}).get("facts", {}).get("properties", ())),
        )
        for name, body in answer.items()
    ]


def own_indices(engine: Engine, name: str) -> list[Index]:
    """Every index that pictag made for this collection, whether or not an alias points to it."""
    return [
        index
        for index in describe(engine, f"{name}--*")
        if index.mark.get("name") == name and _SUFFIX.fullmatch(index.name.removeprefix(name))
    ]


def refuse_foreign(engine: Engine, name: str, index: Index) -> None:
    """Raise unless pictag made the index for this collection."""
    if index.mark.get("name") != name:
        raise StateError(
            f"The index {index.name} at {engine.address} was not made by pictag under the name {name}, "
            "and is left alone. Choose another name with --index, or tag it in place with `pictag annotate`."
        )


def create_index(
    engine: Engine, name: str, part: str, generation: int, settings: IndexSettings, dialect: Dialect
) -> Dialect:
    """Make one index, unless it is there, with as much of `dialect` as the engine takes. Returns that much.

    Asking by trying needs no privilege beyond creating the index, and no table of versions and plugins.
    """
    index = index_of(name, part, generation)
    while True:
        try:
            put_index(engine, index, index_body(name, part, settings, dialect))
        except EngineError as error:
            if error.kind == "resource_already_exists_exception":
                for existing in describe(engine, index):
                    refuse_foreign(engine, name, existing)
                return dialect
            lesser = dialect.without(str(error).replace(index, "")) if error.status == 400 else None
            if lesser is None:
                raise
            dialect = lesser
        else:
            return dialect


def delete_index(engine: Engine, index: str) -> None:
    """Delete an index by its own name, if it is still there."""
    engine.request("DELETE", f"/{index}", None, {"ignore_unavailable": "true"})


def block_writes(engine: Engine, index: str, is_blocked: bool) -> None:
    """Blocking returns only when the writes in flight have ended."""
    if is_blocked:
        engine.request("PUT", f"/{index}/_block/write")
    else:
        engine.request("PUT", f"/{index}/_settings", {"index.blocks.write": None})
