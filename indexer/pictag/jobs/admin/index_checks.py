"""The checks of `doctor` on the index and its models. None of them changes the index."""

from collections.abc import Iterator

from dcmrm.engine import indices
from dcmrm.engine.client import Json
from dcmrm.engine.models import Models
from dcmrm.engine.schema import ANALYSED_PARTS, FORMAT, PARTS, index_body
from dcmrm.engine.store import Store
from dcmrm.errors import DcmrmError
from dcmrm.model.tagger import Model
from pictag.encoders.store import ModelStore
from pictag.jobs.admin.finding import Finding
from pictag.jobs.admin.status import model_state, to_encode
from pictag.jobs.basis import MODEL_VERSION
from pictag.jobs.collection import Collection

_MIGRATE = "Run `pictag admin migrate`."


def check_index(store: Store) -> Iterator[Finding]:
    """Its four parts, and what an interrupted command may have left."""
    own = indices.own_indices(store.engine, store.name)
    aliases = {alias for index in own for alias in index.aliases}
    leftovers = [index for index in own if not index.aliases]
    lost = [alias for part in PARTS if (alias := indices.alias_of(store.name, part)) not in aliases]
    if lost:
        remedy = "Point the alias at its index again, or restore a backup under another --index."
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
    if leftovers:
        yield Finding(
            "index",
            "warning",
            f"A migration or restore has not finished: {', '.join(sorted(index.name for index in leftovers))}.",
            "Unless it is running, repeat it to go on, or run `pictag admin migrate` with no option to discard it.",
        )


def check_mapping(store: Store) -> Iterator[Finding]:
    """Fields that somebody has added do no harm."""
    wrong = []
    for part in ANALYSED_PARTS:
        wanted = _types(index_body(store.name, part, store.settings, store.dialect)["mappings"])
        (index,) = store.engine.request("GET", f"/{store.documents(part).name}/_mapping").values()
        wrong += sorted(field for field, _ in wanted - _types(index["mappings"]))
    if wrong:
        yield Finding("mapping", "problem", f"Missing or of another type: {', '.join(wrong)}.", _MIGRATE)
    elif store.index.mark["format"] < FORMAT:
        yield Finding("mapping", "warning", f"This pictag writes format {FORMAT}.", _MIGRATE)
    else:
        yield Finding("mapping", "ok", "Every field is as this pictag expects it.")


def check_encoder(collection: Collection, store: Store) -> Iterator[Finding]:
    """Loads the model if this machine has it, and never downloads it."""
    encoder, stored = collection.open_encoder(store.settings.encoder), store.settings.recipe
    folder = ModelStore(collection.home, collection.progress).folder
    if encoder.recipe != stored:
        detail = f"The vectors were made by {stored}, and this pictag makes {encoder.recipe}."
        yield Finding("encoder", "problem", detail, _MIGRATE)
        return
    if encoder.reads_text and not (folder / encoder.recipe).is_dir():
        remedy = "The next `pictag index` downloads it, which needs the network."
        yield Finding("encoder", "warning", f"The model of {encoder.name} is not in {folder}.", remedy)
    else:
        encoder.load()
        yield Finding("encoder", "ok", f"{encoder.name} loads.")
    if waiting := store.photos.documents.count(to_encode(store)):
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
    elif store.photos.documents.count(store.photos.usable):
        detail = "The tags do not yet follow from the latest photos, keywords and rejections."
        yield Finding("model", "warning", detail, "Run `pictag retag`.")
    else:
        yield Finding("model", "skipped", "There are no photos to learn from.")


def _types(mapping: Json, prefix: str = "") -> set[tuple[str, str]]:
    types = set()
    for name, field in mapping.get("properties", {}).items():
        types |= {(prefix + name, field.get("type", "object")), *_types(field, f"{prefix}{name}.")}
    return types
