"""What a request can name in vain."""

from dcmrm.errors import DcmrmError


class NotFound(DcmrmError):
    """There is no such photo, word or correction."""


def unknown_photo() -> NotFound:
    return NotFound("This photo is not in the index, or has been edited since. Search for it again.")


def unknown_word(word: str) -> NotFound:
    return NotFound(f"The word {word!r} is not in the lexicon. Add it to a photo, and it joins.")
