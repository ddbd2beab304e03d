"""The owner's keywords, out of flat lists and hierarchies that repeat each other and hold exported tags."""

from collections.abc import Iterable
from dataclasses import dataclass

from dcmrm.words import MAX_WORD_LENGTH, word_key

# The top of the hierarchy under which the model's tags are exported. Editors keep a hierarchy.
TAG_ROOT = "pictag"

Levels = tuple[str, ...]
"""A keyword after the levels above it: `("Places", "France", "Paris")`."""


@dataclass(frozen=True)
class KeywordLists:
    """The lists of one file or sidecar, as they stand there."""

    flat: tuple[str, ...] = ()
    paths: tuple[Levels, ...] = ()
    tags: tuple[str, ...] = ()
    """An export's record of the model's tags."""
    copied: tuple[str, ...] = ()
    """An export's record of the keywords that it copied from the photo's file."""
    added: tuple[str, ...] = ()
    """An export's record of the other keywords that it added."""

    def tag_keys(self) -> set[str]:
        """The words that stand in the flat list only because the model gave them."""
        marked = [path for path in self.paths if is_tag(path)]
        keys = keys_of((*self.tags, *("/".join(path[1:]) for path in marked)))
        if keys:
            # Lightroom and darktable add the levels above a keyword to the flat list.
            keys.add(TAG_ROOT)
        return keys - keys_of(path[-1] for path in self._owners_paths() if path != (TAG_ROOT,))

    def owners(self) -> list[Levels]:
        """Each keyword once for each of its places in the hierarchy, in the order of the flat list."""
        tags = self.tag_keys()
        flat = [levels for levels in map(split, self.flat) if levels and not is_tag(levels)]
        flat = [levels for levels in flat if len(levels) > 1 or word_key(levels[0]) not in tags]
        paths = [path for path in (*self._owners_paths(), *flat) if len(path) > 1 or not self.flat]
        leaves: dict[str, list[Levels]] = {}
        above: dict[str, Levels] = {}
        for path in paths:
            leaves.setdefault(word_key(path[-1]), []).append(path)
            above.update((word_key(level), path[:depth]) for depth, level in enumerate(path))
        found: list[Levels] = []
        for *_, word in (levels for levels in flat if len(levels) == 1):
            key = word_key(word)
            found += [(*path[:-1], word) for path in leaves.pop(key, [(*above.get(key, ()), word)])]
        return list(dict.fromkeys((*found, *(path for rest in leaves.values() for path in rest))))

    def withheld(self) -> list[str]:
        """Top-level words that the flat list lacks: deleted in a program that knows no hierarchies, or
        marked in Lightroom as not for export."""
        known = leaf_keys(self.owners()) | {TAG_ROOT}
        return [path[0] for path in self.paths if len(path) == 1 and word_key(path[0]) not in known]

    def _owners_paths(self) -> list[Levels]:
        return [path for path in self.paths if not is_tag(path)]


def split(entry: str, separator: str = "|") -> Levels:
    levels = (level.strip() for level in entry.split(separator))
    return tuple(level[:MAX_WORD_LENGTH] for level in levels if level)


def is_tag(path: Levels) -> bool:
    return len(path) > 1 and word_key(path[0]) == TAG_ROOT


def keys_of(words: Iterable[str]) -> set[str]:
    return set(map(word_key, words))


def leaf_keys(keywords: Iterable[Levels]) -> set[str]:
    return keys_of(levels[-1] for levels in keywords)
