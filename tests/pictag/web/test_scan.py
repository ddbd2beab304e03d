"""Choosing a folder in the browser, and scanning it."""

import json
import shutil
import socket
import subprocess
import time

import httpx2
import psutil
import pytest

from pictag.collection import Collection
from pictag.sync.indexing import index, last_exclusions
from pictag.web.folders import outermost
from tests.support.gallery import Client, serving
from tests.support.pictures import save_photo
from tests.support.system import IS_ROOT, needs_any_name


@pytest.fixture(scope="module")
def empty(module_library):
    """A gallery that never gets an index."""
    with serving(module_library.collection) as client:
        yield client


def start(gallery, folder, **options):
    response = gallery.post("/api/scan", json={"folder": str(folder), **options})
    assert (response.status_code, response.json()["state"]) == (200, "running"), response.text


def scan_when(gallery, condition=lambda scan: scan["state"] != "running"):
    deadline = time.monotonic() + 300
    while not condition(scan := gallery.read("session")["scan"]):
        assert scan["state"] == "running", scan
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return scan


def workers():
    return [own for own in psutil.Process().children() if "pictag.web.scan_worker" in own.cmdline()]


def is_waiting(scan):
    return scan["task"].startswith("Waiting for another command")


@needs_any_name
def test_a_first_run_needs_no_terminal(library):
    for seed in range(3):
        library.add(f"caf\udce9/{seed}.jpg", seed=seed)
    (library / "caf\udce9/broken.jpg").write_bytes(b"no picture")
    with serving(library.collection) as gallery:
        assert gallery.read("session") == {"is_owner": True, "tiles": None, "scan": None}
        assert gallery.get("/api/search").json()["error"] == "no_index"
        (folder,) = gallery.read("folders", path=str(library.root))["folders"]
        start(gallery, folder["path"], faces=False, text=False)
        assert "still being scanned" in gallery.post("/api/scan", json={"folder": folder["path"]}).text
        assert scan_when(gallery, lambda own: own["task"] == "Indexing")["total"] == 4
        scan = scan_when(gallery)
        assert (scan["state"], scan["added"], scan["message"], folder["name"]) == ("done", 3, None, "caf�")
        assert scan["failed"] == [
            {"path": f"{library.root}/caf�/broken.jpg", "reason": "not an image in a known format"}
        ]
        assert sorted(gallery.ids()) == ["0.jpg", "1.jpg", "2.jpg"]
        assert gallery.read("folders")["indexed"] == [folder["path"]]


def test_a_scan_leaves_out_what_the_last_run_over_each_folder_did(library):
    for seed, name in enumerate(("a/1.jpg", "a/x/private/2.jpg", "a/3.png", "a/4.png", "b/private/5.jpg")):
        library.add(name, seed=seed)
    index(library.collection, library / "a", exclude=["private/", "*.png", "!4.png"])
    with serving(library.collection) as gallery:
        for folder, names in (("a/x/private", "1 4"), ("", "1 4 5")):
            start(gallery, library / folder)
            assert scan_when(gallery)["state"] == "done"
            assert sorted(name[0] for name in gallery.ids()) == names.split()
    assert index(library.collection, library.root).added == 2
    assert last_exclusions(library.collection) == []


def test_a_scan_keeps_remembered_options_and_ends_when_told_or_with_its_gallery(library):
    library.add("0.jpg")
    library.index(faces=True)
    library.add("1.jpg", seed=1, keywords=["harbour"])
    store = library.collection.store
    with serving(library.collection) as gallery:
        assert gallery.read("folders")["remembered"] == ["faces"]
        # While the lease is taken, the scan cannot get past learning the new keyword.
        with store.lease.held():
            start(gallery, library.root, faces=False)
            scan_when(gallery, is_waiting)
            gallery.correct(["1.jpg"], "cat", "confirm")
            assert list(gallery.ids("keyword:cat")) == ["1.jpg"]
            stopped = gallery.delete("/api/scan").json()
            assert (stopped["state"], stopped["added"], workers()) == ("stopped", 1, [])

            start(gallery, library.root)
            workers()[0].kill()
            assert "status -9" in scan_when(gallery)["message"]
        gallery.settle()
        start(gallery, library.root)
        (worker,) = workers()
    assert not worker.is_running()
    store.reload()
    assert list(store.settings.extractors) == ["faces"]


def test_a_scan_does_not_outlive_a_gallery_that_is_killed(pictag, library):
    library.add("0.jpg")
    library.index()
    with library.collection.store.lease.held():
        process = pictag.start(
            "serve", "--port", "0", "--json", "--tiles", "http://tiles.example/{z}/{x}/{y}"
        )
        try:
            url, _, token = json.loads(process.stdout.readline())["url"].partition("?token=")
            with Client(
                base_url=url, headers={"authorization": f"Bearer {token}"}, trust_env=False, timeout=120
            ) as gallery:
                assert gallery.read("session")["tiles"] == "http://tiles.example/{z}/{x}/{y}"
                start(gallery, library.root, text=True)
                scan_when(gallery, is_waiting)
        finally:
            process.kill()
        # The worker shares the gallery's standard error, which so ends when both have.
        assert process.communicate(timeout=60) == ("", "")


def test_with_the_engine_down_folders_are_listed_and_a_scan_says_why_it_fails(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        with serving(Collection(url=url, home=tmp_path / "home")) as gallery:
            assert gallery.read("folders", path=str(tmp_path))["indexed"] == []
            start(gallery, tmp_path)
            scan = scan_when(gallery)
    assert (scan["state"], url in scan["message"]) == ("failed", True)


def test_a_listing_has_what_a_scan_would_read(empty, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_PICTURES_DIR", raising=False)
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    assert empty.read("folders")["path"] == str(tmp_path)
    pictures = tmp_path / "Pictures"
    for name in (
        "a.jpg",
        "b.JPG",
        "._a.jpg",
        "Zoo/c.jpg",
        "beach.jpg/d.jpg",
        ".hidden/e.jpg",
        "@eaDir/f.jpg",
    ):
        save_photo(pictures / name)
    (pictures / "notes.txt").touch()
    listing = empty.read("folders")
    assert listing == empty.read("folders", path="~/Pictures/Zoo/..")
    assert (listing["path"], listing["parent"], listing["photos"]) == (str(pictures), str(tmp_path), 2)
    assert listing["folders"] == [{"name": own, "path": str(pictures / own)} for own in ("beach.jpg", "Zoo")]
    assert listing["places"][:2] == [
        {"name": "Home", "path": str(tmp_path)},
        {"name": "Pictures", "path": str(pictures)},
    ]
    assert empty.read("folders", path="/")["parent"] is None


@pytest.mark.parametrize(
    ("known", "shown"),
    [
        ("p/a/x p/a/y p/b/only", "p"),
        ("p/a/x p/b/only", "p/a/x p/b/only"),
        ("p/a p/a/x unplugged/z", "p/a unplugged/z"),
        ("q/a q/b", "q/a q/b"),
    ],
)
def test_a_parent_is_indexed_only_if_all_in_it_is(tmp_path, known, shown):
    for name in ("p/a/x", "p/a/y", "p/b/only", "q/a", "q/b", "q"):
        save_photo(tmp_path / name / "1.jpg")
    assert outermost(str(tmp_path / own) for own in known.split()) == [
        str(tmp_path / own) for own in shown.split()
    ]


@pytest.mark.parametrize(
    ("path", "status"),
    [("Pictures", 400), ("/a\0", 400), ("/no/such", 404), (__file__, 404), ("/" + "a" * 5000, 404)],
    ids=range(5),
)
def test_only_a_folder_can_be_chosen(empty, path, status):
    assert empty.get("/api/folders", params={"path": path}).status_code == status
    assert empty.post("/api/scan", json={"folder": path}).status_code == status
    assert empty.delete("/api/scan").status_code == 404


def assert_is_a_guest(gallery, folder, headers=None):
    assert gallery.get("/api/session", headers=headers).json() == {
        "is_owner": False,
        "tiles": None,
        "scan": None,
    }
    for response in (
        gallery.get("/api/folders", headers=headers),
        gallery.post("/api/scan", json={"folder": str(folder)}, headers=headers),
        gallery.delete("/api/scan", headers=headers),
    ):
        assert (response.status_code, response.json()["error"]) == (403, "forbidden")


@pytest.mark.parametrize(
    "headers",
    [
        {"x-forwarded-for": "127.0.0.1"},
        {"x-forwarded-proto": "https"},
        {"forwarded": "for=192.0.2.1"},
        {"x-real-ip": "192.0.2.1"},
        {"via": "1.1 proxy"},
        {"host": "localhost:1"},
        {"referer": "https://photos.example/folders"},
    ],
)
def test_a_sign_of_a_proxy_makes_a_guest(empty, tmp_path, headers):
    assert_is_a_guest(empty, tmp_path, headers)


def test_a_gallery_for_a_proxy_has_no_owner_and_a_shared_one_only_at_the_loopback(module_library, tmp_path):
    with serving(module_library.collection, allowed_hosts=["photos.example"]) as gallery:
        assert_is_a_guest(gallery, tmp_path)
    with serving(module_library.collection, token="0123456789abcdef") as gallery:
        assert gallery.get("/api/session", headers={"referer": f"{gallery.server.url}folders"}).json()[
            "is_owner"
        ]
        start(gallery, tmp_path)
        assert_is_a_guest(gallery, tmp_path, {"host": f"192.0.2.1:{gallery.base_url.port}"})


def test_folders_need_the_token_too(empty):
    assert httpx2.get(f"{empty.server.url}api/folders", trust_env=False).status_code == 401


@pytest.mark.skipif(not IS_ROOT or not shutil.which("curl"), reason="needs root and curl")
@pytest.mark.parametrize(
    ("user", "version", "is_owner"), [(0, "1.1", True), (4321, "1.1", False), (0, "1.0", False)]
)
def test_another_user_with_the_token_is_a_guest(empty, user, version, is_owner):
    command = ["curl", "-s", "--noproxy", "*", f"--http{version}", "--oauth2-bearer", empty.server.token]
    answer = subprocess.check_output([*command, f"{empty.server.url}api/session"], user=user)
    assert json.loads(answer)["is_owner"] is is_owner
