"""The job, on the real engine. The classic encoder keeps most of it quick."""

import json
import os

import pytest

import dcmrm
from dcmrm.engine.finder import WordFinder
from dcmrm.errors import DcmrmError
from dcmrm.extension.settings import ExtensionSettings
from pictag.collection import Collection
from pictag.extension import runs, sources
from pictag.extension.foreign import extend_index, list_index_extensions, undo_index_extension
from pictag.extension.judging import Request
from pictag.extension.runs import extend, list_runs, preview, undo
from pictag.extension.sources import IndexField
from pictag.extension.workspace import Workspace
from pictag.store.passages import PASSAGES, corpus_counts
from pictag.store.store import drop
from pictag.sync.indexing import index
from pictag.tagging.corrections import confirm
from pictag.vocabulary.editing import add_words, list_words
from pictag.vocabulary.proposals import accept_proposals, list_proposals, refuse_proposals
from tests.support.pictures import save_photo
from tests.support.shop import product
from tests.support.texts import captions, lemmatiser, reports, write

LEXICON = ["goose", "horse", "dog", "sofa", "beach", "grass", "river", "fence", "boy", "girl", "cheval"]
MORE = ["Two geese stand near a heron on the grass.", "A dog and a boy sleep on a couch; a => b, #c"]
ALL = ExtensionSettings(limit=0)


@pytest.fixture(autouse=True)
def _loaded_once(monkeypatch, home):
    monkeypatch.setattr(sources, "load_pipeline", lambda language, *_: lemmatiser(language, home)._pipeline)


@pytest.fixture
def offline(tmp_path):
    return Collection(home=tmp_path / "home")


@pytest.fixture
def collection(tmp_path, engine_url, index_name):
    collection = Collection(index_name, url=engine_url, home=tmp_path / "home")
    (tmp_path / "photos").mkdir()
    for seed, word in enumerate(["goose", "sofa", "cheval"]):
        # The classic encoder can give a new word only to a photo whose caption has it.
        caption = None if seed else "With a heron"
        save_photo(tmp_path / "photos" / f"{seed}.jpg", seed=seed, keywords=[word], caption=caption)
    index(
        collection, tmp_path / "photos", lexicon=write(tmp_path / "lexicon.txt", LEXICON), encoder="classic"
    )
    yield collection
    drop(collection.engine, index_name)


@pytest.fixture
def corpus(tmp_path):
    return write(tmp_path / "corpus.txt", captions(60) + MORE)


def matching(collection, text):
    """The keywords of the photos that a plain query of the engine finds."""
    store = collection.store
    found = store.photos.scan({"match": {"text.keywords": store.analyzer.prepare([text])[0]}})
    return [keyword.word for own in found for keyword in own.photo.keywords()]


def snapshot(collection):
    store = collection.writable_store()
    photos = [found.photo for found in store.photos.scan()]
    texts = [
        {**document.source, "replaced_by": document.source.get("replaced_by")}
        for document in store.texts.scan()
    ]
    return store.lexicon.words(), dict(store.settings.forms), photos, texts, list_runs(collection)


def passages(collection):
    sources = [document.source for document in collection.store.texts.scan(PASSAGES)]
    return {source.get("original", source["text"]) for source in sources}


def test_forms_synonyms_words_and_counts_reach_the_index_and_can_be_undone(collection, corpus, tmp_path):
    before = snapshot(collection)
    request = Request([corpus, write(tmp_path / "other.txt", reports(60))])
    shown = preview(collection, request)
    assert snapshot(collection) == before
    assert matching(collection, "geese") == matching(collection, "couches") == []

    report = extend(collection, request)
    assert (report.blocks["accepted"], report.blocks["rejected"]) == (1, 1)
    assert report.forms == shown.forms == {"goose": ["geese"], "sofa": ["couch"]}
    assert report.words == shown.words == ["heron"]
    assert (matching(collection, "geese"), matching(collection, "couches")) == (["goose"], ["sofa"])
    assert {word.word: word.origin for word in collection.store.lexicon.words()}["heron"] == "extension"
    counts = corpus_counts(collection.store, {"goose": 0, "heron": 1})
    assert counts.single == {0: 1 + sum("goose" in line for line in captions(60)), 1: 1}
    assert (counts.total, counts.pairs[0, 1]) == (report.passages, 1)
    assert [(own.number, own.is_done) for own in list_runs(collection)] == [(1, True)]

    undo(collection)
    assert snapshot(collection) == before
    with pytest.raises(DcmrmError, match="none to undo"):
        undo(collection)


def test_a_closed_vocabulary_gets_proposals_and_a_refusal_lasts(collection, corpus, tmp_path):
    def waiting():
        return {own.term: own for own in list_proposals(collection)}

    def forms():
        return {word.word: word.forms for word in list_words(collection)}

    def reindex():
        index(collection, tmp_path / "photos", lexicon=tmp_path / "lexicon.txt", closed=True)

    reindex()
    before, report = forms(), extend(collection, Request([corpus]))
    assert (report.words, report.forms, forms()) == ([], {}, before)
    assert {term: own.synonym_of for term, own in waiting().items()} == {
        "heron": None,
        "couch": "sofa",
        "geese": "goose",
    }
    assert (waiting()["couch"].passage, waiting()["couch"].photos) == (
        MORE[1],
        (str(tmp_path / "photos" / "1.jpg"),),
    )

    refuse_proposals(collection, ["geese"])
    accept_proposals(collection, ["Couch"])
    accept_proposals(collection, ["heron"], label="Herons")
    with pytest.raises(DcmrmError, match="not among the proposals"):
        accept_proposals(collection, ["geese"])
    undo(collection)
    reindex()
    assert forms() == before | {"sofa": ("couch",), "Herons": ("heron",)}
    assert (extend(collection, Request([corpus])).proposals, waiting()) == ([], {})


def test_french(collection, tmp_path):
    text = write(
        tmp_path / "fr.txt",
        ["Les chevaux sont dans le pré.", "This line is not in the language of the rest."],
    )
    report = extend(collection, Request([text], settings=ExtensionSettings(language="fr")))
    assert report.dropped["other_language"] == 1
    assert matching(collection, "chevaux") == ["cheval"]


def test_later_work_of_the_owner_is_counted_and_survives_an_undo(collection, corpus, tmp_path):
    extend(collection, Request([corpus]))
    add_words(collection, ["sleep"])
    assert corpus_counts(collection.store, {"sleep": 0}).single == {0: 1}
    index(collection, tmp_path / "photos", lexicon=tmp_path / "lexicon.txt")
    assert {word.word: word.forms for word in collection.store.lexicon.words()}["sofa"] == ("couch",)

    confirm(collection, tmp_path / "photos" / "0.jpg", "heron")
    undo(collection)
    words = collection.store.lexicon.words()
    assert {word.word for word in words} == {*LEXICON, "sleep", "heron"}
    assert WordFinder(collection.store.analyzer, words).match(["couch"]) == [()]


def test_a_rerun_takes_only_what_is_new_or_changed_and_keeps_the_history(collection, tmp_path):
    def feed(*rows):
        return Request([write(tmp_path / "feed.jsonl", map(json.dumps, rows))], settings=ALL)

    first, second, third = captions(3)
    rows = [{"id": "a", "summary": first}, {"id": "b", "text": second, "modified": "2024-05-02"}]
    assert extend(collection, feed(*rows)).items == {"new": 2, "changed": 0, "unchanged": 0}
    after_first = snapshot(collection)
    assert extend(collection, feed(*rows)).run is None
    assert extend(collection, feed({"id": "b", "text": third, "modified": "2024-05-01"})).run is None

    full = f"{first} The dog is wet."
    report = extend(collection, feed(rows[0] | {"text": full}, rows[1], {"id": "c", "text": second}))
    assert (report.items, report.lttr.count) == ({"new": 1, "changed": 1, "unchanged": 1}, 1)
    assert (passages(collection), collection.store.texts.count(PASSAGES)) == ({full, second}, 2)
    assert collection.store.texts.count({"term": {"replaced_by": 2}}) == 2
    undo(collection)
    assert snapshot(collection) == after_first


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_failed_job_leaves_the_index_as_it_was(collection, corpus, monkeypatch, is_killed):
    before = snapshot(collection)

    def fail(_):
        patch.undo()
        if is_killed:
            patch.setattr(runs, "take_back_unfinished", lambda _: None)
        raise DcmrmError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(runs, "retag_if_needed", fail)
        with pytest.raises(DcmrmError, match="disk is full"):
            extend(collection, Request([corpus]))
    if is_killed:
        assert [own.is_done for own in list_runs(collection)] == [False]
    else:
        assert snapshot(collection) == before
    assert extend(collection, Request([corpus])).run == 1
    assert matching(collection, "geese") == ["goose"]


def test_a_field_of_another_index(collection, index_name):
    engine, other = collection.engine, f"{index_name}-catalogue"
    lines = captions(120)
    body = "".join(
        f'{{"index": {{}}}}\n{json.dumps({"a": {"note": own}, "text": "A cat."})}\n' for own in lines
    )
    engine.send("POST", f"/{other}/_bulk", body.encode(), {"refresh": "true"})
    try:
        report = preview(collection, Request([IndexField(engine, other, "a.note")]))
    finally:
        engine.request("DELETE", f"/{other}")
    assert report.items["new"] == 120
    assert {term.passage for term in report.terms} <= set(lines)
    with pytest.raises(DcmrmError, match="no index"):
        preview(collection, Request([IndexField(engine, other, "a.note")]))


def test_a_run_that_is_cut_off_goes_on_and_ends_the_same(offline, tmp_path, monkeypatch):
    corpus = write(tmp_path / "corpus.txt", captions(100) + reports(50))
    request = Request(
        [corpus], write(tmp_path / "d.txt", captions(80, 1)), ExtensionSettings(2, block_size=200)
    )
    whole = preview(Collection(home=tmp_path / "another"), request)
    added, add = [], Workspace.add

    def add_until_cut_off(workspace, block, plurals):
        added.append(block)
        if len(added) == 3:
            raise KeyboardInterrupt
        add(workspace, block, plurals)

    monkeypatch.setattr(Workspace, "add", add_until_cut_off)
    with pytest.raises(KeyboardInterrupt):
        preview(offline, request)
    assert preview(offline, request) == whole
    assert len(added) == len(whole.block_list) + 1

    stat = corpus.stat()
    write(corpus, reports(50) + captions(100))
    os.utime(corpus, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert preview(offline, request).block_list != whole.block_list


@pytest.mark.parametrize(
    ("corpus_bytes", "reference_lines", "cause"),
    [
        (b"", 50, "corpus .* is empty"),
        (b"123\n---\n", 50, "corpus .* is empty"),
        (b"\xff\xd8\xff\0", 50, "binary"),
        (b"A dog.", 0, "reference .* is empty"),
        (b"A dog.", 2, "too small"),
    ],
)
def test_bad_input_names_its_cause(offline, tmp_path, corpus_bytes, reference_lines, cause):
    (tmp_path / "corpus.txt").write_bytes(corpus_bytes)
    sample = write(tmp_path / "reference.txt", captions(reference_lines))
    with pytest.raises(DcmrmError, match=cause):
        preview(offline, Request([tmp_path / "corpus.txt"], sample, ExtensionSettings(2)))


def test_rows_complete_the_references_rows_of_the_same_id(offline, tmp_path):
    def rows(name, texts):
        return write(tmp_path / name, ["id,text", *(f"{number},{text}" for number, text in enumerate(texts))])

    summaries = reports(20)
    full_texts = [
        f"{summaries[0]} {' '.join(captions(12))}",
        *(" ".join(captions(12, seed)) for seed in range(1, 6)),
    ]
    request = Request([rows("full.csv", full_texts)], rows("short.csv", summaries), ExtensionSettings(2))
    report = preview(offline, request)
    assert [(block.line, block.against) for block in report.block_list if block.accepted] == [(2, "summary")]
    assert report.blocks["rejected"] < 5
    assert (report.lttr.count, report.lttr.summary_lttr) == (1, 1)
    assert report.lttr.full_lttr < 0.6


def test_an_index_of_somebody_elses_is_extended_and_restored(shop, engine_url, tmp_path, corpus):
    collection, words = Collection(url=engine_url, home=tmp_path / "home"), list(map(dcmrm.Word, LEXICON))
    fields = dcmrm.Fields(vector="media.vector", keywords=["labels"], text=["title"])
    shop.create()
    shop.put({str(at): product(at) | {"labels": [LEXICON[at % 3]] * (at < 15)} for at in range(30)})
    shop.put({title: {"title": title} for title in captions(20, 1)})

    def geese():
        report = dcmrm.annotate(engine_url, shop.name, fields, words=words, top=1)
        clauses = (
            {"match": {"dcmrm.text": "geese"}},
            dcmrm.QueryBuilder(engine_url, shop.name).clause("geese"),
        )
        return report.learnt, *(len(shop.hits(clause)) for clause in clauses)

    assert geese() == (True, 0, 0)
    assert extend_index(collection, shop.name, Request([corpus], settings=ALL), dry_run=True).forms[
        "goose"
    ] == ["geese"]
    assert geese() == (False, 0, 0)
    report = extend_index(
        collection, shop.name, Request([corpus, write(tmp_path / "b.txt", reports(3))], settings=ALL)
    )
    assert (report.run, report.passages) == (1, len(captions(60) + MORE))
    assert geese() == (True, 10, 10)
    assert undo_index_extension(collection, shop.name).number == 1
    assert (geese(), list_index_extensions(collection, shop.name)) == ((True, 0, 0), [])
