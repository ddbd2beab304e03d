from dataclasses import asdict, replace

import pytest

from dcmrm.engine.connection import Connection
from dcmrm.engine.models import Models
from dcmrm.errors import DcmrmError
from pictag.admin.backup import backup, restore
from pictag.admin.doctor import doctor
from pictag.admin.drop import drop, preview_drop
from pictag.admin.migrate import migrate
from pictag.admin.prune import preview_prune
from pictag.admin.status import status
from pictag.collection import Collection
from pictag.store import indices, schema
from pictag.sync.indexing import index
from pictag.tagging.basis import MODEL_VERSION
from pictag.tagging.corrections import confirm
from tests.support.proxy import Exchange, proxy


def complaints(collection):
    """Not the warning of little free space, which depends on the machine."""
    found = [own for own in doctor(collection) if own.status in ("warning", "problem")]
    assert all(own.remedy for own in found)
    return {own.check: own.status for own in found if (own.check, own.status) != ("disk", "warning")}


def test_a_sound_index_passes_and_is_not_changed(taught):
    collection, before = taught.collection, taught.stored()
    checks = {own.check for own in doctor(collection)} - {"access"}
    assert checks == {"connection", "privileges", "disk", "shards", "index", "mapping", "encoder", "model"}
    assert complaints(collection) == {}
    assert (taught.stored(), len(indices.describe(collection.engine, f"{collection.name}*"))) == (before, 4)
    report = status(collection)
    assert (report.photos, report.missing, report.with_keywords, report.with_rejections) == (6, 0, 3, 1)


def test_each_fault_of_the_index_is_named(taught):
    collection, store = taught.collection, taught.collection.store
    confirm(collection, taught / "blue.jpg", "sea", learn=False)
    assert complaints(collection) == {"model": "warning"}
    Models(store.state).save([], b"damaged", MODEL_VERSION)
    assert complaints(collection) == {"model": "problem"}
    migrate(collection, replicas=1)
    assert complaints(collection) == {"shards": "warning"}
    migrate(collection, replicas=0)
    store.remember(replace(store.settings, recipe="classic-0"))
    assert complaints(collection)["encoder"] == "problem"
    migrate(collection)
    indices.block_writes(store.engine, store.index.name, True)
    assert complaints(collection) == {"index": "problem"}
    indices.delete_index(store.engine, indices.index_of(store.name, "lexicon", 1))
    assert any("lexicon part" in own.detail for own in doctor(collection) if own.check == "index")


def test_migrate_mends_a_mapping_that_lacks_a_field(library, monkeypatch):
    def older(name, read=schema.read_mapping):
        body = read(name)
        if name == "texts":
            del body["mappings"]["properties"]["level"]
        return body

    with monkeypatch.context() as earlier:
        earlier.setattr(schema, "read_mapping", older)
        library.index()
    assert complaints(library.collection) == {"mapping": "problem"}
    migrate(library.collection)
    assert complaints(library.collection) == {}


def test_a_full_disk_is_named(library, engine_url):
    """The engine itself would lift a real block within seconds, as this disk has room."""

    def marked(exchange):
        body = b'{"index": {"settings": {"index": {"blocks": {"read_only_allow_delete": "true"}}}}}'
        exchange._reply(200, {"Content-Type": "application/json"}, body)

    library.index()
    with proxy(engine_url, lambda own: marked if "read_only_allow_delete" in own.path else None) as server:
        assert complaints(Collection(library.collection.name, url=server.url)) == {"disk": "problem"}


def test_refusals_are_findings_without_secrets(library, engine_url):
    library.index()
    cases = [
        (lambda own: Exchange.unauthorized, {"connection": "problem"}),
        (lambda own: Exchange.drop_before, {"connection": "problem"}),
        (lambda own: Exchange.forbidden if "_bulk" in own.path else None, {"privileges": "problem"}),
        (lambda own: Exchange.forbidden if own.path.startswith(("/_nodes", "/_cluster")) else None, {}),
    ]
    for choose, expected in cases:
        with proxy(engine_url, choose) as server:
            collection = Collection(
                library.collection.name, url=Connection(server.url, user="u", password="s3cret")
            )
            assert complaints(collection) == expected
            assert "s3cret" not in str([asdict(own) for own in doctor(collection)])


def test_no_index_is_no_problem(collection):
    assert complaints(collection) == {"index": "warning"}
    assert (preview_drop(collection).indices, drop(collection)) == ([], False)


def test_a_newer_format_is_refused_but_can_be_dropped(library, tmp_path):
    library.index()
    store = library.collection.store
    store.engine.request(
        "PUT",
        f"/{store.name}/_mapping",
        {"_meta": {"pictag": store.index.mark | {"format": schema.FORMAT + 1}}},
    )
    assert complaints(library.collection) == {"index": "problem"}
    for job in (status, migrate, lambda collection: backup(collection, tmp_path / "b")):
        with pytest.raises(DcmrmError, match="Upgrade pictag"):
            job(library.collection)
    assert drop(library.collection)


def test_no_command_touches_a_foreign_index(foreign, new_collection, tmp_path):
    own = new_collection()
    (tmp_path / "words.txt").write_text("cat\n")
    index(own, tmp_path, encoder="classic", lexicon=tmp_path / "words.txt")
    backup(own, tmp_path / "b")
    assert complaints(foreign) == {"index": "problem"}
    for job in (status, migrate, preview_prune, preview_drop, drop, lambda own: restore(own, tmp_path / "b")):
        with pytest.raises(DcmrmError, match="not made by pictag"):
            job(foreign)
