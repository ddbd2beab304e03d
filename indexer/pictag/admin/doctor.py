"""Finding out what is wrong, and what to do about it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from dcmrm.engine.client import Engine
from dcmrm.engine.connection import Connection
from dcmrm.engine.models import Models
from dcmrm.errors import DcmrmError
from dcmrm.model.tagger import Model
from pictag.admin.status import model_state
from pictag.collection import Collection
from pictag.store import health, indices
from pictag.store.recovery import lost_parts
from pictag.store.schema import FORMAT, PARTS
from pictag.store.store import NoIndex, Store
from pictag.tagging.basis import MODEL_VERSION


@dataclass(frozen=True)
class Finding:
    """A `problem` stops some command from working. A `warning` does not, or not yet."""

    check: str
    status: Literal["ok", "warning", "problem", "skipped"]
    detail: str
    remedy: str | None = None


def doctor(collection: Collection) -> list[Finding]:
    """Check the connection, privileges, disk, index, mapping, encoder and model. A failure is a finding."""
    findings = _run("connection", partial(check_connection, collection))
    is_connected = all(finding.status != "problem" for finding in findings)
    findings += _run("access", partial(check_access, collection))
    if not is_connected:
        return findings
    engine, name, store = collection.engine.failing_fast(), collection.name, None
    try:
        store = Store.open(engine, name, collection.mirrors)
        if lost := lost_parts(store):
            findings += [
                Finding("index", "problem", *_detail_and_remedy(store.damaged(part))) for part in lost
            ]
            store = None
    except NoIndex as error:
        findings.append(Finding("index", "warning", *_detail_and_remedy(error)))
    except DcmrmError as error:
        findings.append(Finding("index", "problem", *_detail_and_remedy(error)))
    findings += _run("privileges", partial(check_privileges, engine, name, store))
    findings += _run("disk", partial(check_disk, engine, name, not collection.url))
    if store:
        findings += _run("shards", partial(check_shards, store))
        findings += _run("index", partial(check_index, store))
        findings += _run("mapping", partial(check_mapping, store))
        findings += _run("encoder", partial(check_encoder, collection, store))
        findings += _run("model", partial(check_model, store))
    return findings


def check_connection(collection: Collection) -> Iterator[Finding]:
    """A user who may not ask for the version has still been let in."""
    versions = health.node_versions(collection.engine.failing_fast())
    more = f": version {', '.join(sorted(set(versions)))}, nodes: {len(versions)}" if versions else ""
    yield Finding("connection", "ok", f"The engine at {collection.engine.address} answers{more}.")
    if isinstance(collection.url, Connection) and not collection.url.verify:
        remedy = "Give the CA file with --ca-file, and unset PICTAG_VERIFY_TLS."
        yield Finding("connection", "warning", "The engine's certificate is not verified.", remedy)


def _run(name: str, check: Callable[[], Iterable[Finding]]) -> list[Finding]:
    try:
        return list(check())
    except DcmrmError as error:
        return [Finding(name, "problem", *_detail_and_remedy(error))]


def _detail_and_remedy(error: DcmrmError) -> tuple[str, str]:
    """An error's last sentence is its remedy, unless the engine refused for a reason that pictag does not know."""
    detail, _, remedy = str(error).rpartition(". ")
    return (f"{detail}.", remedy) if detail else (remedy, "Look for the cause in the engine's log.")


# By default an engine takes no more writes when 5% of its disk is left, but never asks for more than this.
_LOW_SHARE, _AMPLE_BYTES = 0.1, 150e9
# The local node takes none from 300 MB.
_LOW_BYTES = 2e9


def check_access(collection: Collection) -> Iterator[Finding]:
    """A local node that runs holds its owner's indices, whichever engine this command uses."""
    if refuses := collection.node.refuses_strangers():
        yield Finding("access", "ok", "The local engine refuses requests that lack its secret.")
    elif refuses is False:
        detail = "The local engine answers every user and program of this computer."
        yield Finding(
            "access", "problem", detail, "Run `pictag engine status`, which restarts it with a secret."
        )


def check_privileges(engine: Engine, name: str, store: Store | None) -> Iterator[Finding]:
    allowed = health.privileges(engine, name, store)
    if lacking := sorted(own for own in allowed if not allowed[own]):
        remedy = f"Give the user or API key `read`, `write` and `manage` on {name} and {name}--*."
        yield Finding("privileges", "problem", f"Forbidden (403): {', '.join(lacking)}.", remedy)
    else:
        yield Finding("privileges", "ok", f"Allowed: {', '.join(sorted(allowed))}.")


def check_disk(engine: Engine, name: str, is_local: bool) -> Iterator[Finding]:
    remedy = "Free some space on it. Searches and `pictag admin backup` work even when it is full."
    if health.is_disk_full(engine, name):
        yield Finding("disk", "problem", "The engine's disk is full, so it takes no writes.", remedy)
    elif disk := health.fullest_disk(engine):
        free, total = disk
        detail = f"{free / 1e9:,.1f} of {total / 1e9:,.1f} GB are free on the engine's fullest disk."
        if free < (_LOW_BYTES if is_local else max(_LOW_BYTES, min(_LOW_SHARE * total, _AMPLE_BYTES))):
            yield Finding("disk", "warning", detail, remedy)
        else:
            yield Finding("disk", "ok", detail)
    else:
        yield Finding("disk", "skipped", "Seeing the free space takes the cluster privilege `monitor`.")


def check_shards(store: Store) -> Iterator[Finding]:
    """Without the privilege to ask, a lost shard still fails the other checks."""
    colour = health.shard_health(store)
    if colour == "red":
        remedy = "Wait while it recovers, or bring back the node that left. GET /_cluster/allocation/explain says more."
        yield Finding("shards", "problem", "A shard of the index is on no node.", remedy)
    elif colour == "yellow":
        remedy = "Add a node, or ask for fewer with `pictag admin migrate --replicas N`."
        yield Finding("shards", "warning", "A replica has no node to live on.", remedy)
    elif colour:
        yield Finding("shards", "ok", "Every shard is on a node.")
    else:
        yield Finding("shards", "skipped", "Seeing the shards' health takes the cluster privilege `monitor`.")


_MIGRATE = "Run `pictag admin migrate`."


def check_index(store: Store) -> Iterator[Finding]:
    """Its four parts, and what an interrupted command may have left."""
    own = indices.own_indices(store.engine, store.name)
    aliases = {alias for index in own for alias in index.aliases}
    leftovers = [index for index in own if not index.aliases]
    lost = [alias for part in PARTS if (alias := indices.alias_of(store.name, part)) not in aliases]
    if lost:
        remedy = "Point the alias at its index again."
        yield Finding("index", "problem", f"A part of the index is gone: {', '.join(lost)}.", remedy)
    elif store.index.is_blocked:
        remedy = (
            "Run `pictag retag`: it waits for a migration that is running, and lifts the block of one that was killed."
            if leftovers
            else f"Set index.blocks.write to null on {store.index.name}."
        )
        yield Finding("index", "problem", "Writes to the photos are blocked.", remedy)
    else:
        yield Finding("index", "ok", f"{store.name} has format {store.index.mark['format']}.")
    for index in own:
        if indices.damaged_alias(index.name) in index.aliases:
            detail = f"The damaged index {index.name} is kept, since it may hold work that is nowhere else."
            yield Finding(
                "index", "warning", detail, f"If you miss nothing, send the engine DELETE /{index.name}."
            )
    if leftovers:
        yield Finding(
            "index",
            "warning",
            f"A migration or restore has not finished: {', '.join(sorted(index.name for index in leftovers))}.",
            "Unless it is running, repeat it to go on, or run `pictag admin migrate` with no option to discard it.",
        )


def check_mapping(store: Store) -> Iterator[Finding]:
    if store.index.mark["format"] < FORMAT:
        remedy = "Run `pictag admin status`, or any command that uses the photos, to upgrade it."
        yield Finding("mapping", "warning", f"This pictag writes format {FORMAT}.", remedy)
    elif wrong := health.wrong_fields(store):
        yield Finding("mapping", "problem", f"Missing or of another type: {', '.join(wrong)}.", _MIGRATE)
    else:
        yield Finding("mapping", "ok", "Every field is as this pictag expects it.")


def check_encoder(collection: Collection, store: Store) -> Iterator[Finding]:
    """Loads the model if this machine has it, and never downloads it."""
    encoder, stored = collection.open_encoder(store.settings.encoder), store.settings.recipe
    if encoder.recipe != stored:
        detail = f"The vectors were made by {stored}, and this pictag makes {encoder.recipe}."
        yield Finding("encoder", "problem", detail, _MIGRATE)
        return
    if not encoder.is_downloaded:
        remedy = "The next `pictag index` downloads it, which needs the network."
        yield Finding(
            "encoder", "warning", f"The model of {encoder.name} is not in {collection.home}.", remedy
        )
    else:
        encoder.load()
        yield Finding("encoder", "ok", f"{encoder.name} loads.")
    if waiting := store.photos.count(store.photos.to_encode):
        detail = f"Photos that still have an earlier encoder's vector: {waiting:,}."
        yield Finding(
            "encoder", "warning", detail, "Connect their drive and run `pictag index` on their folder."
        )


def check_model(store: Store) -> Iterator[Finding]:
    """Whether the stored model can be read, and the tags are in step with the keywords."""
    if stored := Models(store.state).load(MODEL_VERSION):
        try:
            Model.from_bytes(stored[2])
        except DcmrmError:
            yield Finding("model", "problem", "The stored model cannot be read.", "Run `pictag retag`.")
            return
    if model_state(store) == "current":
        yield Finding("model", "ok", "The tags follow from the latest keywords and rejections.")
    elif store.photos.count(store.photos.usable):
        detail = "The tags do not yet follow from the latest photos, keywords and rejections."
        yield Finding("model", "warning", detail, "Run `pictag retag`.")
    else:
        yield Finding("model", "skipped", "There are no photos to learn from.")
