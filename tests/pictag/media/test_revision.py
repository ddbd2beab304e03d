"""What a new reading changes of a file's stored keywords."""

import pytest

from dcmrm.words import Keyword
from pictag.media.metadata import adopted_keywords, revised_keywords
from pictag.media.sidecar_writer import SidecarWriter
from tests.support.pictures import save_photo, save_sidecar, save_takeout
from tests.support.reading import read


class Stored:
    def __init__(self, photo):
        self.photo, self.keywords, self.mirrored = photo, (), ()

    def reread(self):
        self.keywords, self.mirrored = revised_keywords(
            read(self.photo).metadata, self.keywords, self.mirrored
        )
        return {keyword.word for keyword in self.keywords}


@pytest.fixture
def stored(tmp_path):
    return Stored(save_photo(tmp_path / "a.jpg", keywords=["beach", "Anna", "Ben"]))


def test_a_keyword_that_was_taken_out_of_a_sidecar_goes_until_it_is_put_back(stored):
    save_sidecar(stored.photo, ["beach", "Anna"])
    assert stored.reread() == {"beach", "Anna", "Ben"}
    save_sidecar(stored.photo, ["beach", "sun"])
    assert stored.reread() == stored.reread() == {"beach", "Ben", "sun"}
    save_sidecar(stored.photo, ["beach", "Anna"])
    assert stored.reread() == {"beach", "Anna", "Ben"}


def test_a_sidecar_that_is_lost_or_replaced_removes_nothing_from_the_file(stored):
    save_sidecar(stored.photo, ["beach"], short=True)
    sidecar = save_sidecar(stored.photo, ["beach", "Anna"])
    stored.reread()
    sidecar.unlink()
    assert stored.reread() == {"beach", "Anna", "Ben"}
    save_sidecar(stored.photo, ["sun"], short=True)
    assert stored.reread() == {"beach", "Anna", "Ben", "sun"}


def test_a_rejected_keyword_that_an_export_took_out_is_still_the_files(stored):
    save_sidecar(stored.photo, ["beach"])
    for keywords in ([Keyword("Anna", "file")], []):
        SidecarWriter().write(stored.photo, keywords, [])
        assert stored.reread() == {"beach", "Anna", "Ben"}


@pytest.mark.parametrize("lost", ["json", "xmp"])
def test_one_sidecar_is_no_evidence_against_another_that_is_lost(stored, lost):
    save_takeout(stored.photo, people=[{"name": "Oma"}])
    save_sidecar(stored.photo, ["sun"])
    stored.reread()
    stored.photo.with_name(f"a.jpg.{lost}").unlink()
    assert stored.reread() == {"beach", "Anna", "Ben", "Oma", "sun"}
    save_takeout(stored.photo, people=[{"name": "Opa"}])
    save_sidecar(stored.photo)
    assert stored.reread() == {"beach", "Anna", "Ben", "Opa"}


def test_an_exported_word_becomes_a_confirmation_only_where_it_would_be_lost(stored):
    rex = Keyword("Rex", "user")
    SidecarWriter().write(stored.photo, [rex], [])
    metadata = read(stored.photo).metadata
    assert adopted_keywords(metadata, None, []) == [rex]
    assert adopted_keywords(metadata, [Keyword("Rex", "sidecar")], []) == [rex]
    assert adopted_keywords(metadata, None, [Keyword("rex", "labels")]) == []
    assert adopted_keywords(metadata, metadata.keywords, []) == []
