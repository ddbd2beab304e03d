"""Where a run's corpus and its reference come from: files, a field of another index, and the collection itself."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from dcmrm.engine.client import Engine
from dcmrm.engine.documents import EVERYTHING
from dcmrm.engine.scroll import read_fields
from dcmrm.errors import EngineError, FileError, NotFound
from dcmrm.extension.languages import LanguageGuesser
from dcmrm.extension.lemmas import Lemmatiser
from dcmrm.extension.passages import Item, Paragraph, digest_of
from dcmrm.extension.reference import Reference
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.progress import Progress
from dcmrm.words import Word
from pictag.collection import Collection
from pictag.corpora.corpus_files import Reading, list_files, read_files
from pictag.corpora.pipelines import load_pipeline
from pictag.corpora.records import flatten, record_item
from pictag.media.files import Failure
from pictag.store.photos import TEACHING
from pictag.store.store import Store

# Small, so that a page of long documents is tagged before the scroll lapses.
_PAGE_SIZE = 100


@dataclass(frozen=True)
class IndexField:
    """A text field of an index that pictag did not make. It is only read."""

    engine: Engine
    index: str
    field: str

    def __str__(self) -> str:
        return f"{self.index}:{self.field}"


Corpus = Path | str | IndexField


class Sources:
    """Making one checks that the paths exist, before any slow work."""

    def __init__(self, corpora: Sequence[Corpus], reading: Reading) -> None:
        self.names = [str(own) if isinstance(own, IndexField) else _shown(own) for own in corpora]
        self.failures: list[Failure] = []
        self._reading = reading
        self._fields = [corpus for corpus in corpora if isinstance(corpus, IndexField)]
        paths = [Path(corpus) for corpus in corpora if not isinstance(corpus, IndexField)]
        self._files = list(dict.fromkeys(file for path in paths for file in list_files(path)))

    def stamp(self) -> str:
        """Changes when the text may have."""
        stamp = repr(self._reading)
        for file in self._files:
            status = file.stat()
            stamp = digest_of(stamp, str(file), f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
        for own in self._fields:
            for item in _field_items(own, lambda _: None):
                stamp = digest_of(stamp, item.key, item.digest)
        return stamp

    def items(self, progress: Progress, title: str) -> Iterator[Item]:
        self.failures.clear()
        if self._files:
            with progress.task(title, sum(file.stat().st_size for file in self._files), "bytes") as advance:
                yield from read_files(self._files, self._reading, self._fail, advance)
        for own in self._fields:
            with progress.task(f"{title}: {own}", unit="documents") as advance:
                yield from _field_items(own, advance)

    def _fail(self, path: str, reason: str) -> None:
        self.failures.append(Failure(path, reason))

    def unusable(self, kind: str) -> FileError:
        """The error for sources that gave no text."""
        if self.failures:
            return FileError(f"Cannot read the {kind} {self.failures[0].path}: {self.failures[0].reason}")
        return FileError(
            f"The {kind} {', '.join(self.names)} is empty: it has no text to read. "
            "Check the path; if its text is in a field with an unusual name, give that name with --field."
        )


def _field_items(corpus: IndexField, advance: Callable[[int], None]) -> Iterator[Item]:
    """If the engine loses the scroll, it starts again, and what comes twice is dropped as a repeat."""
    pages = read_fields(corpus.engine, corpus.index, [corpus.field], _PAGE_SIZE)
    try:
        for rank, hit in enumerate(chain.from_iterable(pages), start=1):
            fields = [("id", hit["_id"]), *(("text", text) for _, text in flatten(hit.get("_source")))]
            if item := record_item(fields, str(corpus), rank, None):
                yield item
            advance(1)
    except EngineError as error:
        if error.kind == "index_not_found_exception":
            raise NotFound(
                f"There is no index {corpus.index} to read a corpus from. Check its name."
            ) from error
        raise


def _shown(path: Path | str) -> str:
    return os.path.abspath(path).encode(errors="replace").decode()


_LANGUAGE_SAMPLE = 200


def file_reference(
    collection: Collection, path: Path, settings: ExtensionSettings, lexicon: Sequence[Word]
) -> Reference:
    """The file alone judges. The lexicon's words still get their forms and synonyms."""
    files = Sources([path], Reading())
    items = files.items(collection.progress, "Reading the reference")
    opening = list(islice(items, _LANGUAGE_SAMPLE))
    if not opening:
        raise files.unusable("reference")
    reference = Reference(chain(opening, items), _lemmatiser(collection, opening, settings), settings)
    if files.failures:
        raise files.unusable("reference")
    reference.add_entries(_spellings(lexicon, "keyword", "user", "lexicon", "extension"))
    return reference


def own_reference(collection: Collection, settings: ExtensionSettings, lexicon: Sequence[Word]) -> Reference:
    """By the collection's captions, keywords and lexicon."""
    store = collection.store
    keywords = store.photos.value_counts("keywords", EVERYTHING)
    return described_reference(collection, settings, lexicon, _captions(store), list(keywords))


def described_reference(
    collection: Collection,
    settings: ExtensionSettings,
    lexicon: Sequence[Word],
    items: Iterator[Item],
    keywords: Sequence[str],
) -> Reference:
    """Words that came from a corpus never judge one, or each run would drift further from the collection."""
    opening, keywords = list(islice(items, _LANGUAGE_SAMPLE)), [*_spellings(lexicon, "user"), *keywords]
    lemmatiser = _lemmatiser(collection, opening, settings)
    reference = Reference(
        chain(opening, items), lemmatiser, settings, keywords, _spellings(lexicon, "lexicon")
    )
    reference.add_entries(_spellings(lexicon, "extension"))
    return reference


def _captions(store: Store) -> Iterator[Item]:
    """The titles and captions of the photos, each known by its file's name."""
    for found in store.photos.scan(TEACHING):
        for file in found.photo.current_files:
            if texts := tuple(Paragraph(text, 0) for text in (file.title, file.caption) if text):
                name = os.path.basename(file.path)
                yield Item(
                    file.path, found.photo.id, texts, names=(file.path, name, os.path.splitext(name)[0])
                )


def _spellings(lexicon: Sequence[Word], *origins: str) -> list[str]:
    words = [word for word in lexicon if word.origin in origins and not word.removed]
    return [spelling for word in words for spelling in (word.word, *word.forms)]


def _lemmatiser(collection: Collection, opening: Sequence[Item], settings: ExtensionSettings) -> Lemmatiser:
    texts = (own.text[:1_000] for item in opening for own in (*item.paragraphs, item.summary) if own)
    language = settings.language or LanguageGuesser("en").guess(" ".join(islice(texts, _LANGUAGE_SAMPLE)))
    return Lemmatiser(load_pipeline(language, collection.home, collection.progress))
