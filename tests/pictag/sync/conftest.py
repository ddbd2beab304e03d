import pytest

from pictag.encoders.classic import ClassicEncoder


@pytest.fixture
def encoded(monkeypatch):
    """Grows by one for each picture that the real encoder is given."""
    calls, encode = [], ClassicEncoder.encode_picture

    def counting(self, picture):
        calls.append(picture.size)
        return encode(self, picture)

    monkeypatch.setattr(ClassicEncoder, "encode_picture", counting)
    return calls
