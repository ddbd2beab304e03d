"""What every job works on."""

import copy
import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import platformdirs

from dcmrm.engine.client import Engine
from dcmrm.engine.connection import Connection
from dcmrm.errors import StateError
from dcmrm.progress import SILENT, Progress
from dcmrm.words import Word
from pictag.encoders.catalog import open_encoder
from pictag.encoders.protocol import Encoder
from pictag.home import close_home, make_home
from pictag.node.local import LocalNode
from pictag.photo import AnyPath
from pictag.store.indices import check_name
from pictag.store.migration import upgrade
from pictag.store.mirror import Mirrors
from pictag.store.rebuild import recover
from pictag.store.recovery import is_behind, reconcile, repair
from pictag.store.store import Store

DEFAULT_INDEX = "photos"


class Collection:
    """An index of photos in an engine. Nothing is started, loaded or asked until a job needs it.

    With no `url`, the engine is the local node of `home`, which also holds the models and the caches.
    """

    def __init__(
        self,
        index: str = DEFAULT_INDEX,
        *,
        url: str | Connection | None = None,
        home: AnyPath | None = None,
        progress: Progress = SILENT,
    ) -> None:
        self.name = check_name(index)
        self.url = url
        self._home = Path(home or platformdirs.user_data_dir("pictag")).expanduser().absolute()
        close_home(self._home)
        self.progress = progress
        self._encoders: dict[str, Encoder] = {}

    @cached_property
    def home(self) -> Path:
        """Made on first use. Only its owner can read it: keep files in one of `pictag.home.FOLDERS`."""
        return make_home(self._home)

    @property
    def node(self) -> LocalNode:
        """The local node of the home, whether or not it is the engine."""
        return LocalNode(self._home, self.progress)

    @cached_property
    def engine(self) -> Engine:
        return self.node.engine(self.url)

    @cached_property
    def mirrors(self) -> Mirrors:
        """The home's copies of people's work on this index. The local node's port may change, so it has no say."""
        is_local = not self.url or self.node.is_named_by(self.url)
        engine = "local" if is_local else hashlib.sha256(self.engine.address.encode()).hexdigest()[:16]
        return Mirrors(self._home / "corrections" / f"{self.name}@{engine}", self.progress, is_local)

    @cached_property
    def store(self) -> Store:
        """In today's format, to which an earlier release's index is upgraded first."""
        return self.open_store()

    def open_store(self, lexicon: Callable[[], Sequence[Word]] | None = None) -> Store:
        """Open `store` anew. For `lexicon`, see `recovery.repair`."""
        # The upgrade ends with a retag, which asks for the store too.
        store = self.store = Store.open(self.engine, self.name, self.mirrors)
        try:
            was_damaged = repair(store, self.progress, lexicon)
            upgrade(store, self.progress, self._retag)
            if was_damaged and not lexicon:
                self._retag()
        except BaseException:
            self.forget_store()
            raise
        return store

    def _retag(self) -> None:
        from pictag.tagging.retag import retag_if_needed

        reconcile(self.store, self.progress)
        retag_if_needed(self)

    def writable_store(self) -> Store:
        """The store as it is now, ready for writes."""
        if "store" in vars(self):
            self.store.reload()
        recover(self.store, self.progress)
        if is_behind(self.store):
            reconcile(self.store, self.progress)
        return self.store

    def reporting_to(self, progress: Progress) -> "Collection":
        """A copy with its own store. It shares the engine, and the encoders that are open."""
        own = copy.copy(self)
        own.progress, own._encoders = progress, dict(self._encoders)
        own.forget_store()
        return own

    def forget_store(self) -> None:
        """After the index was made or dropped."""
        vars(self).pop("store", None)

    def open_encoder(self, name: str) -> Encoder:
        """Any encoder, loaded at most once."""
        if name not in self._encoders:
            self._encoders[name] = open_encoder(name, self.home, self.progress)
        return self._encoders[name]

    @property
    def encoder(self) -> Encoder:
        """The encoder that made the index's vectors."""
        settings = self.store.settings
        encoder = self.open_encoder(settings.encoder)
        if encoder.recipe != settings.recipe:
            raise StateError(
                f"The vectors of the index {self.name} were made by {settings.recipe}, and this pictag makes "
                f"{encoder.recipe}. They must not mix: run `pictag admin migrate`."
            )
        return encoder
