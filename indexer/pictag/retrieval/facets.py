"""Ways to narrow a search: by the values that its photos have, and by the clusters of a map."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from dcmrm.engine.client import Json
from dcmrm.errors import UsageError
from pictag.query.editing import Narrower
from pictag.query.filters import NO_YEAR
from pictag.query.syntax import exact_term
from pictag.query.tiles import Box, Tile
from pictag.retrieval.results import Cluster, Facet, PhotoMap
from pictag.store import aggregations
from pictag.store.aggregations import FACETS, Values
from pictag.store.queries import Queries

FACET_SIZE, MAX_FACET_SIZE = 30, 1_000
MAX_ZOOM = 20
MAX_CLUSTERS = 1_024
# Room for the folders above the whole library, which are counted and then left out.
_COMMON_FOLDERS = 100
# A tile of 256 px has cells of 64 px.
_CELL_ZOOMS = 2


def request(size: int) -> Json:
    """What a page has to count for `facets_of`."""
    return aggregations.facets_request(dict.fromkeys(FACETS, size) | {"folder": size + _COMMON_FOLDERS})


def facets_of(
    counted: Json, total: int, size: int, narrower: Narrower
) -> tuple[dict[str, list[Facet]], list[str]]:
    """The facets by their names, and the names of those that have more values."""
    facets, more = {}, []
    for field, values in aggregations.facets_in(counted).items():
        if field == "folder":
            values = _below_common_folders(values, total, size)
            depths, labels = dict(_tree(values.counts)), _folder_labels(values.counts)
        else:
            depths, labels = dict.fromkeys(values.counts, 0), {NO_YEAR: "No date"} if field == "year" else {}
        name = "tags" if field == "tag" else field
        unique = _numbered(labels.get(value, value) for value in depths)
        facets[name] = [
            Facet(value, values.counts[value], term, narrower.narrowed(term), label, depth)
            for (value, depth), label in zip(depths.items(), unique, strict=True)
            for term in [exact_term(field, value)]
        ]
        more += [name] * values.has_more
    return facets, more


def cells_of(box: Box, zoom: float) -> tuple[Tile, Tile]:
    """The north-western and south-eastern cell of a view. Cells grow if there would be too many."""
    if not (-180 <= box.west <= box.east <= 180 and -90 <= box.south <= box.north <= 90):
        raise UsageError("The box must be west,south,east,north, within -180 to 180 and -90 to 90.")
    if not 0 <= zoom <= MAX_ZOOM:
        raise UsageError(f"The zoom must be from 0 to {MAX_ZOOM}.")
    level = int(zoom) + _CELL_ZOOMS
    while True:
        first, last = Tile.at(box.north, box.west, level), Tile.at(box.south, box.east, level)
        if (last.x - first.x + 1) * (last.y - first.y + 1) <= MAX_CLUSTERS:
            return first, last
        level -= 1


def map_of(queries: Queries, query: Json, corners: tuple[Tile, Tile], narrower: Narrower) -> PhotoMap:
    """A query's matches in the cells between two corners."""
    total, counted = queries.counted(query, aggregations.map_request(*corners))
    clusters = [
        Cluster(*cell.point, cell.photos, narrower.narrowed(exact_term("area", cell.tile.name)), cell.cover)
        for cell in aggregations.cells_in(counted, *corners)
    ]
    return PhotoMap(total, *aggregations.located_in(counted), clusters)


def _below_common_folders(folders: Values, total: int, size: int) -> Values:
    """A folder never counts less than one in it and sorts before it, so the first few always include their parents."""
    counts, children = dict(folders.counts), _children(folders.counts)
    tops = children[None]
    while len(tops) == 1 and counts[tops[0]] == total and children[tops[0]]:
        del counts[tops[0]]
        tops = children[tops[0]]
    return Values(dict(list(counts.items())[:size]), folders.has_more or len(counts) > size)


def _children(folders: Collection[str]) -> dict[str | None, list[str]]:
    """By name. Those of None have no parent among the folders."""
    children = defaultdict(list)
    for folder in sorted(folders, key=lambda own: (own.casefold(), own)):
        parent = os.path.dirname(folder)
        children[parent if parent != folder and parent in folders else None].append(folder)
    return children


def _tree(folders: Collection[str]) -> Iterator[tuple[str, int]]:
    """Each folder with its depth, followed by those in it."""
    children = _children(folders)
    stack = [(folder, 0) for folder in reversed(children[None])]
    while stack:
        folder, depth = stack.pop()
        yield folder, depth
        stack += [(child, depth + 1) for child in reversed(children[folder])]


def _folder_labels(folders: Iterable[str]) -> Mapping[str, str]:
    """The fewest last levels of each path that no other ends with."""
    labels: dict[str, str] = {}
    left, levels = {folder: folder.split(os.sep) for folder in folders}, 1
    while left:
        ends = {folder: os.sep.join(own[-levels:]) or folder for folder, own in left.items()}
        uses = Counter(ends.values())
        labels |= ends
        left, levels = {folder: own for folder, own in left.items() if uses[ends[folder]] > 1}, levels + 1
    return labels


def _numbered(labels: Iterable[str]) -> Iterator[str]:
    """Values can look alike and differ in spaces, in how an accent is composed or in a byte that is not UTF-8."""
    used = set()
    for label in labels:
        shown = label.encode(errors="surrogateescape").decode(errors="replace")
        unique = shown = " ".join(unicodedata.normalize("NFC", shown).split())
        number = 1
        while unique in used or not unique:
            number += 1
            unique = f"{shown} ({number})".lstrip()
        used.add(unique)
        yield unique
