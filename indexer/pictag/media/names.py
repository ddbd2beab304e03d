"""The words in a photo's file and folder names."""

import os
import re
import unicodedata
from pathlib import PurePath

from pictag.media.files import MEDIA_EXTENSIONS

# Owners file by event and by year or place; folders further up describe the disk, not the photo.
_FOLDERS = 2
# What cameras, phones and programs put in names, and the folders that every disk has.
_NO_TEXT = MEDIA_EXTENSIONS | frozenset(
    """
    img image images dsc dscn dscf dsci dcim cimg pict pic pics picture pictures photo photos foto fotos
    pxl mvimg gopr dji imgp imag sdc mg wa vid burst cover mp px svg thumb thumbs thumbnail copy edit
    edited export exported exports untitled unnamed original originals files download downloads desktop
    documents takeout tmp temp mnt media volumes mvi video videos
    """.split()  # noqa: SIM905
)
_MACHINE_FOLDER = re.compile(
    r"\d{3}[A-Z_][A-Z0-9_]{4}|(?i:camera( roll| uploads)?|google photos|new folder.*)"
)
_MACHINE_PHRASE = re.compile(r"^(photos from|whatsapp (image|video) .* at) ", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_HASH = re.compile(r"(?=.*\d)[0-9a-f]{6,}|(?=(.*\d[a-z]){2})[0-9a-z]{6,}", re.IGNORECASE)
_HOMES = ("home", "Users")


def name_words(path: str | os.PathLike[str]) -> str:
    """The meaningful words of a file's name and then of its nearest folders; empty if there are none."""
    pure = PurePath(unicodedata.normalize("NFC", os.fsencode(path).decode(errors="replace")))
    folders = pure.parent.parts[1:] if pure.anchor else pure.parent.parts
    if folders and folders[0] in _HOMES:
        folders = folders[2:]
    names = [pure.stem, *(name for name in folders[::-1][:_FOLDERS] if not _MACHINE_FOLDER.fullmatch(name))]
    words: dict[str, str] = {}
    for name in names:
        for word in _words(name):
            words.setdefault(word.casefold(), word)
    return " ".join(words.values())


def _words(name: str) -> list[str]:
    name = _MACHINE_PHRASE.sub("", _UUID.sub(" ", name))
    # Not `\w`, which would cut Hindi and Thai words at their vowel signs.
    spaced = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in name)
    pieces = (piece for piece in spaced.split() if not _HASH.fullmatch(piece))
    return [word for piece in pieces for word in _split_piece(piece) if _is_text(word)]


def _split_piece(piece: str) -> list[str]:
    """`BBQParty2019` gives `BBQ` and `Party`."""
    spaced = ""
    for before, letter, after in zip(" " + piece, piece, piece[1:] + " ", strict=False):
        starts_word = letter.isupper() and (before.islower() or (before.isupper() and after.islower()))
        spaced += " " if letter.isdigit() else " " * starts_word + letter
    return spaced.split()


def _is_text(word: str) -> bool:
    # One character is a word in Chinese and Japanese.
    return word.casefold() not in _NO_TEXT and (len(word) > 1 or unicodedata.category(word) == "Lo")
