"""The record of each corpus extension, and what it changes in the lexicon and the analyzer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from dcmrm.engine.analysis import Analyzer, form_rules
from dcmrm.engine.client import Json
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.progress import Progress
from dcmrm.words import Word
from pictag.store.passages import remove_run
from pictag.store.rebuild import rebuild
from pictag.store.store import Store

_PREFIX = "extension-run-"
RUNS: Json = {"prefix": {"id": _PREFIX}}
"""The query for the runs among the state's records."""
_CORRECTIONS = ("keyword_words", "rejected_words")


@dataclass(frozen=True)
class Proposal:
    """A term or a synonym for a closed vocabulary, with the first passage that uses it."""

    term: str
    synonym_of: str | None
    """None for a new term."""
    parents: tuple[str, ...]
    forms: tuple[str, ...]
    hint: str | None
    count: int
    source: str
    line: int
    passage: str
    photos: tuple[str, ...]
    """The paths of the photos that it fits best."""


@dataclass(frozen=True)
class Run:
    """Stored before anything changes, so that a run that is cut off can be taken back."""

    number: int
    started: str
    corpora: list[str]
    level: int
    language: str
    blocks: dict[str, int] = field(default_factory=dict)
    passages: int = 0
    words: list[str] = field(default_factory=list)
    """The words that it added."""
    forms: dict[str, list[str]] = field(default_factory=dict)
    """The forms and synonyms that it gave to words, its own included."""
    earlier_rules: dict[str, str] = field(default_factory=dict)
    """The analyzer's rules before it."""
    is_done: bool = False
    proposals: list[Proposal] = field(default_factory=list)


def read_runs(store: Store) -> list[Run]:
    """Oldest first."""
    store.state.refresh()
    return searchable_runs(store)


def searchable_runs(store: Store) -> list[Run]:
    """`read_runs` for a user who may only read. It can be a second behind a command that was killed."""
    return [_run(document.source["run"]) for document in store.state.scan(RUNS)]


def save_run(store: Store, run: Run) -> None:
    store.state.put([{"id": _run_id(run), "run": asdict(run)}])
    store.state.refresh()


def forget_run(store: Store, run: Run) -> None:
    store.state.delete([_run_id(run)])
    store.state.refresh()


def with_extension_forms(store: Store, words: Sequence[Word]) -> list[Word]:
    """A lexicon that is read from a file again, with the forms that extensions gave its words."""
    for run in read_runs(store):
        words = _with_forms(words, run.forms)
    return list(words)


def new_to_analyzer(
    analyzer: Analyzer, lexicon: Sequence[Word], words: Iterable[Word], forms: Mapping[str, Sequence[str]]
) -> tuple[list[Word], dict[str, list[str]]]:
    """The words and forms that the analyzer does not already take for one of the lexicon's, or for each other."""
    words = list(words)
    forms = {**forms, **{word.word: word.forms for word in words}}
    old = [spelling for word in lexicon for spelling in (word.word, *word.forms)]
    spellings = [*old, *forms, *(form for own in forms.values() for form in own)]
    keys = dict(zip(spellings, analyzer.keys(spellings), strict=True))
    taken = {keys[spelling] for spelling in old}

    def claim(spelling: str) -> bool:
        is_free = keys[spelling] not in taken
        taken.add(keys[spelling])
        return is_free

    kept = [replace(word, forms=()) for word in words if claim(word.word)]
    owners = {word.word for word in (*lexicon, *kept)}
    kept = [replace(word, parents=tuple(filter(owners.__contains__, word.parents))) for word in kept]
    fresh = {word: list(filter(claim, own)) for word, own in forms.items() if word in owners}
    return kept, {word: own for word, own in fresh.items() if own}


def add_vocabulary(store: Store, run: Run, words: Sequence[Word], progress: Progress) -> None:
    """Give the analyzer and the lexicon a run's forms and new words."""
    added = form_rules(store.plain_analyzer, {form: word for word, own in run.forms.items() for form in own})
    rules = {form: run.earlier_rules.get(word, word) for form, word in added.items()} | run.earlier_rules
    _set_lexicon(store, _with_forms([*store.lexicon.words(), *words], run.forms), rules, progress)


def take_back(store: Store, run: Run, progress: Progress) -> None:
    """Undo the latest run, however far it got. A word that the owner has used or changed since then stays."""
    remove_run(store, run.number)
    store.reload()
    lexicon = store.lexicon.words()
    added = set(run.words)
    unused = {
        word.word
        for word in lexicon
        if word.word in added and word.origin == "extension" and not word.removed
    }
    unused -= {parent for word in lexicon if word.word not in unused for parent in word.parents}
    for page in batches(sorted(unused), PAGE_SIZE):
        counts = {
            name: {"terms": {"field": name, "include": page, "size": len(page)}} for name in _CORRECTIONS
        }
        answer = store.photos.documents.search({"size": 0, "aggs": counts})["aggregations"]
        unused -= {bucket["key"] for name in _CORRECTIONS for bucket in answer[name]["buckets"]}
    kept = [
        replace(word, forms=tuple(form for form in word.forms if form not in run.forms.get(word.word, ())))
        for word in lexicon
        if word.word not in unused
    ]
    _set_lexicon(store, kept, run.earlier_rules, progress)


def _set_lexicon(store: Store, words: Sequence[Word], rules: Mapping[str, str], progress: Progress) -> None:
    if rules != store.settings.forms:
        rebuild(store, replace(store.settings, forms=rules), progress)
    store.lexicon.replace(words)


def _with_forms(words: Iterable[Word], forms: Mapping[str, Sequence[str]]) -> list[Word]:
    return [
        replace(word, forms=tuple(dict.fromkeys([*word.forms, *forms.get(word.word, ())]))) for word in words
    ]


def _run(source: Json) -> Run:
    proposals = [
        Proposal(**own | {name: tuple(own[name]) for name in ("parents", "forms", "photos")})
        for own in source.get("proposals", ())
    ]
    return replace(Run(**source), proposals=proposals)


def _run_id(run: Run) -> str:
    return f"{_PREFIX}{run.number:08}"
