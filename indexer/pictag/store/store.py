"""A collection in the engine: four indices behind aliases, and their settings."""

import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, fields, replace
from functools import cached_property, partial

from dcmrm.engine.analysis import ANALYZER, PLAIN_ANALYZER, Analyzer, token_filter
from dcmrm.engine.bulk import Action
from dcmrm.engine.client import Engine, Json
from dcmrm.engine.dialect import Dialect, read_analysis
from dcmrm.engine.documents import Documents
from dcmrm.engine.lease import Lease
from dcmrm.errors import DamagedIndex, EngineError, NotFound, StateError
from pictag.store import indices
from pictag.store.indices import Index
from pictag.store.mirror import Mirror, Mirrors
from pictag.store.photos import Photos
from pictag.store.schema import FORMAT, PARTS, IndexSettings
from pictag.store.stored_lexicon import Lexicon

MIRROR_PREFIX = "mirror-"
"""Of the state's records that concern the homes' copies."""
_KEEPER, _DELETED = f"{MIRROR_PREFIX}keeper", f"{MIRROR_PREFIX}deleted-"
# Replicas refresh at different moments. A process that keeps to one copy of each shard never sees time run backwards.
_READER = uuid.uuid4().hex


class NoIndex(NotFound):
    """The engine has no collection of that name."""


class Store:
    """Get one from `open` or `create`."""

    index: Index
    mirrors: Mirrors | None = None
    """With these, every write of people's work also goes to the home."""

    def __init__(self, engine: Engine, name: str, index: Index, *, by_alias: bool = True) -> None:
        self.engine = engine
        self.name = name
        self._by_alias = by_alias
        self._adopt(index)

    @classmethod
    def open(cls, engine: Engine, name: str, mirrors: Mirrors | None = None) -> "Store":
        """Raises `NoIndex` if there is none, and refuses a foreign index or a newer format.

        An older format has to pass `migration.upgrade` before its photos can be read.
        """
        store = cls(engine, name, _photos_index(engine, name))
        store.mirrors = mirrors
        return store

    @classmethod
    def create(
        cls,
        engine: Engine,
        name: str,
        settings: IndexSettings,
        fill: Callable[["Store"], None] | None = None,
        generation: int = 1,
    ) -> "Store":
        """Make the collection, or open the one that another command has just made.

        `fill` writes the first documents. The aliases come after it, so nobody sees a half-made collection.
        """
        present = set()
        # The photos come last, so that a collection which appears meanwhile is seen whole.
        for part in reversed(PARTS):
            for index in indices.describe(engine, indices.alias_of(indices.check_name(name), part)):
                indices.refuse_foreign(engine, name, index)
                present.add(part)
        if "photos" in present:
            return cls.open(engine, name)
        if present:
            # These parts have outlived their photos, and stay in use as they are.
            generation = time.time_ns() // 1_000_000
        dialect = Dialect() if settings.metric == "cosine" else Dialect(nearest=None)
        for part in PARTS:
            dialect = indices.create_index(engine, name, part, generation, settings, dialect)
        hidden = cls(
            engine,
            name,
            indices.describe(engine, indices.index_of(name, "photos", generation))[0],
            by_alias=False,
        )
        if fill:
            fill(hidden)
        # An alias can have one write index only, so of two generations that race for the name, one fails.
        names = {indices.alias_of(name, part): indices.index_of(name, part, generation) for part in PARTS}
        unused = [names.pop(indices.alias_of(name, part)) for part in present]
        actions = [{"add": {"alias": own, "index": names[own], "is_write_index": True}} for own in names]
        actions += [{"remove_index": {"index": index}} for index in unused]
        actions.append({"add": {"alias": indices.write_alias(names[name]), "index": names[name]}})
        engine.request("POST", "/_aliases", {"actions": actions})
        return cls.open(engine, name)

    def documents(self, part: str) -> Documents:
        """One of `PARTS`, as plain documents."""
        if self._by_alias:
            alias = indices.alias_of(self.name, part)
            return Documents(self.engine, alias, preference=_READER, on_damage=partial(self.damaged, part))
        return Documents(
            self.engine, indices.index_of(self.name, part, self.index.generation), is_alias=False
        )

    @property
    def photos(self) -> Photos:
        alias = indices.write_alias(self.index.name)
        writes = Documents(self.engine, alias, on_damage=partial(self.damaged, "photos"))
        return Photos(self, writes if alias in self.index.aliases else self.documents("photos"))

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.documents("lexicon"), self.analyzer, self.enrolled_mirror)

    @property
    def texts(self) -> Documents:
        """The passages that corpus extension accepted."""
        return self.documents("texts")

    @property
    def state(self) -> Documents:
        """Small records by id: the model, the lease and the jobs' own."""
        return self.documents("state")

    @cached_property
    def lease(self) -> Lease:
        """Held while the lexicon, the model or the indices themselves change."""
        return Lease(self.state)

    @property
    def lineage(self) -> str:
        """Stays the same through rebuilds and recoveries. A collection that is made anew after a drop has another."""
        return str(self.index.mark.get("lineage", self.index.uuid))

    @property
    def heritage(self) -> Json:
        """What an index that takes this one's place takes over into its mark.

        `as_of` is in the mark of an index that was filled from a backup or a mirror: the time up to which that
        was complete, and the time of the filling.
        """
        return {"lineage": self.lineage, "as_of": self.index.mark.get("as_of")}

    @property
    def mirror(self) -> Mirror | None:
        return self.mirrors.of(self.lineage) if self.mirrors else None

    def enrolled_mirror(self) -> Mirror | None:
        """The mirror, ready for a write."""
        if (mirror := self.mirror) and "keeper" not in mirror.notes():
            self.enrol()
        return mirror

    def enrol(self) -> bool:
        """Tell the index of this home's mirror. Returns whether it may get writes that the mirror does not see."""
        if not (mirror := self.mirror):
            return True
        if "keeper" not in (notes := mirror.notes()):
            notes = {"keeper": uuid.uuid4().hex, "cluster": indices.cluster_name(self.engine)}
            mirror.note(**notes, lineage=self.lineage, settings=asdict(self.settings))
        keeper = None if notes.get("is_shared") or mirror.has_failed else notes["keeper"]
        if not (found := self.state.get([_KEEPER])):
            self.state.write([Action("create", _KEEPER, {"id": _KEEPER, "keeper": keeper})]).raise_failures()
            found = self.state.get([_KEEPER])
        # Another's entry may not have reached the replica that was read.
        enrolled = found[_KEEPER].source["keeper"] if found else ""
        if enrolled not in (keeper, None):
            self.state.put([{"id": _KEEPER, "keeper": None}])
        is_shared = keeper is None or enrolled != keeper
        if is_shared and not notes.get("is_shared"):
            mirror.note(is_shared=True)
        return is_shared

    def is_shared(self) -> bool:
        """Whether another home may have a mirror. It only reads."""
        found, notes = self.state.get([_KEEPER]), self.mirror.notes() if self.mirror else {}
        return bool(
            notes.get("is_shared") or (found and found[_KEEPER].source["keeper"] != notes.get("keeper", ""))
        )

    def forget_copies(self, ids: Sequence[str]) -> None:
        """Before photos are deleted. Other homes learn of it from records in the state."""
        if self.mirror:
            self.mirror.delete("photos", ids)
        if self.is_shared():
            self.state.put({"id": _DELETED + own} for own in ids)

    def keep_copies(self, ids: Sequence[str]) -> None:
        """Take back `forget_copies` for photos that were not deleted after all."""
        self.state.delete(_DELETED + own for own in ids)

    def deleted_elsewhere(self, ids: Sequence[str]) -> list[str]:
        """Those of the photos that were deleted on purpose."""
        return [own.removeprefix(_DELETED) for own in self.state.get(_DELETED + own for own in ids)]

    def note_settings(self) -> None:
        """An index that is made again from the mirror gets these."""
        if self.mirror and self.mirror.notes():
            self.mirror.note(settings=asdict(self.settings))

    def damaged(self, part: str) -> DamagedIndex:
        """The error for a part that cannot be read. A shard can go on running with damaged files, so it is noted."""
        for index in indices.describe(self.engine, indices.alias_of(self.name, part)):
            if self.mirror:
                self.mirror.note(damaged=self.mirror.notes().get("damaged", {}) | {part: index.uuid})
        return DamagedIndex(
            f"The {part} part of the index {self.name} at {self.engine.address} is damaged or gone. "
            "Run `pictag index FOLDER`, which makes it anew from what can be read and the home's copy of your work."
        )

    def reload(self) -> bool:
        """Take up what other commands have changed, and return whether they changed anything."""
        index = _photos_index(self.engine, self.name)
        has_changed = (index.name, index.mark) != (self.index.name, self.index.mark)
        if has_changed:
            self._adopt(index)
        self.index = index
        return has_changed

    def is_unused(self) -> bool:
        """Whether it holds nothing but a lexicon file's words."""
        self.photos.documents.refresh()
        if self.photos.count() or self.texts.count():
            return False
        return all(word.origin == "lexicon" and not word.removed for word in self.lexicon.words())

    def set_top(self, top: int | None) -> None:
        """Call it with the lease held."""
        self.remember(replace(self.settings, top=top))

    def remember(self, settings: IndexSettings, **more: object) -> None:
        """Store settings that need no rebuild, and more of the index's mark. Call it with the lease held."""
        mark = self.index.mark | asdict(settings) | more
        self.engine.request("PUT", f"/{self.index.name}/_mapping", {"_meta": {"pictag": mark}})
        self._adopt(replace(self.index, mark=mark))
        self.note_settings()

    def set_replicas(self, replicas: int) -> None:
        """Call it with the lease held."""
        aliases = ",".join(indices.alias_of(self.name, part) for part in PARTS)
        change = {"auto_expand_replicas": False, "number_of_replicas": replicas}
        self.engine.request("PUT", f"/{aliases}/_settings", {"index": change})
        self.remember(replace(self.settings, replicas=replicas))

    def _adopt(self, index: Index) -> None:
        self.index = index
        self.settings = IndexSettings(
            **{
                field.name: index.mark[field.name]
                for field in fields(IndexSettings)
                if field.name in index.mark
            }
        )
        self.dialect = Dialect(**index.mark["dialect"])
        self.analyzer = self._analyzer(ANALYZER)
        self.plain_analyzer = self._analyzer(PLAIN_ANALYZER)

    def _analyzer(self, name: str) -> Analyzer:
        missing_filters = None
        if not self.dialect.has_filters:
            forms = self.settings.forms if name == ANALYZER else {}
            missing_filters = token_filter(read_analysis(), ANALYZER, forms)
        return Analyzer(self.engine, self.documents("photos").name, name, missing_filters)


def drop(engine: Engine, name: str, mirrors: Mirrors | None = None) -> bool:
    """Delete every index that pictag made for the collection, and return whether there was one.

    With `mirrors`, no copy of its work will come back, from this home or another.
    """
    shared = None
    for index in indices.describe(engine, indices.check_name(name)):
        indices.refuse_foreign(engine, name, index)
        if mirrors:
            lineage, keeper = index.mark.get("lineage", index.uuid), None
            own_keeper = mirrors.of(lineage).notes().get("keeper", "")
            with suppress(EngineError):
                found = Documents(engine.failing_fast(), indices.alias_of(name, "state")).get([_KEEPER])
                keeper = found[_KEEPER].source["keeper"] if found else own_keeper
            shared = lineage if keeper != own_keeper else None
    if mirrors:
        mirrors.erase()
    own = indices.own_indices(engine, name)
    if own:
        indices.delete_index(engine, ",".join(index.name for index in own))
    if shared:
        # Only now, since a drop may be what makes room on a full disk.
        indices.record_drop(engine, name, shared)
    return bool(own)


def _photos_index(engine: Engine, name: str) -> Index:
    found = indices.describe(engine, indices.check_name(name))
    if not found:
        raise NoIndex(
            f"There is no index named {name} at {engine.address}. Make it with `pictag index FOLDER`."
        )
    for index in found:
        indices.refuse_foreign(engine, name, index)
    if (stored := found[0].mark["format"]) > FORMAT:
        raise StateError(
            f"The index {name} has format {stored}, and this pictag knows formats up to {FORMAT}. Upgrade pictag."
        )
    return found[0]
