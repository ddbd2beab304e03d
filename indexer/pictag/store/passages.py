"""The passages that corpus extension accepted, the versions of the items they came from, and their counts.

Every document names the run that wrote it. A later run that takes an item again marks the old documents with
`replaced_by` and deletes nothing, so the history stays and that run can be undone.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from dcmrm.engine.bulk import Action
from dcmrm.engine.client import Json
from dcmrm.engine.counts import count_words
from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.engine.finder import WordFinder
from dcmrm.model.evidence import Counts
from dcmrm.words import Word
from pictag.store.store import Store

_REPLACED: Json = {"exists": {"field": "replaced_by"}}
PASSAGES: Json = {"bool": {"filter": {"term": {"kind": "passage"}}, "must_not": _REPLACED}}
"""The passages that count."""

# The state record of the spellings that the passages' `words` were found with.
_SPELLINGS_ID = "extension-spellings"
# With more changed spellings than this, reading every passage is quicker than searching for each.
_MAX_SEARCHED_SPELLINGS = 200


class StoredPassage(NamedTuple):
    fingerprint: str
    item: str
    source: str
    line: int
    level: int
    text: str


class ItemVersion(NamedTuple):
    item: str
    digest: str
    source: str
    modified: str
    settings: str
    """A digest of the settings that it was judged with."""
    is_current: bool = True


def corpus_counts(store: Store, rows: Mapping[str, int]) -> Counts:
    """G, f(x) and f(x, y) over the passages, for the words in `rows`. Call it with the lease held."""
    if not store.texts.count(PASSAGES):
        return Counts()
    stored = {word.word: word for word in store.lexicon.words()}
    _follow_lexicon(store, [stored.get(spelling) or Word(spelling) for spelling in rows])
    return count_words(store.texts, "words", rows, PASSAGES)


def item_versions(store: Store) -> Iterator[ItemVersion]:
    for document in store.texts.scan({"term": {"kind": "item"}}, 5 * PAGE_SIZE):
        source = document.source
        version = ItemVersion(*(source[name] for name in ItemVersion._fields[:-1]))
        yield version._replace(is_current=source.get("replaced_by") is None)


def add_items(store: Store, run: int, versions: Iterable[ItemVersion]) -> None:
    """Record the items that a run took, in place of their earlier versions and those versions' passages."""
    for page in batches(versions, PAGE_SIZE):
        same_item = {"terms": {"item": [version.item for version in page]}}
        earlier = {"bool": {"filter": [same_item, {"range": {"run": {"lt": run}}}], "must_not": _REPLACED}}
        _set_replaced(store, earlier, run)
        store.texts.put(
            {"id": f"{run}-item-{own.item}-{own.digest}", "kind": "item", "run": run}
            | dict(zip(own._fields[:-1], own, strict=False))
            for own in page
        )
    store.texts.refresh()


def add_passages(store: Store, run: int, passages: Iterable[StoredPassage], words: Sequence[Word]) -> int:
    """Write those of the passages that the index lacks, and return how many. `words` is the lexicon."""
    _follow_lexicon(store, words)
    finder, added = WordFinder(store.analyzer, words), 0
    for page in batches(passages, 2 * PAGE_SIZE):
        same = {"bool": {"filter": [PASSAGES, {"terms": {"fingerprint": [own.fingerprint for own in page]}}]}}
        held = {document.source["fingerprint"] for document in store.texts.scan(same)}
        new = [passage for passage in page if passage.fingerprint not in held]
        texts = [passage.text for passage in new]
        store.texts.put(
            {"id": f"{run}-{passage.fingerprint}", "kind": "passage", "run": run, **passage._asdict()}
            | {"text": prepared, "words": _spellings(words, rows)}
            | ({} if prepared == passage.text else {"original": passage.text})
            for passage, rows, prepared in zip(
                new, finder.find(texts), store.analyzer.prepare(texts), strict=True
            )
        )
        added += len(new)
    store.texts.refresh()
    return added


def remove_run(store: Store, run: int) -> None:
    """Delete what a run wrote, and bring back what it replaced."""
    store.texts.refresh()
    store.texts.delete(_ids(store, {"term": {"run": run}}))
    _set_replaced(store, {"term": {"replaced_by": run}}, None)
    # The passages that come back were not kept in step with the lexicon.
    store.state.delete([_SPELLINGS_ID])
    store.texts.refresh()


def _follow_lexicon(store: Store, words: Sequence[Word]) -> None:
    """Find the words again in the passages that a change of the lexicon may concern."""
    spellings = {(word.word, spelling) for word in words for spelling in (word.word, *word.forms)}
    record = store.state.get([_SPELLINGS_ID]).get(_SPELLINGS_ID)
    changed = spellings ^ set(map(tuple, record.source["spellings"] if record else ()))
    if not changed:
        return
    query = PASSAGES
    if record and len(changed) <= _MAX_SEARCHED_SPELLINGS:
        phrases = [
            {"match_phrase": {"text": text}} for text in store.analyzer.prepare([own for _, own in changed])
        ]
        query = {"bool": {"filter": PASSAGES, "should": phrases, "minimum_should_match": 1}}
    finder = WordFinder(store.analyzer, words)
    for page in batches(store.texts.scan(query), PAGE_SIZE):
        found = finder.find([document.source.get("original") or document.source["text"] for document in page])
        sources = [
            own.source | {"words": _spellings(words, rows)} for own, rows in zip(page, found, strict=True)
        ]
        store.texts.put(source for source, own in zip(sources, page, strict=True) if source != own.source)
    store.texts.refresh()
    store.state.put([{"id": _SPELLINGS_ID, "spellings": sorted(spellings)}])


def _set_replaced(store: Store, query: Json, run: int | None) -> None:
    for ids in batches(_ids(store, query), PAGE_SIZE):
        store.texts.write(
            [Action("update", own, {"doc": {"replaced_by": run}}) for own in ids]
        ).raise_failures()


def _ids(store: Store, query: Json) -> Iterator[str]:
    return (hit["_id"] for hit in store.texts.hits({"query": query, "_source": False}, 5 * PAGE_SIZE))


def _spellings(words: Sequence[Word], rows: Iterable[int]) -> list[str]:
    return sorted({words[row].word for row in rows})
