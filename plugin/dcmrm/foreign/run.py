"""One pass over the documents that have changed, which writes those whose tags differ."""

import uuid
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice, repeat, zip_longest

import orjson

from dcmrm.engine.client import Json
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.engine.scroll import WHOLE, Share
from dcmrm.foreign.checkpoints import Checkpoint, Checkpoints, Visit
from dcmrm.foreign.foreign_index import Address, Updated, both
from dcmrm.foreign.items import Item, ItemReader
from dcmrm.foreign.learning import IMAGES_PAGE_SIZE
from dcmrm.foreign.state import State, digest
from dcmrm.foreign.tag_field import EMPTIED, TagField
from dcmrm.foreign.tagger import Learnt, Tagged, with_corrections
from dcmrm.progress import Progress

LISTED = 1_000
# A page is of one shard. So that several nodes work at once, the pages of a few shards take turns.
_SHARDS_AT_ONCE = 4
_WRITES_AT_ONCE = 2


@dataclass
class AnnotationReport:
    """Each document counts once, as `updated`, `unchanged`, `skipped` or `failed`."""

    updated: int = 0
    unchanged: int = 0
    """They had these tags already."""
    skipped: int = 0
    """They name no image, or have no vector."""
    encoded: int = 0
    """Images."""
    examples: int = 0
    """The documents that the model was learnt from."""
    failed: int = 0
    failures: list[dict[str, str]] = field(default_factory=list)
    """`index`, `id` and `reason` for the first thousand."""
    skips: list[dict[str, str]] = field(default_factory=list)
    """`index` and `id` for the first thousand that were skipped."""
    learnt: bool = False
    """Whether this run has learnt the model."""

    def fail(self, address: Address, reason: str) -> None:
        self.failed += 1
        if len(self.failures) < LISTED:
            self.failures.append({"index": address.index_name, "id": address.id, "reason": reason})

    def skip(self, address: Address) -> None:
        self.skipped += 1
        if len(self.skips) < LISTED:
            self.skips.append({"index": address.index_name, "id": address.id})


@dataclass(frozen=True)
class _Page:
    visit: Visit
    hits: list[Json]
    items: list[Item]
    tagged: list[Tagged]
    bodies: dict[Address, Json]


@dataclass
class Run:
    """Works on one worker's share of the documents that match `query`."""

    tags: TagField
    query: Json
    share: Share
    state: State
    items: ItemReader
    learnt: Learnt | None
    """None if no picture can be read, and the run only says why."""
    progress: Progress
    again: bool = False
    """Whether to take no notice of the checkpoints."""
    is_thorough: bool = True
    """Whether to try the failed documents again, look for changed images, and count the settled documents."""
    report: AnnotationReport = field(default_factory=AnnotationReport)
    _id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def work(self) -> AnnotationReport:
        index, head = self.tags.index, self.learnt and self.learnt.head
        checkpoints = Checkpoints(self.state, digest(head), self.share)
        shards = index.shards()
        index.documents.refresh()
        # By `now`, a query comes to match documents that nobody has written.
        is_fresh = self.again or not head or b'"now' in orjson.dumps(self.query)
        before = [Checkpoint()] * len(shards) if is_fresh else checkpoints.load(shards)
        visits = list(map(Visit, shards, before))
        if not self.is_thorough:
            for visit in visits:
                visit.failed += visit.before.failed
        self._tag(visits)
        self.items.vectors.refresh()
        now = {shard.name: shard for shard in index.shards()}
        index.documents.refresh()
        for visit in visits if self.is_thorough and not self._is_watching else ():
            self._count_settled(visit)
        if head:
            left = (visit for visit in visits if visit.shard.name in now)
            checkpoints.save(
                {own.shard.name: own.checkpoint(now[own.shard.name], self.query, self.share) for own in left}
            )
        if head and self.share.number == 0 and all(own.position < 0 for own in before):
            self.items.vectors.prune(self.tags)
        return self.report

    def _tag(self, visits: list[Visit]) -> None:
        """While one page is tagged, the engine reads the next and writes the last."""
        expected = sum(own.shard.count(self._unsettled(own), WHOLE) for own in visits) // self.share.workers
        writing: deque[tuple[_Page, Future[Updated]]] = deque()
        has_corrections = self.state.taught()[0] > 0
        with (
            self.progress.task("Tagging", expected, "documents") as advance,
            closing(self._pages(visits)) as pages,
            ThreadPoolExecutor(1 + _WRITES_AT_ONCE) as pool,
        ):
            upcoming = pool.submit(next, pages, None)
            while read := upcoming.result():
                upcoming = pool.submit(next, pages, None)
                page = self._page(*read, has_corrections)
                while len(writing) >= _WRITES_AT_ONCE:
                    self._settle(*writing.popleft())
                writing.append((page, pool.submit(self.tags.index.update, page.bodies)))
                advance(len(read[1]))
            while writing:
                self._settle(*writing.popleft())

    @property
    def _is_watching(self) -> bool:
        """An image can change while its document does not."""
        return self.is_thorough and bool(self.items.images) and getattr(self.items.images, "watched", True)

    def _unsettled(self, visit: Visit) -> Json:
        """An update moves a document to the end of the order that it is read in, so it could come again."""
        due = [] if self._is_watching else [visit.before.unsettled(with_failed=self.is_thorough)]
        return both(self.query, *due, but_not={"term": {f"{self.tags.name}.run": self._id}})

    def _pages(self, visits: list[Visit]) -> Generator[tuple[Visit, list[Json]], None, None]:
        fields, first = self.items.fields, self.share.number % max(len(visits), 1)
        size = IMAGES_PAGE_SIZE if fields.image else PAGE_SIZE
        for group in batches(visits[first:] + visits[:first], _SHARDS_AT_ONCE):
            streams: list[Iterator[tuple[Visit, list[Json]]]] = [
                zip(repeat(own), own.shard.pages(self._unsettled(own), fields.read, size, self.share))
                for own in group
            ]
            yield from filter(None, chain.from_iterable(zip_longest(*streams)))

    def _page(self, visit: Visit, hits: list[Json], has_corrections: bool) -> _Page:
        items = self.items.named(hits, check=self.again or self._is_watching)
        if self._is_watching:
            pairs = [own for own in zip(hits, items, strict=True) if not self._is_settled(visit.before, *own)]
            self.report.unchanged += len(hits) - len(pairs)
            hits, items = [hit for hit, _ in pairs], [item for _, item in pairs]
        items = self.items.loaded(items)
        if not self.learnt:
            return _Page(visit, hits, items, [Tagged(None, item.problem) for item in items], {})
        items = with_corrections(self.state, items) if has_corrections else items
        tagged = self.learnt.tag(items)
        updates = (self.learnt.update(item, own, self._id) for item, own in zip(items, tagged, strict=True))
        bodies = {item.address: body for item, body in zip(items, updates, strict=True) if body}
        return _Page(visit, hits, items, tagged, bodies)

    @staticmethod
    def _is_settled(before: Checkpoint, hit: Json, item: Item) -> bool:
        is_same = item.key and item.key == item.stored.get("key") and not item.problem
        return bool(is_same and before.covers(hit["sort"][0]))

    def _settle(self, page: _Page, written: "Future[Updated]") -> None:
        applied, refused = written.result()
        for hit, item, own in zip(page.hits, page.items, page.tagged, strict=True):
            address, is_written = item.address, item.address in page.bodies
            position, version = applied.get(address, (hit["sort"][0], hit["_version"]))
            if problem := refused.get(address) or own.problem:
                self.report.fail(address, problem)
                page.visit.failed.append(position)
                continue
            if is_written and address not in applied:
                continue
            # Any other version shows that somebody wrote the document between the reading and this write.
            if version == hit["_version"] + is_written:
                page.visit.settled.append(position)
            if not own.field:
                self.report.skip(address)
            elif is_written:
                self.report.updated += 1
            else:
                self.report.unchanged += 1

    def _count_settled(self, visit: Visit) -> None:
        """The documents that were not read."""
        if visit.before.position < 0:
            return
        shard = visit.shard
        tagged = both(self.tags.has("run"), but_not={"term": {f"{self.tags.name}.run": EMPTIED}})
        settled = both(self.query, but_not=visit.before.unsettled(with_failed=True))
        self.report.unchanged += shard.count(both(settled, tagged), self.share)
        untagged = both(settled, but_not=tagged)
        if count := shard.count(untagged, self.share):
            hits = chain.from_iterable(shard.pages(untagged, (), LISTED, self.share))
            for hit in islice(hits, min(count, LISTED)):
                self.report.skip(Address.of(hit))
            self.report.skipped += max(count - LISTED, 0)
