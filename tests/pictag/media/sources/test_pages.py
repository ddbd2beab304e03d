import pytest

from pictag.media.read import NotAPhoto, read_photo
from pictag.media.sources import pages
from pictag.media.walk import walk
from tests.support.pictures import drawing, save_photo
from tests.support.reading import read


def save_page(folder, body, head="", encoding="utf-8"):
    start = "<!-- saved from url=(0028)https://example.org/Gro%C3%9Fe_Katze -->"
    text = f"{start}<html><head>{head}<title>Große Katzen</title></head><body>{body}</body></html>"
    (folder / "Cats.html").write_bytes(text.encode(encoding))


def photos(root):
    found = {}
    for file in walk([root]):
        try:
            found[file.path.rpartition("/")[2]] = read_photo(file)
        except NotAPhoto:
            continue
    return found


def test_all_that_a_page_says(tmp_path):
    path = save_photo(tmp_path / "Cats_files/a.jpg")
    save_page(
        tmp_path,
        """<nav>Menu</nav><p>Lions <b>hunt</b>ing.<sup>[1]</sup></p><script>var no;</script>
        <figure><a href="https://example.org/lion" title="Lion"><img src="./Cats_files/a.jpg" alt="A lion">More</a>
        <figcaption>In the <i>Serengeti</i></figcaption></figure><p>They sleep.</p>""",
    )
    metadata = read(path).metadata
    assert metadata.caption == "In the Serengeti"
    assert metadata.context == (
        *("A lion", "More", "Lion", "Lions hunting.", "They sleep."),
        *("Große Katzen", "https://example.org/Große_Katze"),
    )


@pytest.mark.parametrize(
    ("head", "encoding"),
    [("", "utf-8"), ("", "utf-8-sig"), ("", "utf-16"), ('<meta charset="windows-1252">', "cp1252")],
)
def test_encodings(tmp_path, head, encoding):
    path = save_photo(tmp_path / "Cats_files/Löwe 1.jpg")
    save_page(tmp_path, '<IMG SRC="Cats_files/Löwe 1.jpg" ALT="Löwe">', head, encoding)
    assert read(path).metadata.caption == "Löwe"


@pytest.mark.parametrize(
    ("name", "markup"),
    [
        ("Cats_files/a b.jpg", '<img src="Cats_files/a%20b.jpg?w=200#x" alt="lion">'),
        ("Cats_files/a%20b.jpg", '<img src="Cats_files/a%20b.jpg" alt="lion">'),
        ("Cats-Dateien/a.jpg", '<img src="Cats-Dateien\\a.jpg" alt="lion">'),
        ("Cats_files/image(1)", '<img src="./Cats_files/image(1)" alt="lion">'),
        ("assets/img/a.jpg", '<img src="data:," data-src="assets/img/a.jpg" alt="lion">'),
        ("a.jpg", '<picture><source srcset="b.jpg 1x, a.jpg 2x"><img src="c.jpg" alt="lion"></picture>'),
        ("a.jpg", '<a href="a.jpg"><img src="small.jpg" alt="lion"></a>'),
        ("a.jpg", '<div class="wp-caption"><img src="a.jpg"><p class="wp-caption-text">lion</p></div>'),
    ],
)
def test_ways_to_show_an_image(tmp_path, name, markup):
    save_photo(tmp_path / name)
    save_page(tmp_path, markup)
    assert [photo.metadata.caption for photo in photos(tmp_path).values()] == ["lion"]


def test_a_caption_belongs_to_one_image(tmp_path):
    for name in "abc":
        save_photo(tmp_path / f"{name}.jpg")
    figure = '<figure><img src="b.jpg"><figcaption>tiger</figcaption></figure>'
    save_page(
        tmp_path, f'<div><img src="a.jpg" alt="a.jpg">{figure}<img src="//example.org/c.jpg" alt="x"></div>'
    )
    captions = {name: photo.metadata.caption for name, photo in photos(tmp_path).items()}
    assert captions == {"a.jpg": None, "b.jpg": "tiger", "c.jpg": None}
    assert "tiger" not in read(tmp_path / "a.jpg").metadata.context


def test_icons_are_skipped_only_where_they_belong_to_a_page(tmp_path):
    sizes = {
        "dot.png": (16, 16),
        "site-logo.png": (200, 80),
        "brand.png": (99, 99),
        "icon of a saint.jpg": (400, 300),
    }
    for name, size in sizes.items():
        save_photo(tmp_path / "Cats_files" / name, drawing(size=size))
    save_photo(tmp_path / "favicon.png")
    save_photo(tmp_path / "tiny.png", drawing(size=(16, 16)))
    save_page(tmp_path, '<img class="header-logo" src="Cats_files/brand.png">')
    assert photos(tmp_path).keys() == {"icon of a saint.jpg", "tiny.png"}


def test_a_page_is_parsed_once_until_it_changes(tmp_path, monkeypatch):
    calls = []
    parse = pages.read_mentions
    monkeypatch.setattr(pages, "read_mentions", lambda *arguments: calls.append(1) or parse(*arguments))
    for name in ("a.jpg", "b.jpg", "more/c.jpg"):
        save_photo(tmp_path / name)
    for count, alt in enumerate(("lion", "a tiger"), start=1):
        save_page(tmp_path, f'<img src="a.jpg" alt="{alt}">')
        assert (photos(tmp_path)["a.jpg"].metadata.caption, len(calls)) == (alt, count)


def test_an_empty_page_gives_a_warning(tmp_path):
    path = save_photo(tmp_path / "Cats_files/a.jpg")
    (tmp_path / "Cats.html").touch()
    assert "Cats.html" in read(path).warnings[0]
