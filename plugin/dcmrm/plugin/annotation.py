"""Tagging the documents of an index in place, and taking the tags off again."""

import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from dcmrm.engine.client import Json
from dcmrm.engine.documents import EVERYTHING, PAGE_SIZE
from dcmrm.errors import DcmrmError, UsageError
from dcmrm.model.evidence import Metric
from dcmrm.plugin.foreign import Address, ForeignIndex, Where, values_at
from dcmrm.plugin.images import Images, encode_images
from dcmrm.plugin.items import Fields, Item, own_values, read_item
from dcmrm.plugin.sample import Sample
from dcmrm.plugin.tag_field import DEFAULT_FIELD, TagField, has_tags, tag_values
from dcmrm.plugin.tagger import EncodeTexts, Tagger
from dcmrm.progress import SILENT, Progress
from dcmrm.words import Word

_LISTED_FAILURES = 1_000


@dataclass
class AnnotationReport:
    """Counts of documents."""

    updated: int = 0
    unchanged: int = 0
    """They had these tags already."""
    skipped: int = 0
    """They have no vector, or no image that can be read."""
    encoded: int = 0
    examples: int = 0
    """Those that the model was learnt from."""
    failed: int = 0
    failures: list[dict[str, str]] = field(default_factory=list)
    """`index`, `id` and `reason` for the first thousand."""

    def _record(self, updated: int, problems: dict[Address, str]) -> None:
        self.updated += updated
        self.failed += len(problems)
        for address, reason in list(problems.items())[: _LISTED_FAILURES - len(self.failures)]:
            self.failures.append({"index": address.index_name, "id": address.id, "reason": reason})


def annotate(
    where: Where,
    index: str,
    fields: Fields,
    *,
    words: Sequence[Word] = (),
    encode_texts: EncodeTexts | None = None,
    images: Images | None = None,
    metric: Metric = "cosine",
    top: int | None = None,
    query: Json | None = None,
    progress: Progress = SILENT,
) -> AnnotationReport:
    """Tag the documents that match `query`, by partial updates of `fields.tags`. Call it again to resume or renew.

    `encode_texts` gives unit vectors (n, d) in the space of the documents' vectors. With it any of `words` can be
    a tag; without it, only what the documents' keywords and text teach. `top` gives each exactly that many tags.
    """
    if bool(fields.image) != (images is not None):
        raise UsageError("`images` goes with an image field, and only with one.")
    if top is not None and top < 1:
        raise UsageError("The number of tags must be at least 1.")
    tags = TagField(ForeignIndex(where, index), fields.tags)
    tags.index.documents.refresh()
    tags.check_writable()
    run = _Run(tags, fields, query or EVERYTHING, metric == "cosine", progress)
    if images:
        with progress.task("Encoding", run.total, "documents") as advance:
            for encoded, problems in encode_images(tags, fields, run.query, images, advance):
                run.report.encoded += encoded
                run.report._record(0, problems)
    sample = Sample.of(run.survey())
    if not sample.background:
        if run.report.failed or not run.total:
            run.report.skipped = run.total
            return run.report
        raise DcmrmError(
            f"No document of {index} has a usable {fields.inputs[0]} in its _source. Check the name."
        )
    with progress.task("Learning"):
        tagger, dimensions = Tagger(sample, words, encode_texts, metric), sample.dimensions
    del sample
    run.report.examples = tagger.examples
    tags.make()
    run.tag(tagger, dimensions, top)
    tags.index.documents.refresh()
    return run.report


def undo_annotation(
    where: Where,
    index: str,
    field: str = DEFAULT_FIELD,
    *,
    query: Json | None = None,
    progress: Progress = SILENT,
) -> AnnotationReport:
    """Take the field off the documents. The engines cannot take one out of a mapping, so there it stays.

    Removing a key in place takes a script. Where the engine runs none, the field is set to null.
    """
    tags, report = TagField(ForeignIndex(where, index), field), AnnotationReport()
    documents = tags.index.documents
    documents.refresh()
    tags.check_writable()
    tagged = {"bool": {"filter": [query or EVERYTHING, {"exists": {"field": f"{field}.run"}}]}}
    script = {"script": {"source": "ctx._source.remove(params.field)", "params": {"field": field}}}
    null = {"doc": {field: None}}
    with progress.task("Removing tags", documents.count(tagged), "documents") as advance:
        for page in tags.index.pages(tagged, (), PAGE_SIZE):
            applied, refused = tags.index.update(dict.fromkeys(map(Address.of, page), script))
            report.updated += applied
            report._record(*tags.index.update(dict.fromkeys(refused, null)))
            advance(len(page))
    documents.refresh()
    return report


class _Run:
    """Two readings of the index: one to learn and one to tag."""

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

    def survey(self) -> Iterator[Item]:
        absent = {*self._fields.text, *self._fields.keywords}
        for page in self._pages("Reading the index"):
            absent = {name for name in absent if not any(values_at(hit.get("_source"), name) for hit in page)}
            yield from (read_item(hit, self._fields, self._is_unit) for hit in page)
        for name in sorted(absent if self.total else ()):
            self._progress.note(f"Warning: no document has the field {name} in its _source.")

    def tag(self, tagger: Tagger, dimensions: int, top: int | None) -> None:
        """The engine writes one page while the next is read and tagged."""
        written: Future[None] | None = None
        with ThreadPoolExecutor(1) as writer:
            for page in self._pages("Tagging"):
                bodies, problems = self._changes(page, tagger, dimensions, top)
                if written:
                    written.result()
                written = writer.submit(self._write, bodies, problems)
            if written:
                written.result()

    def _changes(
        self, page: list[Json], tagger: Tagger, dimensions: int, top: int | None
    ) -> tuple[dict[Address, Json], dict[Address, str]]:
        """A document that has lost its picture loses its tags."""
        items = [read_item(hit, self._fields, self._is_unit) for hit in page]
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
        self.report._record(applied, problems | refused)

    def _pages(self, title: str) -> Iterator[list[Json]]:
        own = [f"{self._tags.name}.{member}" for member in ("tags", "tag_words", "scores", "encoded")]
        query = self._tags.not_in_run(self.query, self._id)
        with self._progress.task(title, self.total, "documents") as advance:
            for page in self._tags.index.pages(query, self._fields.inputs + own, PAGE_SIZE):
                yield page
                advance(len(page))
