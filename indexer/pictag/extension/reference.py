"""Making the reference, from a file or from the collection."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from dcmrm.engine.documents import EVERYTHING
from dcmrm.extension.languages import LanguageGuesser
from dcmrm.extension.lemmas import Lemmatiser
from dcmrm.extension.passages import Item, Paragraph
from dcmrm.extension.reference import Reference
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.words import Word
from pictag.collection import Collection
from pictag.corpora.files import Reading
from pictag.corpora.models import load_pipeline
from pictag.extension.sources import Sources
from pictag.store.photos import TEACHING
from pictag.store.store import Store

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
    """Words that came from a corpus never judge one, or each run would drift further from the collection."""
    items = _captions(collection.store)
    opening = list(islice(items, _LANGUAGE_SAMPLE))
    keywords = [*_spellings(lexicon, "user"), *collection.store.photos.value_counts("keywords", EVERYTHING)]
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
