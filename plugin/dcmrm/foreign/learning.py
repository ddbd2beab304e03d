"""When a model is learnt, and from which documents."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import orjson

from dcmrm.arrays import unit
from dcmrm.engine.client import Json
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.engine.finder import WordFinder
from dcmrm.engine.scroll import MAX_SLICES, Share
from dcmrm.errors import StateError
from dcmrm.foreign.foreign_index import Address, ForeignIndex, both, values_at
from dcmrm.foreign.items import Item, ItemReader, photo_id
from dcmrm.foreign.state import State, digest
from dcmrm.foreign.tagger import Learnt, Settings, with_corrections
from dcmrm.model.evidence import Counts, count
from dcmrm.model.learning import BACKGROUND_SIZE
from dcmrm.model.tagger import FORMAT
from dcmrm.progress import Progress
from dcmrm.tagging.admission import admit
from dcmrm.tagging.service import Annotator, Reader, Tagger
from dcmrm.words import Word

# Bounds the memory of learning, whatever the size of the index.
MAX_EXAMPLES = 10_000
# Up to this many documents, learning and tagging take seconds, so every change is learnt from.
SMALL_INDEX = 5_000
# Beyond, a model serves until the documents, or those that have one of the fields, differ in number by this much.
_GROWTH = 0.05
_COMPARED = 300
LIGHT_PAGE_SIZE = 2_000
IMAGES_PAGE_SIZE = 100
"""All that a kill costs: some seconds of encoding."""


@dataclass(frozen=True)
class Sample:
    """Drawn by the hashes of the addresses, so a second run learns the same model."""

    examples: list[Item]
    """Documents with rejections, with keywords and, as far as there is room, with text."""
    background: list[Item]
    dimensions: int
    """The usual length of the vectors, or 0 if there are none."""
    has_failures: bool

    @property
    def usual_cosine(self) -> float:
        """Between two pictures."""
        vectors = unit([item.record().vector for item in self.background[:_COMPARED]])
        return float(
            np.median((vectors @ vectors.T)[np.triu_indices(len(vectors), min(len(vectors) - 1, 1))])
        )

    @property
    def digest(self) -> str:
        summary = hashlib.sha256()
        for record in (item.record() for item in (*self.examples, *self.background)):
            said = [record.id, record.keywords, record.rejections, record.captions]
            summary.update(orjson.dumps(said) + record.vector.tobytes())
        return summary.hexdigest()


@dataclass
class Learner:
    """Gives the model for the documents that match `query`. Of several workers, the first learns it."""

    index: ForeignIndex
    query: Json
    state: State
    settings: Settings
    items: ItemReader
    words: Sequence[Word]
    reader: Reader
    progress: Progress
    has_learnt: bool = False

    def model(self, loaded: Learnt | None, *, again: bool = False, is_thorough: bool = True) -> Learnt | None:
        """The stored one while it serves, or else a new one. None if no document has a usable picture.

        A small index learns from any change if `is_thorough`, and every index does if `again`.
        """
        with self.state.lease.held(self.progress):
            head, basis, sample = self.state.models.head(), self._basis(), None
            old = (head.learnt_from if head and head.version == FORMAT else None) or {}
            serves = all(old.get(key) == basis[key] for key in ("settings", "options", "taught"))
            if serves and (again or (is_thorough and basis["counts"][0] <= SMALL_INDEX)):
                sample = self._sample(again)
                serves = sample.digest == old["sample"]
            elif serves:
                pairs = zip(old["counts"], basis["counts"], strict=True)
                serves = all(abs(now - then) <= _GROWTH * then for then, now in pairs)
            if serves and (learnt := loaded if loaded and loaded.head == head else Learnt.load(self.state)):
                return learnt
            sample = sample or self._sample(again)
            if sample.background:
                return self._learn(sample, basis)
        if basis["counts"][0] and not sample.has_failures:
            raise StateError(
                f"No document of {self.index.name} has a usable {self.settings.fields.inputs[0]} in its _source. "
                "Check the name."
            )
        return None

    def _basis(self) -> Json:
        """All that decides whether a model still serves. No write of tags changes it."""
        fields, documents = self.settings.fields, self.index.documents
        having = (both(self.query, {"exists": {"field": name}}) for name in fields.inputs)
        options = [self.query, self.words, repr(self.reader.profile), bool(self.reader.encode_texts)]
        return {
            "settings": orjson.loads(orjson.dumps(self.settings)),
            "options": digest(options),
            "taught": self.state.taught(),
            "counts": [documents.count(query) for query in (self.query, *having)],
        }

    def _sample(self, again: bool) -> Sample:
        """The survey needs no vectors, which are most of the cost of reading."""
        examples, background = _Greatest(MAX_EXAMPLES), _Greatest(BACKGROUND_SIZE)
        for item in self._survey():
            rank = photo_id(item.address)
            background.offer(rank, item.address)
            if item.keywords or item.rejections or item.texts:
                examples.offer(f"{bool(item.rejections):d}{bool(item.keywords):d}{rank}", item.address)
        corrected, chosen = {*self.state.corrected_ids()}, {*examples.addresses(), *background.addresses()}
        check = again or getattr(self.items.images, "watched", True)
        found = {item.address: item for item in self._read(chosen, corrected, check)}
        lengths = {address: len(item.picture.vector) for address, item in found.items() if item.picture}
        counts = Counter(lengths.values())
        usual = max(sorted(counts), key=counts.__getitem__, default=0)
        taught = {*examples.addresses(), *(address for address in found if address.id in corrected)}
        kept = [
            [found[address] for address in sorted(own, key=photo_id) if lengths.get(address) == usual]
            for own in (taught, background.addresses())
        ]
        has_failures = any(item.problem for item in found.values())
        return Sample(kept[0], kept[1] or kept[0][:BACKGROUND_SIZE], usual, has_failures)

    def _survey(self) -> Iterator[Item]:
        """Enough of the documents that may have a picture, and of those with each field, to choose from.

        A slice is a fair sample that no write changes. Where a field is not searchable, all documents are read.
        """
        fields, documents = self.settings.fields, self.index.documents
        pictured = both(self.query, {"exists": {"field": fields.inputs[0]}})
        pictured = pictured if documents.count(pictured) else self.query
        draws = [(pictured, BACKGROUND_SIZE)]
        if all(map(self.index.has_field, fields.spoken)):
            draws += [(both(pictured, {"exists": {"field": name}}), MAX_EXAMPLES) for name in fields.spoken]
        elif fields.spoken:
            draws = [(pictured, documents.count(pictured))]
        absent, shards = set(fields.spoken), self.index.shards()
        with self.progress.task("Reading the index", unit="documents") as advance:
            for query, wanted in draws:
                slices = min(max(documents.count(query) // max(wanted, 1), 1), MAX_SLICES)
                for shard in shards:
                    for page in shard.pages(query, fields.spoken, LIGHT_PAGE_SIZE, Share(0, slices)):
                        sources = [hit.get("_source") for hit in page]
                        absent = {name for name in absent if not values_at(sources, name)}
                        yield from map(self.items.words_of, page)
                        advance(len(page))
                if query is pictured and slices == 1:
                    break
        for name in sorted(absent - {*fields.rejections} if documents.count(pictured) else ()):
            self.progress.note(f"Warning: no document has the field {name} in its _source.")

    def _read(self, addresses: set[Address], corrected: set[str], check: bool) -> Iterator[Item]:
        fields, ids = self.settings.fields, sorted({address.id for address in addresses} | corrected)
        size, title = (
            (IMAGES_PAGE_SIZE, "Encoding a sample") if fields.image else (PAGE_SIZE, "Reading a sample")
        )
        with self.progress.task(title, len(ids), "documents") as advance:
            for some in batches(ids, LIGHT_PAGE_SIZE):
                for page in self.index.pages(both(self.query, {"ids": {"values": some}}), fields.read, size):
                    hits = [hit for hit in page if Address.of(hit) in addresses or hit["_id"] in corrected]
                    items = self.items.loaded(self.items.named(hits, check=check))
                    yield from with_corrections(self.state, items) if corrected else items
                    advance(len(hits))

    def _learn(self, sample: Sample, basis: Json) -> Learnt:
        reader = self.reader
        if reader.encode_texts and (own := reader.encode_texts(["a photo."]).shape[1]) != sample.dimensions:
            raise StateError(
                f"The vectors have {sample.dimensions} dimensions and the encoder's have {own}, so another model "
                "made them. Leave the encoder out, and name a keyword field to learn from."
            )
        with self.progress.task("Learning"):
            examples, background = (
                [item.record() for item in own] for own in (sample.examples, sample.background)
            )
            annotator = Annotator(
                admit(self.state.extended(self.words), reader, [examples], background), reader
            )
            # The background comes first, since only the start of the pages is kept as that.
            records = {record.id: record for record in (*background, *examples)}
            evidence, drawn = (
                annotator.gather(batches(records.values(), PAGE_SIZE)),
                {own.id for own in examples},
            )
            evidence = replace(
                evidence,
                examples=[photo for photo in evidence.examples if photo.id in drawn],
                statistics=replace(evidence.statistics, corpus=self._corpus_counts(annotator)),
            )
            if not annotator.words or not (evidence.examples or reader.encode_texts):
                raise StateError(
                    "There is nothing to learn from: no document with a vector has a word of the lexicon, or a "
                    "keyword that can be seen. Check the fields' names, or give a lexicon and the encoder that "
                    "made the vectors."
                )
            tagger = Tagger.learn(annotator, evidence, self.settings.top)
        words = [
            *annotator.words,
            *(word for word in annotator.lexicon.values() if word.word not in annotator.rows),
        ]
        basis |= {
            "sample": sample.digest,
            "dimensions": sample.dimensions,
            "usual_cosine": sample.usual_cosine,
            "examples": len(evidence.examples),
        }
        self.state.lease.check()
        self.state.save_lexicon(words)
        self.has_learnt = True
        return Learnt(
            self.state.models.save(words, tagger.model.to_bytes(), FORMAT, learnt_from=basis), tagger
        )

    def _corpus_counts(self, annotator: Annotator) -> Counts:
        finder = WordFinder(self.reader.analyzer, annotator.words)
        return count(rows for page in batches(self.state.passages(), PAGE_SIZE) for rows in finder.find(page))


class _Greatest:
    """The addresses of the greatest ranks. One that comes twice counts once."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._ranks: list[str] = []
        self._addresses: dict[str, Address] = {}

    def offer(self, rank: str, address: Address) -> None:
        if rank not in self._addresses:
            self._addresses[rank] = address
            heapq.heappush(self._ranks, rank)
        if len(self._ranks) > self._size:
            del self._addresses[heapq.heappop(self._ranks)]

    def addresses(self) -> list[Address]:
        return list(self._addresses.values())
