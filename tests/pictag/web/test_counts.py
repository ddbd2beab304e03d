"""Over made-up libraries and through the API: every count is the total of what its link opens."""

import hashlib
import unicodedata
from collections import Counter
from itertools import groupby
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from dcmrm.arrays import unit
from dcmrm.words import Annotation, Keyword, Word, reach
from pictag.photo import PLACE_KEYS, PLACES, Extraction, StoredFile, StoredPhoto
from pictag.query.plan import MAX_PARTS
from pictag.query.syntax import field_term
from pictag.query.tiles import Tile
from pictag.retrieval.searcher import Searcher
from pictag.store.schema import IndexSettings
from pictag.store.store import Store
from tests.support.gallery import serving
from tests.support.library import embedded

ODD = [
    "-5 degrees",
    "year:2019",
    "OR",
    "C++",
    "C",
    'a"b',
    "???",
    "🎂",
    "tag=dog",
    "100%25",
    "“so”",
    "last summer",
]
# More than a search takes as the meanings of one spelling.
ODD += ["A-B", "a b", "a-b", "A B", "a, b"]
NAMES = ["Ann", "Ann Lee", "12", "🐈", 'Jo "J" OR']
PARENTS = {
    "beagle": ("dog",),
    "dog": ("animal",),
    "cat": ("animal",),
    "animal": (),
    "beach": (),
    "hot dog": (),
}
LEXICON = [
    *(Word(word, parents) for word, parents in PARENTS.items()),
    *(Word(word, origin="keyword") for word in ODD),
    *(Word(name, origin="keyword", is_name=True, kind="person") for name in NAMES),
]
FOLDERS = ["/p", "/p/a", "/p/a/trip", "/p/a b", "/p/ab/trip", "/p/a/trip/day 1", '/p/"q"', "/q/trip", "/"]
FOLDERS += ["/p/é", "/p/e\u0301", "/p/\udcff", "/p/\udcfe", "/p/a\nb", "/p/%41", "/p/A"]
CAMERAS = [None, "Canon EOS 5D", "Canon EOS 5D Mark II", "canon eos 5d", "EOS", "-"]
DATES = [None, None, "2019-05-01T00:00:00", "2019-05-31T23:59:59+09:00", "2019-06-01T00:00:00-08:00"]
DATES += ["2019-04-30T23:59:59", "2020-01-01T00:00:00", "1969-12-31T23:59:59", "1890-02-03T10:00:00"]
# Many lie on the edges of cells and of the map.
POINTS = [
    None,
    None,
    (0, 0),
    (0, 90),
    (48.8566, 2.3522),
    (48.8567, 2.3523),
    (-33.9, 151.2),
    (90, 180),
    (-90, -180),
]
POINTS += [(Tile(3, 1, 2).box.north, -135)]
TOWNS = [None, "York", "New York", "Georgia"]
QUERIES = [
    "",
    "dog",
    "animal beach",
    "dog OR cat",
    "-dog",
    "tag:animal",
    "Ann",
    "the",
    "folder:trip",
    "year:2019",
]
QUERIES += [
    '"dog',
    "dog OR",
    "OR dog OR",
    "dog tag:",
    "“dog",
    'OR "dog',
    "is:undated OR camera:eos",
    "folder=/p/a",
]
QUERIES += ["year=2019 OR year=none", "dog OR camera=EOS", "-kind=video beach", "dog in may 2019"]


def made_up_photo(number, random):
    def some(values, most):
        return random.sample(values, random.randint(0, most))

    def file(copy):
        town = random.choice(TOWNS)
        return StoredFile(
            f"{random.choice(FOLDERS).rstrip('/')}/{number}-{copy}.jpg",
            "",
            random.choice(["present"] * 5 + ["missing"]),
            random.choice(DATES),
            random.choice(POINTS),
            random.choice(CAMERAS),
            caption=random.choice([None, None, "the dog on the beach", "a cat or dog"]),
            keywords=tuple(Keyword(word, "file") for word in said),
            extractions={PLACES: Extraction("1", {"city": [town], PLACE_KEYS: [town.lower()]})}
            if town
            else {},
        )

    people = some(NAMES, 2)
    said = some([*PARENTS, *ODD], 2) + people
    tags = {word: random.choice([0.001, 0.7, 0.9]) for word in some([*PARENTS], 2)} | dict.fromkeys(said, 1.0)
    above = {own: 0.7 for own in reach(tags, PARENTS) if own not in tags}
    kind = Extraction("1", {"kind": [random.choice(["photo", "photo", "video"])]})
    return StoredPhoto(
        hashlib.sha256(str(number).encode()).hexdigest(),
        *("", 4, 3),
        embedded("made-up", unit(np.array([random.random() + 0.1 for _ in range(4)]))) | {"kind": kind},
        tuple(map(file, range(random.choice([1, 1, 2, 3])))),
        # Not learnt yet, so the word can still be among the tags.
        rejections=tuple(Keyword(word, "user") for word in some(["dog", "cat"], number % 4 == 0)),
        annotation=Annotation(
            tuple(tags.items()), tuple(above.items()), tuple(reach(said, PARENTS)), people=tuple(people)
        ),
    )


@pytest.fixture(scope="module")
def gallery(shared_library):
    """`fill` replaces its photos. Few are ranked by their vectors or skipped at once, as if it were large."""
    collection = shared_library.collection
    own = IndexSettings("classic", "made-up", 4, "cosine", shards=2)
    store = Store.create(collection.engine, collection.name, own, lambda new: new.lexicon.put(LEXICON))
    collection.forget_store()

    def fill(random, count):
        photos = [made_up_photo(number, random) for number in range(count)]
        store.photos.documents.delete([found.photo.id for found in store.photos.scan()])
        store.photos.save(photos, {}).raise_failures()
        store.photos.documents.refresh()
        return [photo for photo in photos if photo.is_listed]

    with serving(collection) as client, pytest.MonkeyPatch.context() as patch:
        patch.setattr("pictag.retrieval.searcher.DEPTH", 7)
        patch.setattr("pictag.store.queries.WINDOW", 4)
        client.fill, client.collection = fill, collection
        yield client


def searches(test):
    """Runs a test on libraries, each with some searches, which are the parameters `q`, `like` and `all`."""

    # A failure is clear from its search, and shrinking a library would take minutes.
    @settings(max_examples=5, phases=[Phase.generate])
    @given(st.randoms(use_true_random=True), st.integers(1, 30))
    def run(gallery, random, count):
        photos = gallery.fill(random, count + 8)
        for q in ["", *random.sample(QUERIES, 3)]:
            like = {"like": random.choice(photos).id} if random.random() < 0.3 else {}
            asked = {"q": q, "all": random.random() < 0.3, **like}

            def read(route="search", asked=asked, **parameters):
                return gallery.read(route, **asked | parameters)

            test(SimpleNamespace(read=read, photos=photos, random=random, **{"like": None} | asked))

    return run


def ids(answer):
    return [photo["id"] for photo in answer["photos"]]


@searches
def test_a_facet_counts_what_it_opens(search):
    size = search.random.choice([1, 3, 1000])
    answer, whole = (search.read(facets=True, facet_size=own, limit=1) for own in (size, 1000))
    assert whole["more"] == []
    assert answer["more"] == [name for name, own in answer["facets"].items() if own != whole["facets"][name]]
    for values in answer["facets"].values():
        labels = [unicodedata.normalize("NFC", own["label"]) for own in values]
        assert len(set(labels)) == len(labels)
        for own in search.random.sample(values, min(len(values), 3)):
            assert search.read(q=own["query"], limit=1)["total"] == own["count"] > 0, own
    path = []
    for own in answer["facets"]["folder"]:
        assert own["depth"] <= len(path)
        path[own["depth"] :] = [own["value"]]
        assert len(path) == 1 or (own["value"].rpartition("/")[0] or "/") == path[-2]


@searches
def test_windows_tile_the_list_in_any_order(search):
    total = search.read(limit=1)["total"]
    for sort in ("best", "newest", "oldest"):
        whole, limit = search.read(sort=sort, limit=1000, months=True), search.random.randint(4, 7)
        # A limit over the depth ranks more photos by their vectors.
        expected = ids(whole)
        if search.like and sort == "best":
            pages = [search.read(sort=sort, limit=limit)]
            while pages[-1]["cursor"]:
                pages.append(search.read(sort=sort, limit=limit, cursor=pages[-1]["cursor"]))
            expected = [own for page in pages for own in ids(page)]
        assert len(set(expected)) == whole["total"] == total
        for offset in [
            *search.random.sample(range(total), min(total, 2)),
            total + search.random.randrange(3),
        ]:
            window = search.read(sort=sort, limit=limit, offset=offset)
            assert ids(window) == expected[offset : offset + limit]
            assert (window["total"], window["offset"]) == (total, min(offset, total))
        if cursor := search.read(sort=sort, limit=limit)["cursor"]:
            following = search.read(sort=sort, limit=limit, cursor=cursor)
            assert (following["offset"], ids(following)) == (limit, expected[limit : 2 * limit])
        for photo in search.random.sample(search.photos, 2):
            window = search.read(sort=sort, limit=limit, around=photo.id)
            at = expected.index(photo.id) if photo.id in expected else 0
            offset = max(min(at - limit // 2, total - limit), 0)
            assert (window["offset"], ids(window)) == (offset, expected[offset : offset + limit])
        months = groupby(photo["taken"] and photo["taken"][:7] for photo in whole["photos"])
        counted = [{"month": month, "count": len(list(own))} for month, own in months]
        assert whole["months"] == ([] if sort == "best" else counted)


@searches
def test_weaker_photos_are_counted_and_follow_the_matches(search):
    matches = search.read(all=False, sort="best", facets=True, limit=1000)
    everything = search.read(all=True, sort="best", facets=True, limit=1000)
    assert (matches["weaker"], everything["weaker"]) == (everything["total"] - matches["total"], 0)
    assert everything["photos"][: matches["total"]] == matches["photos"]


@searches
def test_a_cluster_counts_what_it_opens(search):
    found = set(ids(search.read(limit=1000)))
    points = {
        photo.id: own
        for photo in search.photos
        if photo.id in found and (own := [file.location for file in photo.present_files if file.location])
    }
    latitudes, longitudes = ([point[at] for own in points.values() for point in own] for at in (0, 1))
    box, zoom = search.random.choice(
        [
            ((-180, -90, 180, 90), 0),
            ((-180, -90, 180, 90), 20),
            ((0, 0, 90, 50), 2),
            ((2.352, 48.856, 2.353, 48.857), 18),
        ]
    )
    answer = search.read("map", box=",".join(map(str, box)), zoom=zoom)
    assert (answer["total"], answer["located"]) == (len(found), len(points))
    assert answer["bounds"] == (
        [min(longitudes), min(latitudes), max(longitudes), max(latitudes)] if points else None
    )
    opened = set()
    for cluster in answer["clusters"]:
        own = search.read(q=cluster["query"], limit=1000)
        assert (own["total"], cluster["photo"] in ids(own)) == (cluster["count"], True)
        opened.update(ids(own))
    west, south, east, north = box
    inside = {
        id for id, own in points.items() if any(south <= y <= north and west <= x <= east for y, x in own)
    }
    assert inside <= opened <= points.keys()


@pytest.fixture(scope="module")
def photos(gallery):
    """For the tests from here on."""
    return gallery.fill(Random(0), 120)


@pytest.mark.parametrize("before", ["", "dog ", "-", "year:2019 -", "cat OR "])
def test_a_suggestion_counts_what_it_opens(gallery, photos, before):
    for start in ("a", "y", "-", "camera:", "folder:/p/", "tag=", "person:", "place:y", "is:"):
        suggestions = gallery.read("complete", q=before + start)
        assert suggestions or before
        for own in suggestions:
            assert gallery.read("search", q=own["text"], limit=1)["total"] == own["count"] > 0, own


@pytest.mark.parametrize("word", ODD + NAMES)
def test_a_quoted_word_finds_its_photos_whatever_it_is(gallery, photos, word):
    having = {photo.id for photo in photos if word in photo.annotation.keyword_words}
    for field in (None, "tag", "keyword", *["person"] * (word in NAMES)):
        assert (
            set(ids(gallery.read("search", q=field_term(field, word, quoted=True), limit=1000)))
            >= having
            != set()
        )


def test_facets_count_the_photos_that_have_a_value(gallery, photos):
    facets = Searcher(gallery.collection).search(facets=True, facet_size=1000).facets
    cameras = Counter(own for photo in photos for own in {file.camera for file in photo.present_files} if own)
    assert {own.value: own.count for own in facets["camera"]} == cameras
    folders = {own.value: own for own in facets["folder"]}
    below = [photo for photo in photos if any(file.path.startswith("/p/a/") for file in photo.present_files)]
    assert (folders["/p/a"].count, folders["/p/a"].depth, "/" in folders) == (len(below), 1, False)
    assert [folders[own].label for own in ("/p/a/trip", "/q/trip", "/p/a/trip/day 1")] == [
        "a/trip",
        "q/trip",
        "day 1",
    ]
    undated = sum(not any(file.taken for file in photo.present_files) for photo in photos)
    assert (facets["year"][-1].label, facets["year"][-1].count) == ("No date", undated)
    assert gallery.read("search", q="is:undated")["total"] == undated


def test_a_tag_that_was_just_rejected_does_not_find_its_photo(gallery, photos):
    tagged = [photo for photo in photos if "cat" in dict(photo.annotation.tags)]
    standing = {photo.id for photo in tagged if Keyword("cat", "user") not in photo.rejections}
    assert set(ids(gallery.read("search", q="tag=cat", limit=1000))) == standing
    assert len(standing) < len(tagged)


def test_a_facet_narrows_the_longest_search(gallery, photos):
    q = " ".join(f"-word{number}" for number in range(MAX_PARTS))
    facet = gallery.read("search", q=q, facets=True, limit=1)["facets"]["year"][0]
    assert gallery.read("search", q=facet["query"], limit=1)["total"] == facet["count"]


@pytest.mark.parametrize(
    ("q", "filters"),
    [
        ("dog beach", []),
        (
            'dog camera="Canon EOS 5D" -cat',
            [("Camera: Canon EOS 5D", "dog -cat"), ("Not cat", 'dog camera="Canon EOS 5D"')],
        ),
        ("tag:dog OR tag:cat", [("Tag: dog", "tag:cat"), ("or Tag: cat", "tag:dog")]),
        ("dog AND -is:undated", [("Not undated", "dog")]),
        ("dog place:New York beach", [("Place: New York", "dog beach")]),
        ("dog in may 2019 beach", [("Date: May 2019", "dog beach")]),
        ("near:Paris,20km", [("Near: Paris,20km", "")]),
        (
            "year=none folder=/p/a/trip/%FF",
            [("No date", "folder=/p/a/trip/%FF"), ("Folder: …/trip/\ufffd", "year=none")],
        ),
        ("area=12/2074/1409", [("Area around 48.836°N 2.329°E", "")]),
        ("area=1/2/0 year=soon", []),
    ],
)
def test_each_filter_has_a_label_and_can_be_taken_out(gallery, photos, q, filters):
    assert [(own["label"], own["without"]) for own in gallery.read("search", q=q)["filters"]] == filters


@pytest.mark.parametrize(
    "request_",
    [
        "search?offset=-1",
        "search?facet_size=1001",
        "search?offset=1&cursor=x",
        "map?box=1,2,3",
        "map?box=9,0,1,5",
        "map?box=0,0,181,5",
        "map?zoom=21",
        "map?zoom=nan",
    ],
)
def test_bad_parameters_are_refused(gallery, request_):
    assert gallery.get(f"/api/{request_}").status_code in (400, 422)
