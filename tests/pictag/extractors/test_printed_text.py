"""Printed text, with the real reader and the real encoder."""

from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

import pictag
from pictag.encoders.classic import ClassicEncoder
from pictag.extractors.printed_text import PrintedText
from pictag.media.files import PhotoFile
from pictag.media.read import read_photo
from pictag.tagging.annotator import records_of
from pictag.tagging.retag import stored_tagging
from tests.support.pictures import real_photo, save_photo
from tests.support.videos import save_video


def sign(text, size=(480, 360), at=(40, 140)):
    picture = Image.new("RGB", size, "white")
    ImageDraw.Draw(picture).text(at, text, "black", font_size=56)
    return picture


def test_a_sign_is_read_in_a_photo_and_in_a_clip_and_a_cat_is_passed_over(library):
    def found(query):
        return [Path(hit.path).name for hit in pictag.search(library.collection, query).hits]

    cat = real_photo("chelsea").resize((480, 360))
    save_photo(library / "1.jpg", sign("Zorbel Bakery").rotate(90, expand=True), orientation=6)
    library.add("2.jpg", cat)
    save_video(library / "3.mp4", [(cat, 4), (sign("Quintana"), 4)])
    report = library.index(encoder="siglip2", text=True)

    assert (report.extracted, report.failed) == ({"text": 2}, [])
    assert [library.show(name).printed for name in ("1.jpg", "2.jpg", "3.mp4")] == [
        "Zorbel Bakery",
        None,
        "Quintana",
    ]
    assert found("zorbel") == found("zorbal") == found("text:bakery") == ["1.jpg"]
    assert (found("text:quintana"), found("text:cat")) == (["3.mp4"], [])
    for query in ("text:quintana", "text:quintena", "Quintana"):
        assert 4 <= pictag.search(library.collection, query).hits[0].time < 8

    # A sign's words are evidence, once each. A page names things that are not in view.
    annotator = stored_tagging(library.collection).annotator
    records = [
        replace(records_of(library.stored())[0], texts=(), printed=text)
        for text in ("DOG dogs BEACH", "My beagle, a good dog, chased a cat along the beach for a hot dog")
    ]
    sign_words, page_words = (own.text for own in annotator.evidence(records))
    assert (sign_words, page_words) == ({annotator.rows["dog"]: 1, annotator.rows["beach"]: 1}, {})


def test_a_scrolled_screenshot_is_read_to_its_end_with_the_place_of_each_line(tmp_path, collection):
    reader = PrintedText(ClassicEncoder(), collection.home, collection.progress)
    reader.load()
    path = save_photo(tmp_path / "long.png", sign("Total 42.50", (720, 2_600), (40, 2_470)))
    found = reader.extract(read_photo(PhotoFile(str(path), "")), None)
    assert found.fields == {"printed": ["Total 42.50"]}
    assert found.parts[0].box[1] == pytest.approx(0.95, abs=0.02)
