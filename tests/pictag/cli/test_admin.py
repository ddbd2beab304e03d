import json
import os
import subprocess

from tests.support.system import needs_posix


@needs_posix("terminals")
def test_upkeep_from_the_command_line(library, pictag, new_collection, tmp_path):
    library.add("a.jpg", keywords=["Rex"])
    library.add("b.jpg", seed=1)
    library.index()
    (library / "a.jpg").unlink()
    library.index()
    copy = new_collection().name

    assert "Backed up 2 photos" in pictag("admin", "backup", tmp_path / "b").stdout
    assert pictag.json("admin", "restore", tmp_path / "b", "--index", copy)[0]["photos"] == 2
    assert pictag.json("admin", "doctor", "--index", copy)[0]["ok"]

    refused = pictag("admin", "prune", status=2, stdin=subprocess.DEVNULL)
    assert f"{library / 'a.jpg'}; keywords: Rex" in refused.stdout
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\n")
    assert "1 keywords and 0 corrections?" in pictag("admin", "prune", status=2, stdin=terminal).stderr
    os.close(keyboard)
    os.close(terminal)
    assert "missing\t1" in pictag("admin", "status").stdout
    assert [own["keywords"] for own in pictag.json("admin", "prune", "--yes")[0]["pruned"]] == [["Rex"]]

    assert "2 photos, 1 with keywords" in pictag("admin", "drop", "--index", copy, status=2).stderr
    assert pictag.json("admin", "drop", "--yes", "--index", copy) == [{"index": copy, "dropped": True}]


def test_commands_on_somebody_elses_index(shop, pictag):
    shop.stock()
    checks = json.loads(pictag("admin", "doctor", "--json", "--index", shop.name, status=1).stdout)["checks"]
    assert [own["check"] for own in checks if own["status"] == "problem"] == ["index"]
    tagged = pictag("annotate", shop.name, "--vector", "media.vector", "--keywords", "labels", "--top", "2")
    assert tagged.stdout == "30 updated, 0 unchanged, 0 skipped, 0 failed\n"
    assert pictag.json("related", shop.name, "dcmrm.tags", "cat")[0]["total"] == 30
    assert (
        pictag.json("annotate", shop.name, "--undo", "--query", '{"term": {"price": 3}}')[0]["updated"] == 1
    )
