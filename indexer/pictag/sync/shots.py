"""Joining a RAW file with its JPEG and a Live Photo with its clip, and parting them when a file goes.

It works from the index alone, so the next run finishes what a killed one left.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.words import reach
from pictag.collection import Collection
from pictag.media.shots import belong_together, joined, shot_signature
from pictag.photo import StoredPhoto
from pictag.store.shots import Candidate, Shots

# More files than this under one name are no shot, and comparing all their pairs would be slow.
_MAX_NAMESAKES = 50
# One round joins and the next finds nothing to do, unless another command writes meanwhile.
_ROUNDS = 3


def join_shots(collection: Collection) -> None:
    """While no file and no correction has changed, this takes two requests."""
    for _ in range(_ROUNDS):
        shots = Shots(collection.store)
        if not (summary := shots.unsettled()):
            return
        if not _join(collection, list(_stale(list(shots.candidates())))):
            shots.settle(summary)
            return


def _stale(candidates: Sequence[Candidate]) -> Iterator[list[str]]:
    """The ids of each group of namesakes that is not known to be one shot as it now stands."""
    by_id = {own.id: own for own in candidates}
    by_key = defaultdict(list)
    for own in candidates:
        for key in own.keys:
            by_key[key].append(own)
    links = (
        (group[0].id, other.id)
        for group in by_key.values()
        if len(group) <= _MAX_NAMESAKES and len({own.role for own in group}) > 1
        for other in group[1:]
    )
    for ids in _groups(by_id, links):
        wanted = shot_signature(by_id[own].signature for own in ids) if len(ids) > 1 else None
        if any(by_id[own].shot_signature != wanted for own in ids):
            yield ids


def _groups(ids: Iterable[str], links: Iterable[tuple[str, str]]) -> Iterator[list[str]]:
    neighbours: dict[str, set[str]] = defaultdict(set)
    for one, other in links:
        neighbours[one].add(other)
        neighbours[other].add(one)
    met: set[str] = set()
    for start in ids:
        if start not in met:
            group = sorted(reach([start], neighbours))
            met.update(group)
            yield group


def _join(collection: Collection, groups: Sequence[list[str]]) -> bool:
    """Whether any photo had to be written. One that another command changed meanwhile is left to the next round."""
    if not groups:
        return False
    from pictag.tagging.retag import stored_tagging  # A rescan does without the model.

    stored, has_changed, tagging = collection.store.photos, False, None
    cosine = collection.encoder.profile.edit_cosines[1]
    with stored.many_writes():
        for page in batches(groups, PAGE_SIZE // 2):
            found = stored.get(own for ids in page for own in ids)
            changed = [
                photo
                for ids in page
                for shot in _shots([found[own].photo for own in ids if own in found], cosine)
                for photo in joined(shot)
                if photo != found[photo.id].photo
            ]
            if not changed:
                continue
            # Only new keywords and corrections change the tags.
            taught = [own for own in changed if _said(own) != _said(found[own.id].photo)]
            if taught and (tagging := tagging or stored_tagging(collection)):
                tags = {own.id: own.annotation for own in tagging.apply(taught)}
                changed = [replace(own, annotation=tags.get(own.id, own.annotation)) for own in changed]
            stored.save(changed, found).raise_failures()
            has_changed = True
    return has_changed


def _said(photo: StoredPhoto) -> object:
    return photo.keywords(), photo.rejections


def _shots(photos: Sequence[StoredPhoto], cosine: float) -> Iterator[list[StoredPhoto]]:
    def look_alike(one: StoredPhoto, other: StoredPhoto) -> bool:
        if one.recipe != other.recipe:
            return bool(one.shot and other.id in one.shot.ids)
        x, y = one.vector, other.vector
        return bool(x @ y >= cosine * np.linalg.norm(x) * np.linalg.norm(y))

    by_id = {photo.id: photo for photo in photos}
    pairs = combinations(photos, 2)
    links = (
        (one.id, other.id) for one, other in pairs if belong_together(one, other, look_alike(one, other))
    )
    return ([by_id[own] for own in ids] for ids in _groups(by_id, links))
