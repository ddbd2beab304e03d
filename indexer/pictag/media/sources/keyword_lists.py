"""The owner's keywords, out of lists that repeat each other and also hold what programs put there."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from dcmrm.words import MAX_WORD_LENGTH, KeywordKind, word_key
from pictag.media.files import PHOTO_EXTENSIONS

# The top of the hierarchy under which the model's tags are exported. Editors keep a hierarchy.
TAG_ROOT = "pictag"
# Under these, darktable and digiKam note what they did to a file.
_BOOKKEEPING_ROOTS = frozenset({"darktable", "_digikam_internal_tags_"})
_DARKTABLE_NOTES = frozenset({"format", "changed", "exported", "printed", "local-copy"})
_DARKTABLE_WORDS = _DARKTABLE_NOTES | PHOTO_EXTENSIONS | {"darktable"}
# What Bridge and digiKam put above the keywords that have no parent.
HEADINGS = ("Other Keywords", "_Digikam_root_tag_")
# Model-labelled: the top levels that editors and their users give to each kind of keyword.
_ROOTS: dict[KeywordKind, str] = {
    "person": """people, person, persons, who, faces, names, family, friends, photographers, personen, leute,
        menschen, wer, familie, freunde, personnes, gens, qui, famille, amis, personas, gente, familia, amigos,
        persone, famiglia, amici, pessoas, família, mensen, vrienden, personer, människor, ihmiset, henkilöt,
        osoby, ludzie, lidé, emberek, kişiler, persones, люди, персоны, семья, άτομα, 人物, 人々, 사람, 인물""",
    "place": """places, place, where, location, locations, geography, countries, country, cities, city, orte,
        ort, wo, länder, städte, lieux, lieu, endroits, où, pays, lugares, lugar, ubicaciones, países, luoghi,
        locais, plaatsen, locaties, platser, steder, paikat, miejsca, místa, helyek, yerler, llocs, места,
        місця, τοποθεσίες, 場所, 地点, 地點, 장소""",
    "date": "date, dates, year, years, datum, jahr, jahre, année, années, año, años, fecha, anno, jaar, год",
    "mark": """workflow, status, to do, todo, flags, picks, rating, ratings, color label, color labels,
        colour label, colour labels, pick label, arbeitsablauf""",
}
_KINDS = {word_key(root): kind for kind, roots in _ROOTS.items() for root in roots.split(",")}
# Not the comma of `1,000` or of `2,4-D`.
_COMMA = re.compile(r"(?<!\d),|,(?!\d{1,3}(?!\d))")
_SEMICOLON = re.compile(r"(?<!&amp);")
# As in `Lincoln, Abraham, 1809-1865` and `King, Martin Luther, Jr.`
_NAME_HEADING = re.compile(r"\d{4}-|\.|\b[JS]r\b")
IPTC_KEYWORD_BYTES = 64

Levels = tuple[str, ...]
"""A keyword after the levels above it: `("Places", "France", "Paris")`."""


@dataclass(frozen=True)
class KeywordLists:
    """The lists of one file or sidecar, as they stand there, and an export's records of what it put in."""

    flat: tuple[str, ...] = ()
    paths: tuple[Levels, ...] = ()
    tags: tuple[str, ...] = ()
    """The model's tags."""
    copied: tuple[str, ...] = ()
    """Keywords from the photo's file."""
    added: tuple[str, ...] = ()
    """Confirmations and labels."""
    carried: tuple[str, ...] = ()
    """Keywords from another sidecar, which may be gone."""

    def tag_keys(self) -> set[str]:
        """The words that stand in the flat list only because the model gave them."""
        tags = [path[1:] for path in self.paths if is_tag(path)]
        keys = keys_of((*self.tags, *("/".join(path) for path in tags))) | leaf_keys(tags)
        if keys:
            # Lightroom and darktable add the levels above a keyword to the flat list.
            keys.add(TAG_ROOT)
            keys |= keys_of(level for path in tags for level in path if TAG_ROOT in self.flat)
        roots = _BOOKKEEPING_ROOTS | {TAG_ROOT}
        return keys - leaf_keys(path for path in self.paths if word_key(path[0]) not in roots)

    def owners(self) -> list[Levels]:
        """Each keyword once for each of its places in the hierarchy, in the order of the flat list."""
        own = [path for path in self.paths if not self._is_programs(path)]
        hidden = self.tag_keys() | (self.bookkeeping_keys() - leaf_keys(own))
        # Windows writes a hierarchy into its flat lists, with slashes.
        slashed = {"/".join(path): path for path in sorted(self.paths, key=len, reverse=True)}
        flat = [
            levels
            for word in self.flat
            if (levels := slashed.get(word) or split(word))
            if (not self._is_programs(levels) if len(levels) > 1 else word_key(levels[0]) not in hidden)
        ]
        leaves: dict[str, list[Levels]] = {}
        above: dict[str, tuple[Levels, int]] = {}
        for path in (path for path in (*own, *flat) if len(path) > 1 or not self.flat):
            leaves.setdefault(word_key(path[-1]), []).append(path)
            above.update((word_key(level), (path, depth)) for depth, level in enumerate(path))
        found: list[Levels] = []
        for *_, word in (levels for levels in flat if len(levels) == 1):
            path, depth = above.get(key := word_key(word), ((), 0))
            found += [(*path[:-1], word) for path in leaves.pop(key, [path[: depth + 1]])]
        return list(dict.fromkeys((*found, *(path for rest in leaves.values() for path in rest))))

    def withheld(self) -> list[str]:
        """Top-level words that the flat list lacks: deleted in a program that knows no hierarchies, or
        marked in Lightroom as not for export."""
        known = leaf_keys(self.owners()) | self.bookkeeping_keys() | _BOOKKEEPING_ROOTS | {TAG_ROOT}
        return [path[0] for path in self.paths if len(path) == 1 and word_key(path[0]) not in known]

    def bookkeeping_keys(self) -> set[str]:
        """The words of an editor's notes to itself, such as `darktable|format|jpg`."""
        loose = {*self.flat}.difference(*self.paths)
        if self._is_flattened or (not self._notes and "darktable" in self.flat and _DARKTABLE_NOTES & loose):
            # A program has kept the flat list alone.
            return {*_DARKTABLE_WORDS}
        return keys_of(level for path in self._notes for level in path)

    @cached_property
    def _notes(self) -> set[Levels]:
        return set(filter(is_note, (*self.paths, *(split(word) for word in self.flat if "|" in word))))

    @cached_property
    def _is_flattened(self) -> bool:
        """Whether `darktable|format|jpg` has become three keywords, which may stand in a hierarchy as well."""
        words = {*self.flat}.difference(self.tags, self.added)
        return not self._notes and {"darktable", "format"} <= words and bool(words & PHOTO_EXTENSIONS)

    def _is_programs(self, path: Levels) -> bool:
        """`darktable` alone is the owner's, unless a program has given each level of the notes an entry."""
        if len(path) > 1:
            return is_tag(path) or is_note(path)
        if self._is_flattened:
            return path[0] in _DARKTABLE_WORDS and path[0] not in self.added
        below = [note for note in self._notes if word_key(note[0]) == word_key(path[0])]
        return bool(below) and all(len(note) == 2 or note[:-1] in self._notes for note in below)


def unjoined(entries: Sequence[str], known: set[str]) -> list[str]:
    """A list whose entries may be whole lists, as `harbour,ferry,gull` is and `Smith, John` is not.

    `known` has the keys of the keywords that another list of the photo has.
    """
    words = []
    for entry in entries:
        has_semicolon = bool(_SEMICOLON.search(entry))
        parts = list(filter(None, map(str.strip, (_SEMICOLON if has_semicolon else _COMMA).split(entry))))
        if len(parts) < 2 or word_key(entry) in known:
            words.append(entry)
        elif keys_of(parts[:-1]) <= known and (
            word_key(parts[-1]) in known
            or IPTC_KEYWORD_BYTES - 3 <= len(entry.encode()) <= IPTC_KEYWORD_BYTES
        ):
            # The other list has them all, also the last, which IPTC's limit may have cut short.
            words += [part for part in parts if word_key(part) in known]
        elif has_semicolon or (", " not in entry and (len(entries) == 1 or len(parts) > 2)):
            words += parts
        else:
            is_list = len(entries) == 1 and (len(parts) > 2 or entry.islower())
            words += parts if is_list and not _NAME_HEADING.search(entry) else [entry]
    return words


def kind_under(ancestors: Levels) -> KeywordKind | None:
    """What a keyword is by the levels above it, which people set off as `[PEOPLE]`, `~Who` or `2. Places`."""
    for depth, level in enumerate(ancestors[:2]):
        key = re.sub(r"^[\W\d_]+|[\W_]+$", "", word_key(level))
        # Further down, `Family` may be a rank of animals.
        if key in _KINDS and (depth == 0 or key in ("people", "places")):
            return _KINDS[key]
    return None


def split(entry: str, separator: str = "|") -> Levels:
    levels = (level.strip() for level in entry.split(separator))
    return tuple(level[:MAX_WORD_LENGTH] for level in levels if level)


def is_tag(path: Levels) -> bool:
    return len(path) > 1 and word_key(path[0]) == TAG_ROOT


def is_note(path: Levels) -> bool:
    return len(path) > 1 and word_key(path[0]) in _BOOKKEEPING_ROOTS


def keys_of(words: Iterable[str]) -> set[str]:
    return set(map(word_key, words))


def leaf_keys(keywords: Iterable[Levels]) -> set[str]:
    return keys_of(levels[-1] for levels in keywords)
