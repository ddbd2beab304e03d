"""A typed path means the same photos in any letter case, where the disk ignores case."""

import os
from pathlib import Path

import pytest

from pictag.admin.prune import preview_prune
from pictag.media.spelling import disk_path, disk_paths
from pictag.retrieval.searcher import Searcher
from pictag.web.folders import chosen_folder
from tests.support.system import needs_links


@pytest.fixture
def disk_ignores_case(monkeypatch):
    exists = os.path.lexists

    def exists_in_any_case(path):
        folder, name = os.path.split(path)
        return exists(path) or (os.path.isdir(folder) and name.lower() in map(str.lower, os.listdir(folder)))

    monkeypatch.setattr(os.path, "lexists", exists_in_any_case)


@pytest.mark.usefixtures("disk_ignores_case")
def test_names_that_exist_are_spelled_as_on_the_disk(tmp_path, monkeypatch):
    folder = tmp_path / "Été" / "Straße" / "2019"
    folder.mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    assert disk_paths(["éTÉ/straße/2019/", "été/Gone/a.JPG", tmp_path.anchor]) == [
        str(folder),
        str(tmp_path / "Été" / "Gone" / "a.JPG"),
        tmp_path.anchor,
    ]


@needs_links
@pytest.mark.usefixtures("disk_ignores_case")
def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "Real").mkdir()
    (tmp_path / "Link").symlink_to("Real")
    assert disk_path(tmp_path / "link") == str(tmp_path / "Link")


def test_where_case_counts_a_path_stays_as_it_is(tmp_path):
    (tmp_path / "A").mkdir()
    if (tmp_path / "a").exists():
        pytest.skip("this disk ignores letter case")
    assert disk_path(tmp_path / "a") == str(tmp_path / "a")
    (tmp_path / "a").mkdir()
    assert [Path(own).name for own in disk_paths([tmp_path / "a", tmp_path / "A"])] == ["a", "A"]


@pytest.mark.usefixtures("disk_ignores_case")
def test_every_command_takes_a_folder_in_another_case(library):
    kept, lost = library.add("Trips/a.jpg"), library.add("Trips/b.jpg", seed=1)
    typed = library.root / "tRIPS"
    library.index([kept.parent])
    lost.unlink()
    report = library.index([typed])
    assert (report.unchanged, report.missing, report.added) == (1, 1, 0)
    hits = Searcher(library.collection).search(f'folder:"{typed}"').hits
    assert [str(hit.path) for hit in hits] == [str(kept)]
    assert [[*loss.paths] for loss in preview_prune(library.collection, [typed])] == [[str(lost)]]
    assert chosen_folder(str(typed)) == str(kept.parent)
