"""Tagging the documents of an index in place, and taking the tags off again."""

import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from dcmrm.engine.analysis import OfflineAnalyzer
from dcmrm.engine.client import Json
from dcmrm.engine.documents import EVERYTHING, PAGE_SIZE, batches
from dcmrm.errors import StateError, UsageError
from dcmrm.foreign.foreign_index import Address, ForeignIndex, Where, values_at
from dcmrm.foreign.images import Images, encode_images
from dcmrm.foreign.items import Fields, Item, Sample, own_values, read_item
from dcmrm.foreign.tag_field import DEFAULT_FIELD, TagField, has_tags, tag_values
from dcmrm.model.evidence import EncodeTexts
from dcmrm.profile import CLASSIC, SIGLIP, Metric, Profile
from dcmrm.progress import SILENT, Progress
from dcmrm.tagging.admission import admit
from dcmrm.tagging.service import Annotator, Reader, Tagger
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

    def record(self, updated: int, problems: dict[Address, str]) -> None:
        """Count one batch of writes."""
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
    profile: Profile | None = None,
    top: int | None = None,
    query: Json | None = None,
    progress: Progress = SILENT,
) -> AnnotationReport:
    """Tag the documents that match `query`, by partial updates of `fields.tags`. Call it again to resume or renew.

    `encode_texts` gives unit vectors (n, d) in the space of the documents' vectors. With it any of `words` can be
    a tag; without it, only what the documents' keywords and text teach. `top` gives each exactly that many tags.
    `profile` has the metric, prompts and constants of the model. Without it they are SigLIP's, or the classic
    features' if `metric` is `l1`.
    """
    profile = profile or (SIGLIP if metric == "cosine" else CLASSIC)
    if bool(fields.image) != (images is not None):
        raise UsageError("`images` goes with an image field, and only with one.")
    if top is not None and top < 1:
        raise UsageError("The number of tags must be at least 1.")
    tags = TagField(ForeignIndex(where, index), fields.tags)
    tags.index.documents.refresh()
    tags.check_writable()
    run = Run(tags, fields, query or EVERYTHING, profile.metric == "cosine", progress)
    if images:
        with progress.task("Encoding", run.total, "documents") as advance:
            for encoded, problems in encode_images(tags, fields, run.query, images, advance):
                run.report.encoded += encoded
                run.report.record(0, problems)
    sample = run.sample()
    if not sample.background:
        if run.report.failed or not run.total:
            run.report.skipped = run.total
            return run.report
        raise StateError(
            f"No document of {index} has a usable {fields.inputs[0]} in its _source. Check the name."
        )
    with progress.task("Learning"):
        tagger, run.report.examples = _learn(
            sample, words, Reader(OfflineAnalyzer(), profile, encode_texts), top
        )
    dimensions = sample.dimensions
    del sample
    tags.make()
    run.tag(tagger, dimensions)
    tags.index.documents.refresh()
    return run.report


def _learn(sample: Sample, words: Sequence[Word], reader: Reader, top: int | None) -> tuple[Tagger, int]:
    """Also returns how many documents taught."""
    if reader.encode_texts and (own := reader.encode_texts(["a photo."]).shape[1]) != sample.dimensions:
        raise StateError(
            f"The vectors have {sample.dimensions} dimensions and the encoder's have {own}, so another model "
            "made them. Leave the encoder out, and name a keyword field to learn from."
        )
    examples, background = ([item.record() for item in own] for own in (sample.examples, sample.background))
    lexicon = admit(list({word.word: word for word in words}.values()), reader, [examples], background)
    annotator = Annotator(lexicon, reader)
    # The background comes first, since only the start of the pages is kept as that.
    records = {record.id: record for record in (*background, *examples)}
    evidence = annotator.gather(batches(records.values(), PAGE_SIZE))
    drawn = {record.id for record in examples}
    evidence = replace(evidence, examples=[photo for photo in evidence.examples if photo.id in drawn])
    if not annotator.words or not (evidence.examples or reader.encode_texts):
        raise StateError(
            "There is nothing to learn from: no document with a vector has a word of the lexicon, or a keyword "
            "that can be seen. Check the fields' names, or give a lexicon and the encoder that made the vectors."
        )
    return Tagger.learn(annotator, evidence, top), len(evidence.examples)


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
            report.record(*tags.index.update(dict.fromkeys(refused, null)))
            advance(len(page))
    documents.refresh()
    return report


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

    def tag(self, tagger: Tagger, dimensions: int) -> None:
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
                bodies, problems = self._changes(page, tagger, dimensions)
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
        self, page: list[Json], tagger: Tagger, dimensions: int
    ) -> tuple[dict[Address, Json], dict[Address, str]]:
        """A document that has lost its picture loses its tags."""
        items = self._items(page)
        usable = [item for item in items if item.vector is not None and len(item.vector) == dimensions]
        annotations = zip(usable, tagger.annotate([item.record() for item in usable]), strict=True)
        tagged = {item: tag_values(dict(own.tags), dict(own.parents)) for item, own in annotations}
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
