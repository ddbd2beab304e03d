"""What a catalogue's label says in plain words."""

import re

from dcmrm.words import word_key

_QUALIFIED = re.compile(r"(.+?) ?\((.+)\)")
_OPENING = re.compile(
    r"^(?:(?:use|used)(?: only| this term)? for |here are entered |includes |refers to |für |pour )?"
    r"(?:(?:images|pictures|photographs|photos|views|works|depictions|representations) "
    r"(?:of|on|showing|depicting|that show|which show) )?"
)
_EXCEPTION = re.compile(r"\b(?:but not|not|except|excluding|other than|rather than|nicht|außer|sauf)\b")
_INSTRUCTION = re.compile(
    r"(?:do not|don't|not|excludes|see|search|for .* (?:see|use)|added|double index|cf)\b"
)
_GIST_WORDS = 14


def plain_phrases(label: str) -> list[str]:
    """`Buildings, ruined` is `ruined buildings`, and `Sunrises & sunsets` is two phrases. A qualifier is left out."""
    text = split_qualifier(label)[0].lower().strip("<>")
    # `Horses -- Training`, a heading with its subdivision.
    text = " ".join(reversed(re.split(r" ?(?:--|—) ?", text))).strip(" ,") or label
    parts = [own for part in re.split(r",? (?:&|and|und|et|or) | ?/ ?", text) for own in part.split(", ")]
    is_list = re.search(r" (?:&|and|und|et|or) |/", text) and all(parts)
    # `Black and white prints` are not two things.
    if is_list and (all(own.endswith("s") for own in parts) or not any(" " in own for own in parts)):
        return parts
    return [" ".join(reversed(text.split(", ")))]


def split_qualifier(label: str) -> tuple[str, str | None]:
    """`Cranes (Birds)` gives `Cranes` and `Birds`."""
    match = _QUALIFIED.fullmatch(label)
    return (match[1], match[2]) if match else (label, None)


def gist(note: str | None) -> str | None:
    """What a scope note says that a photo shows, without what it rules out or tells the cataloguer to do."""
    for sentence in re.split(r"(?<=[.;]) ", word_key(note or "")):
        text = _OPENING.sub("", _EXCEPTION.split(sentence)[0]).strip(" ,.;:")
        if text and not _INSTRUCTION.match(sentence):
            return " ".join(text.split()[:_GIST_WORDS])
    return None
