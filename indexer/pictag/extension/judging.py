"""Judging a corpus and working out its levels. Nothing here writes to the index."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import dropwhile
from pathlib import Path

from dcmrm.extension.blocks import judge_blocks
from dcmrm.extension.growth import Knowledge
from dcmrm.extension.levels import Extension, extend_reference
from dcmrm.extension.meaning import Dictionary
from dcmrm.extension.passages import digest_of
from dcmrm.extension.reference import Reference
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.extension.spelling import WordList
from dcmrm.extension.terms import Tagged
from dcmrm.progress import Progress
from dcmrm.words import Word
from pictag.collection import Collection
from pictag.corpora.corpus_files import Reading
from pictag.encoders.protocol import Encoder
from pictag.extension.intake import Intake
from pictag.extension.report import LISTED, Report
from pictag.extension.sources import Corpus, Sources, file_reference, own_reference
from pictag.extension.trial import Trial
from pictag.extension.workspace import Workspace, open_workspace
from pictag.query.english import is_english
from pictag.store.extensions import Proposal, new_to_analyzer, read_runs
from pictag.store.passages import item_versions
from pictag.store.store import Store
from pictag.vocabulary.lexicon import default_lexicon

# Raise it when the same input would give other blocks, so that no run goes on from an older one's work.
_VERSION = "1"


@dataclass(frozen=True)
class Request:
    corpora: Sequence[Corpus]
    reference: Path | str | None = None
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
    collection: Collection,
    request: Request,
    store: Store | None,
    encoder: Encoder,
    lexicon: Sequence[Word] = (),
    reference: Reference | None = None,
) -> Iterator[Analysis]:
    """With no `store`, the lexicon is the one given, and the request has a reference unless one is given."""
    progress, sources = collection.progress, Sources(request.corpora, request.reading)
    lexicon, is_closed = (store.lexicon.words(), store.settings.closed) if store else (lexicon, False)
    if request.reference:
        reference = file_reference(collection, Path(request.reference), request.settings, lexicon)
    elif reference is None:
        reference = own_reference(collection, request.settings, lexicon)
    settings = replace(request.settings, language=reference.language)
    # The collection's own text is left out: it changes with every photo, and each run would take every item.
    judged_with = digest_of(repr(settings), reference.digest if request.reference else "")
    runs = [(run.started, judged_with, request.again) for run in read_runs(store)] if store else []
    options = repr((settings.limit, settings.block_size, runs))

    with open_workspace(
        collection.home, digest_of(_VERSION, sources.stamp(), reference.digest, options)
    ) as workspace:
        workspace.remember(item_versions(store) if store else ())
        intake = Intake(workspace, reference.language, reference.summaries, judged_with, request.again)
        _judge(sources, intake, reference, workspace, progress)
        dictionary = Dictionary(default_lexicon() if reference.language == "en" else ())
        trial = Trial(collection, lexicon)
        knowledge = Knowledge(
            encoder.profile,
            lexicon,
            dictionary,
            encoder.encode_texts if encoder.reads_text else None,
            _word_list(reference),
            partial(trial.shown, wanted={word.word for word in lexicon if is_closed}) if store else None,
        )
        with progress.task("Weighing the new terms"):
            extension = extend_reference(
                reference, workspace.accepted, knowledge, settings, workspace.plurals()
            )
        words, forms = list(extension.growth.words.values()), dict(extension.growth.forms)
        if store:
            words, forms = new_to_analyzer(store.analyzer, lexicon, words, forms)
        else:
            forms |= {word.word: list(word.forms) for word in words if word.forms}
        report = Report(
            language=reference.language,
            blocks=_count_blocks(workspace, intake, reference, progress),
            block_list=[*workspace.summaries(True, LISTED), *workspace.summaries(False, LISTED)],
            items=intake.items,
            dropped=intake.dropped,
            levels=extension.levels,
            terms=tuple(replace(own, in_lexicon=False) for own in extension.terms)
            if is_closed
            else extension.terms,
            lttr=intake.portions,
            words=[] if is_closed else [word.word for word in words],
            forms={} if is_closed else forms,
            proposals=_proposals(extension, words, forms, trial) if is_closed else [],
            failed=sources.failures,
        )
        yield Analysis(report, extension, workspace, sources)


def _word_list(reference: Reference) -> WordList:
    listed = reference.lemmatiser.listed
    words = WordList(listed("noun"), listed("adj", "verb"))
    return replace(words, is_ordinary=is_english if reference.language == "en" else words.nouns.__contains__)


def _proposals(
    extension: Extension, words: Sequence[Word], forms: Mapping[str, Sequence[str]], trial: Trial
) -> list[Proposal]:
    """A synonym of a term that no photo has is left out, as a new term would be."""
    new = {word.word: word for word in words}
    if forms.keys() - new.keys() and not trial.samples:
        trial.shown(words, forms.keys())
    places = {term.term: term for term in reversed(extension.terms)}
    proposals = []
    for name in new | dict.fromkeys(forms):
        word, photos = new.get(name), tuple(trial.samples.get(name, ()))
        for term in [name] if word else forms[name]:
            own = next((places[text] for text in (term, *forms.get(term, ())) if text in places), None)
            if own and photos:
                synonym = Proposal(
                    term, name, (), (), None, own.count, own.source, own.line, own.passage, photos
                )
                facts = word and {
                    "parents": word.parents,
                    "forms": tuple(forms.get(name, ())),
                    "hint": word.hint,
                }
                proposals.append(replace(synonym, synonym_of=None, **facts) if facts else synonym)  # type: ignore[arg-type]
    return sorted(proposals, key=lambda own: (-own.count, own.term))


def _judge(
    sources: Sources, intake: Intake, reference: Reference, workspace: Workspace, progress: Progress
) -> None:
    """Fill the workspace with blocks, after those that it has."""
    if done := workspace.position():
        progress.note("Going on from the text that an earlier run has already tagged.")
    passages = intake.passages(sources.items(progress, "Reading the corpus"))
    for block in judge_blocks(dropwhile(lambda own: own.position <= done, passages), reference):
        workspace.add(block, () if block.verdict.accepted else _plurals(block.passages, reference))
    if not (
        workspace.position() or intake.foreign_words or intake.items["unchanged"] or intake.items["changed"]
    ):
        raise sources.unusable("corpus")
    for portion in workspace.portions():
        intake.portions.add(portion)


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
