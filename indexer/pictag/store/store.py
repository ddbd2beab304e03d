"""A collection in the engine: four indices behind aliases, and their settings."""

from collections.abc import Callable
from dataclasses import asdict, fields, replace
from functools import cached_property

from dcmrm.engine.analysis import ANALYZER, PLAIN_ANALYZER, Analyzer, token_filter
from dcmrm.engine.client import Engine
from dcmrm.engine.dialect import Dialect, read_analysis
from dcmrm.engine.documents import Documents
from dcmrm.errors import DcmrmError, NotFound
from pictag.store import indices
from pictag.store.indices import Index
from pictag.store.lease import Lease
from pictag.store.photos import Photos
from pictag.store.schema import FORMAT, PARTS, IndexSettings
from pictag.store.words import Lexicon


class NoIndex(NotFound):
    """The engine has no collection of that name."""


class Store:
    """Get one from `open` or `create`."""

    index: Index

    def __init__(self, engine: Engine, name: str, index: Index, *, by_alias: bool = True) -> None:
        self.engine = engine
        self.name = name
        self._by_alias = by_alias
        self._adopt(index)

    @classmethod
    def open(cls, engine: Engine, name: str) -> "Store":
        """Raises `NoIndex` if there is none, and refuses a foreign index or a newer format.

        An older format has to pass `migration.upgrade` before its photos can be read.
        """
        return cls(engine, name, _photos_index(engine, name))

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
        for part in PARTS:
            for index in indices.describe(engine, indices.alias_of(indices.check_name(name), part)):
                indices.refuse_foreign(engine, name, index)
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
        actions = [{"add": {"alias": own, "index": names[own], "is_write_index": True}} for own in names]
        actions.append({"add": {"alias": indices.write_alias(names[name]), "index": names[name]}})
        engine.request("POST", "/_aliases", {"actions": actions})
        return cls.open(engine, name)

    def documents(self, part: str) -> Documents:
        """One of `PARTS`, as plain documents."""
        if self._by_alias:
            return Documents(self.engine, indices.alias_of(self.name, part))
        return Documents(
            self.engine, indices.index_of(self.name, part, self.index.generation), is_alias=False
        )

    @property
    def photos(self) -> Photos:
        documents, alias = self.documents("photos"), indices.write_alias(self.index.name)
        writes = Documents(self.engine, alias) if alias in self.index.aliases else documents
        return Photos(
            documents, self.analyzer, self.dialect, self.settings.recipe, writes, self._renewed_photos
        )

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.documents("lexicon"), self.analyzer)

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

    def _renewed_photos(self) -> Photos:
        self.reload()
        return self.photos

    def _adopt(self, index: Index) -> None:
        self.index = index
        self.settings = IndexSettings(
            **{field.name: index.mark[field.name] for field in fields(IndexSettings)}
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


def drop(engine: Engine, name: str) -> bool:
    """Delete every index that pictag made for the collection, and return whether there was one."""
    for index in indices.describe(engine, indices.check_name(name)):
        indices.refuse_foreign(engine, name, index)
    own = indices.own_indices(engine, name)
    if own:
        indices.delete_index(engine, ",".join(index.name for index in own))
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
        raise DcmrmError(
            f"The index {name} has format {stored}, and this pictag knows formats up to {FORMAT}. Upgrade pictag."
        )
    return found[0]
