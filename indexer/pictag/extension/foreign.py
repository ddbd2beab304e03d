"""Extending the lexicon of an index that pictag did not make. Its next `annotate` applies the result."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from dcmrm.engine.analysis import OfflineAnalyzer
from dcmrm.engine.documents import EVERYTHING, PAGE_SIZE
from dcmrm.errors import NotFound
from dcmrm.extension.passages import Item, Paragraph, digest_of
from dcmrm.foreign.foreign_index import ForeignIndex, values_at
from dcmrm.foreign.state import Extension, State
from dcmrm.foreign.tag_field import DEFAULT_FIELD, TagField
from dcmrm.progress import Advance
from pictag.collection import Collection
from pictag.extension.judging import Request, analyse
from pictag.extension.report import Report
from pictag.extension.runs import accepted_passages
from pictag.extension.sources import described_reference
from pictag.store.extensions import new_to_analyzer
from pictag.tagging.foreign import settings_of

# So many documents say well enough what an index is about.
_REFERENCE_DOCUMENTS = 10_000


def extend_index(
    collection: Collection, index: str, request: Request, field: str = DEFAULT_FIELD, *, dry_run: bool = False
) -> Report:
    """Add a corpus's forms, words, synonyms and passages to the lexicon that `annotate` uses for `index`.

    Without a reference, the corpus is judged by the documents' text and keywords and by that lexicon.
    """
    state, settings = _state(collection, index, field), settings_of(collection, index, field)
    lexicon, reference = state.extended(state.lexicon()), None
    if request.reference is None:
        fields = settings.fields
        pages = ForeignIndex(collection.engine, index).pages(EVERYTHING, fields.spoken, PAGE_SIZE)
        sources = [hit.get("_source") for hit in islice(chain.from_iterable(pages), _REFERENCE_DOCUMENTS)]
        texts, keywords = (
            sorted({own for name in names for own in values_at(sources, name) if isinstance(own, str)})
            for names in (fields.text, fields.keywords)
        )
        items = (Item(index, digest_of(text), (Paragraph(text, 0),)) for text in texts)
        reference = described_reference(collection, request.settings, lexicon, items, keywords)
    # Vectors of an unknown model have no text encoder, as the classic features have none.
    encoder = collection.open_encoder(settings.encoder or "classic")
    with analyse(collection, request, None, encoder, lexicon, reference) as analysis:
        growth = analysis.extension.growth
        words, forms = new_to_analyzer(OfflineAnalyzer(), lexicon, growth.words.values(), growth.forms)
        report = replace(analysis.report, words=[word.word for word in words], forms=forms)
        if dry_run or not (report.blocks["accepted"] or forms):
            return report

        def texts_of(advance: Advance) -> Iterator[str]:
            return (own.text for own in accepted_passages(analysis, advance))

        total = analysis.workspace.totals(True)[1]
        with (
            state.lease.held(collection.progress),
            collection.progress.task("Storing passages", total) as advance,
        ):
            number = max((own.number for own in state.extensions()), default=0) + 1
            passages = state.add_extension(
                Extension(number, analysis.sources.names, words, forms), texts_of(advance)
            )
        analysis.workspace.is_spent = True
        return replace(report, passages=passages, run=number)


def list_index_extensions(collection: Collection, index: str, field: str = DEFAULT_FIELD) -> list[Extension]:
    """Oldest first."""
    return _state(collection, index, field).extensions()


def undo_index_extension(collection: Collection, index: str, field: str = DEFAULT_FIELD) -> Extension:
    """Take back the latest extension."""
    state = _state(collection, index, field)
    with state.lease.held(collection.progress):
        if not (extensions := state.extensions()):
            raise NotFound(f"The index {index} has had no extension, so there is none to undo.")
        state.remove_extension(extensions[-1].number)
    return extensions[-1]


def _state(collection: Collection, index: str, field: str) -> State:
    return State.of(TagField(ForeignIndex(collection.engine, index), field))
