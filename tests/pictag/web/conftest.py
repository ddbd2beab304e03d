import uuid

import pytest

from pictag.collection import Collection
from pictag.store.store import drop
from pictag.tagging.corrections import confirm
from tests.support.gallery import MARKUP, serving
from tests.support.library import Library
from tests.support.pictures import drawing, real_photo


@pytest.fixture(scope="module")
def module_library(engine_url, home, tmp_path_factory):
    collection = Collection(f"test-{uuid.uuid4().hex[:10]}", url=engine_url, home=home)
    yield Library(collection, tmp_path_factory.mktemp("gallery"))
    drop(collection.engine, collection.name)


@pytest.fixture(scope="module")
def album(module_library):
    """A gallery of real photos by the real encoder, for tests that leave it as it is."""
    library = module_library
    library.lexicon.write_text(
        "cat > animal\ndog > animal\ncoffee\nrocket\nastronaut\ngiraffe\nwall\ngrass\n"
    )
    cat = real_photo("chelsea")
    library.add(
        "Pets/cat.jpg",
        cat,
        keywords=["Chelsea"],
        title="On the sofa",
        taken="2019:03:21 11:04:22",
        camera="X100V",
        location=(48.85, 2.35),
        rating=4,
    )
    library.add(
        "Pets/close.jpg",
        cat.crop((40, 0, 420, 290)),
        keywords=["Chelsea", "Home"],
        taken="2020:06:01 09:00:00",
    )
    library.add("Pets/mirrored.jpg", cat.transpose(0), taken="2020:07:01 09:00:00")
    library.add("coffee.jpg", real_photo("coffee"), keywords=[MARKUP], caption=MARKUP)
    library.add("rocket.png", real_photo("rocket"), taken="2015:02:11 18:03:00")
    library.add("turned.jpg", drawing(size=(1200, 900)), orientation=6)
    library.index(encoder="siglip2")
    # Two days' keywords do not yet prove a name.
    for word in ("Chelsea", "Home"):
        confirm(library.collection, library / "Pets/close.jpg", word)
    with serving(library.collection) as client:
        client.library = library
        yield client
