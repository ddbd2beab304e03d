"""The two readings of an index that tag it: a light one to draw the sample, and a whole one."""

import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from dcmrm.engine.client import Json
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.plugin.foreign import Address, values_at
from dcmrm.plugin.items import Fields, Item, own_values, read_item
from dcmrm.plugin.report import AnnotationReport
from dcmrm.plugin.sample import Sample
from dcmrm.plugin.tag_field import TagField, has_tags, tag_values
from dcmrm.plugin.tagger import Tagger
from dcmrm.progress import Progress

_LIGHT_PAGE_SIZE = 2_000


class Run:
    """Works on the documents that match `query`, and fills in `report`."""

    def __init__(
        self, tags: TagField, fields: Fields, query: Json, is_unit: bool, progress: Progress
    ) -> None:
        self.query = query
        self.total = tags.index.documents.count(query)
        self.report = AnnotationReport()
        self._tags = tags
        self._fields = fields
        self._is_unit = is_unit
        self._progress = progress
        self._id = uuid.uuid4().hex
        members = ("tags", "tag_words", "scores", "encoded")
        self._read_fields = [*fields.inputs, *(f"{tags.name}.{member}" for member in members)]

    def sample(self) -> Sample:
        return Sample.draw(self._survey(), self._read)

    def tag(self, tagger: Tagger, dimensions: int, top: int | None) -> None:
        """While one page is tagged, the engine reads the next and writes the last."""
        pages = self._tags.index.pages(
            self._tags.not_in_run(self.query, self._id), self._read_fields, PAGE_SIZE
        )
        written: Future[None] | None = None
        with (
            self._progress.task("Tagging", self.total, "documents") as advance,
            ThreadPoolExecutor(2) as pool,
        ):
            upcoming = pool.submit(lambda: next(pages, None))
            while (page := upcoming.result()) is not None:
                upcoming = pool.submit(lambda: next(pages, None))
                bodies, problems = self._changes(page, tagger, dimensions, top)
                if written:
                    written.result()
                written = pool.submit(self._write, bodies, problems)
                advance(len(page))
            if written:
                written.result()

    def _survey(self) -> Iterator[Item]:
        """The documents that may have a vector. Where its field is not searchable, that is all of them."""
        index, spoken = self._tags.index, [*self._fields.text, *self._fields.keywords]
        has_vector = {"exists": {"field": self._fields.vector or f"{self._tags.name}.run"}}
        query: Json = {"bool": {"filter": [self.query, has_vector]}}
        if not (total := index.documents.count(query)):
            query, total = self.query, self.total
        absent = set(spoken)
        with self._progress.task("Reading the index", total, "documents") as advance:
            for page in index.pages(query, spoken, _LIGHT_PAGE_SIZE):
                absent = {
                    name for name in absent if not any(values_at(hit.get("_source"), name) for hit in page)
                }
                yield from self._items(page)
                advance(len(page))
        for name in sorted(absent if total else ()):
            self._progress.note(f"Warning: no document has the field {name} in its _source.")

    def _read(self, addresses: set[Address]) -> Iterator[Item]:
        for ids in batches({address.id for address in addresses}, _LIGHT_PAGE_SIZE):
            for page in self._tags.index.pages({"ids": {"values": ids}}, self._read_fields, PAGE_SIZE):
                yield from self._items([hit for hit in page if Address.of(hit) in addresses])

    def _items(self, hits: Sequence[Json]) -> list[Item]:
        return [read_item(hit, self._fields, self._is_unit) for hit in hits]

    def _changes(
        self, page: list[Json], tagger: Tagger, dimensions: int, top: int | None
    ) -> tuple[dict[Address, Json], dict[Address, str]]:
        """A document that has lost its picture loses its tags."""
        items = self._items(page)
        usable = [item for item in items if item.vector is not None and len(item.vector) == dimensions]
        tagged = dict(zip(usable, tagger.tag(usable, top), strict=True))
        bodies, problems = {}, {}
        for hit, item in zip(page, items, strict=True):
            values, stored = tagged.get(item) or tag_values({}, {}), own_values(hit, self._fields)
            if item.problem:
                problems[item.address] = item.problem
            elif item.vector is not None and item not in tagged:
                problems[item.address] = f"its vector has {len(item.vector)} dimensions, not {dimensions}"
            if not has_tags(stored, values) or (item in tagged and "tags" not in stored):
                bodies[item.address] = self._tags.update(values, self._id)
            elif item in tagged:
                self.report.unchanged += 1
            else:
                self.report.skipped += 1
        return bodies, problems

    def _write(self, bodies: dict[Address, Json], problems: dict[Address, str]) -> None:
        applied, refused = self._tags.index.update(bodies)
        self.report.record(applied, problems | refused)
