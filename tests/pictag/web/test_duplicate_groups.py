import shutil

from pictag.web.api import duplicate_routes
from tests.support.gallery import serving
from tests.support.pictures import real_photo


def test_duplicates_are_cached_until_the_index_changes_but_never_lead_with_a_file_that_is_gone(
    library, monkeypatch
):
    cat = real_photo("chelsea")
    shutil.copy(library.add("cat.jpg", cat), library / "cat copy.jpg")
    library.add("small.jpg", cat.resize((338, 225)))
    shutil.copy(library.add("cup.jpg", real_photo("coffee")), library / "cup 2.jpg")
    library.index()
    runs, job = [], duplicate_routes.duplicates
    monkeypatch.setattr(duplicate_routes, "duplicates", lambda own: runs.append(own) or job(own))

    def listed(**paging):
        page = gallery.read("duplicates", **paging)
        groups = [[(own["name"], own["is_exact"]) for own in group["files"]] for group in page["groups"]]
        return page["total"], groups, len(runs)

    cups = [("cup.jpg", False), ("cup 2.jpg", True)]
    with serving(library.collection) as gallery:
        assert listed(limit=1) == (2, [[("cat.jpg", False), ("cat copy.jpg", True), ("small.jpg", False)]], 1)
        assert listed(offset=1) == (2, [cups], 1)
        for own in gallery.read("duplicates")["groups"][0]["files"]:
            original = gallery.get(f"/api/photos/{own['id']}/original").content
            assert (original, own["bytes"]) == ((library / own["path"]).read_bytes(), len(original))

        for name in ("cat.jpg", "cat copy.jpg"):
            (library / name).unlink()
        assert listed(limit=1) == (
            2,
            [[("small.jpg", False), ("cat.jpg", False), ("cat copy.jpg", False)]],
            1,
        )
        library.index()
        assert listed() == (1, [cups], 2)
