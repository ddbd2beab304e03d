"""A caller can tell failures apart without reading their messages."""

import socket

import pytest

import pictag


def test_each_cause_has_its_own_kind(library, tmp_path, home):
    collection = library.collection
    with pytest.raises(pictag.NotFound):
        pictag.search(collection, "cat")
    library.add("a.jpg")
    library.index()
    with pytest.raises(pictag.NotFound):
        library.show("b.jpg")
    with pytest.raises(pictag.FileError):
        library.index(labels=tmp_path / "none.csv")
    with pytest.raises(pictag.StateError):
        library.index(encoder="siglip")
    with pytest.raises(pictag.ModelError):
        pictag.migrate(collection, encoder=f"onnx:{tmp_path}")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(pictag.EngineUnavailable):
            pictag.status(pictag.Collection(url=f"http://127.0.0.1:{unused.getsockname()[1]}", home=home))
