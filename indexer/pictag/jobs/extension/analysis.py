"""Judging a corpus and working out its levels. Nothing here writes to the index."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, dropwhile, islice
from pathlib import Path

from dcmrm.engine.counts import count_terms
from dcmrm.engine.store import Store
from dcmrm.engine.texts import item_versions
from dcmrm.engine.texts_runs import new_to_analyzer, read_runs
from dcmrm.extension.blocks import judge_blocks
from dcmrm.extension.growth import Knowledge
from dcmrm.extension.languages import LanguageGuesser
from dcmrm.extension.lemmas import Lemmatiser
from dcmrm.extension.levels import Extension, extend_reference
from dcmrm.extension.meaning import Dictionary, EncodeTexts
from dcmrm.extension.passages import Item, digest_of
from dcmrm.extension.reference import Reference
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.extension.terms import Tagged
from dcmrm.progress import Progress
from dcmrm.words import Word
from pictag.corpora.files import Reading
from pictag.corpora.models import load_pipeline
from pictag.jobs.extension.intake import Intake
from pictag.jobs.extension.report import LISTED, Report
from pictag.jobs.extension.sources import Corpus, Sources, collection_items
from pictag.jobs.extension.workspace import Workspace, open_workspace
from pictag.lexicon import default_lexicon

# Raise it when the same input would give other blocks, so that no run goes on from an older one's work.
_VERSION = "1"
_LANGUAGE_SAMPLE = 200


@dataclass(frozen=True)
class Request:
    corpora: Sequence[Corpus]
    reference: Path | None = None
    """A file or folder to judge by, in place of the collection's keywords, captions and lexicon."""
    settings: ExtensionSettings = field(default_factory=ExtensionSettings)
    reading: Reading = field(default_factory=Reading)
    again: bool = False
    """Also take the items that an earlier run took."""


@dataclass(frozen=True)
class Analysis:
    report: Report
    extension: Extension
    workspace: Workspace
    sources: Sources


@contextmanager
def analyse(
    request: Request, home: Path, store: Store | None, encode_texts: EncodeTexts | None, progress: Progress
) -> Iterator[Analysis]:
    sources = Sources(request.corpora, request.reading)
    lexicon = store.lexicon.words() if store else []
    reference, lemmatiser = _read_reference(request, home, store, lexicon, progress)
    settings = replace(request.settings, language=reference.language)
    # The collection's own text is left out: it changes with every photo, and each run would take every item.
    judged_with = digest_of(repr(settings), reference.digest if request.reference else "")
    runs = [(run.started, judged_with, request.again) for run in read_runs(store)] if store else []
    key = digest_of(
        _VERSION, sources.stamp(), reference.digest, repr((settings.limit, settings.block_size, runs))
    )

    with open_workspace(home, key) as workspace:
        workspace.remember(item_versions(store) if store else ())
        intake = Intake(workspace, reference.language, reference.summaries, judged_with, request.again)
        done = workspace.position()
        if done:
            progress.note("Going on from the text that an earlier run has already tagged.")
        passages = intake.passages(sources.items(progress, "Reading the corpus"))
        for block in judge_blocks(
            dropwhile(lambda own: own.position <= done, passages), lemmatiser, reference
        ):
            workspace.add(block, () if block.verdict.accepted else _plurals(block.passages, reference))
        if not (
            workspace.position()
            or intake.foreign_words
            or intake.items["unchanged"]
            or intake.items["changed"]
        ):
            raise sources.unusable("corpus")

        knowledge = Knowledge(
            lexicon, Dictionary(default_lexicon() if reference.language == "en" else ()), encode_texts
        )
        with progress.task("Weighing the new terms"):
            extension = extend_reference(
                reference, workspace.accepted, knowledge, settings, workspace.plurals()
            )
        words, forms = list(extension.growth.words.values()), dict(extension.growth.forms)
        if store:
            words, forms = new_to_analyzer(store, lexicon, words, forms)
        else:
            forms |= {word.word: list(word.forms) for word in words if word.forms}
        for portion in workspace.portions():
            intake.portions.add(portion)
        report = Report(
            reference.language,
            _count_blocks(workspace, intake, reference, progress),
            [*workspace.summaries(True, LISTED), *workspace.summaries(False, LISTED)],
            *(intake.items, intake.dropped, extension.levels, extension.terms, intake.portions),
            *([word.word for word in words], forms, sources.failures),
        )
        yield Analysis(report, extension, workspace, sources)


def _read_reference(
    request: Request, home: Path, store: Store | None, lexicon: Sequence[Word], progress: Progress
) -> tuple[Reference, Lemmatiser]:
    files = Sources([request.reference], Reading()) if request.reference else None
    items = (
        files.items(progress, "Reading the reference")
        if files
        else collection_items(store)
        if store
        else iter(())
    )
    opening = list(islice(items, _LANGUAGE_SAMPLE))
    if files and not opening:
        raise files.unusable("reference")
    lemmatiser = Lemmatiser(load_pipeline(request.settings.language or _language_of(opening), home, progress))

    def spellings(*origins: str) -> list[str]:
        words = [word for word in lexicon if word.origin in origins and not word.removed]
        return [spelling for word in words for spelling in (word.word, *word.forms)]

    # Words that came from a corpus never judge one, or each run would drift further from the collection.
    keywords = (
        []
        if files
        else [
            *spellings("keyword", "user"),
            *(count_terms(store.photos.documents, "keywords") if store else ()),
        ]
    )
    reference = Reference(
        chain(opening, items), lemmatiser, request.settings, keywords, [] if files else spellings("lexicon")
    )
    reference.add_entries(spellings("extension", *(("keyword", "user", "lexicon") if files else ())))
    if files and files.failures:
        raise files.unusable("reference")
    return reference, lemmatiser


def _language_of(items: Sequence[Item]) -> str:
    texts = (own.text[:1_000] for item in items for own in (*item.paragraphs, item.summary) if own)
    return LanguageGuesser("en").guess(" ".join(islice(texts, _LANGUAGE_SAMPLE)))


def _plurals(passages: Sequence[Tagged], reference: Reference) -> set[tuple[str, str]]:
    """`geese` is the plural of `goose` in any kind of text."""
    nouns = (term for tagged in passages for term in tagged.terms if term.pos == "NOUN")
    return {
        (term.form, term.lemma) for term in nouns if term.form != term.lemma and term.lemma in reference.nouns
    }


def _count_blocks(
    workspace: Workspace, intake: Intake, reference: Reference, progress: Progress
) -> dict[str, int]:
    accepted, (rejected, _, best) = workspace.totals(True)[0], workspace.totals(False)
    # Text in another language is not tagged, so its blocks are counted from its words.
    foreign = max(
        round(intake.foreign_words.total() / reference.block_size),
        int(bool(intake.foreign_words) and not accepted + rejected),
    )
    if foreign > accepted + rejected:
        language = intake.foreign_words.most_common(1)[0][0]
        progress.note(
            f"Most of the corpus is in the language {language!r}, not {reference.language!r}, and was left out. "
            f"To use it, give --lang {language} and a reference in that language."
        )
    elif rejected and not accepted:
        progress.note(
            f"No block is like the reference: the best has F = {best:.2f}. If this is the text that you want, "
            "accept all of it with --limit 0, or give a sample of it with --reference."
        )
    return {"accepted": accepted, "rejected": rejected + foreign, "other_language": foreign}
