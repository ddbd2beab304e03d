"""Which face a name on a photo means, and which other faces are that person's.

People are numbers here, and `NOBODY` is none. Distances are those of `Space`: 1 is the threshold for one person.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from dcmrm.arrays import Bools, Floats, Ints
from pictag.faces.neighbours import Space

NOBODY = -1
SURE, POSSIBLE = 1.0, 1.15
"""Below the first a face gets a name, and below the second it is offered for review."""
MARGIN = 0.06
"""By how much a person has to be nearer than any other."""
# A face's distance to a person is the mean over this many nearest exemplars, so one wrong exemplar names nobody.
EXEMPLARS = 2
_NEIGHBOURS = 16
# The deviation of a stranger's distances to one person's faces, on the ORL faces.
_SPREAD = 0.046
# Nearer than this to a person, a face is theirs whatever else speaks against it, as in a mirror or a collage.
_DOUBLE = 0.7
# A face recurs if it is on this share of a name's photos, and no other face is on that share of as many.
_RECURS, _RIVAL = 0.5, 0.75
_SAMPLED_PHOTOS, _ROUNDS = 100, 5


@dataclass(frozen=True)
class Claim:
    """A photo is said to show a person, but not where."""

    person: int
    faces: Sequence[int]
    """All of the photo's."""
    is_only_face: bool = False
    """Whether the photo has as many faces as names."""
    is_taught: bool = False
    """Whether the owner has confirmed the name on purpose. A mere keyword may mean somebody whose back is turned."""


@dataclass(frozen=True, eq=False)
class Guesses:
    """For each face."""

    people: Ints
    distances: Floats
    is_sure: Bools


def allowance(exemplars: Ints | int) -> Floats:
    """By how much nearer a stranger comes to the nearest of so many exemplars by chance alone."""
    return np.asarray(_SPREAD * np.maximum(ndtri(1 - 1.5 / (np.maximum(exemplars, 2) + 1.0)), 0), np.float32)


class Naming:
    """`owners` is the person of each face, as far as people have said it. `place` adds to it."""

    def __init__(self, faces: Floats, owners: Ints) -> None:
        self._faces, self._space, self.owners = faces, Space(faces), owners.copy()

    def distances(self, rows: Ints | Sequence[int], person: int) -> Floats:
        """Of some faces to a person."""
        exemplars = self._faces[self.owners == person]
        count = min(EXEMPLARS, max(len(exemplars), 1))
        found = self._space.nearest(self._faces[rows], exemplars, count)[1]
        return np.asarray(found.mean(axis=1) + allowance(len(exemplars)))

    def place(self, claims: Iterable[Claim]) -> None:
        """Give each claim its face, if there is no doubt. One that is placed may leave a single choice for others."""
        pending = list(claims)
        for _ in range(_ROUNDS):
            before, by_person = len(pending), defaultdict(list)
            for claim in pending:
                by_person[claim.person].append(claim)
            for person, own in sorted(by_person.items(), key=lambda item: (-len(item[1]), item[0])):
                if person not in self.owners:
                    self._find_recurring(person, own)
            self._match(by_person)
            pending = [own for own in pending if own.person not in self.owners[own.faces]]
            for claim in pending:
                if claim.is_only_face and claim.is_taught and len(free := self._free(claim)) == 1:
                    self.owners[free] = claim.person
            pending = [own for own in pending if own.person not in self.owners[own.faces] and self._free(own)]
            if len(pending) == before:
                return

    def _free(self, claim: Claim) -> list[int]:
        return [face for face in claim.faces if self.owners[face] == NOBODY]

    def _find_recurring(self, person: int, claims: Sequence[Claim]) -> None:
        """A person's first exemplars: the face that most of their photos have, unless it is somebody else's."""
        claims = sorted(claims, key=lambda own: len(own.faces))[:_SAMPLED_PHOTOS]
        candidates = [(at, face) for at, own in enumerate(claims) for face in self._free(own)]
        if not candidates:
            return
        photos, rows = np.array(candidates).T
        # A portrait's keyword outweighs a mere likeness to somebody else.
        limits = np.where([claims[at].is_only_face for at in photos], _DOUBLE, SURE)
        is_free = self._to_people(rows)[1] >= limits
        photos, rows = photos[is_free], rows[is_free]
        if len(rows) == 1 and len(claims) == 1 and claims[0].is_only_face:
            self.owners[rows] = person
        if len(rows) < 2:
            return
        distances = self._space.distances(self._faces[rows], self._faces[rows])
        np.fill_diagonal(distances, 0)
        starts = np.flatnonzero(np.diff(photos, prepend=-1))
        nearest = np.minimum.reduceat(distances, starts, axis=1)
        support = (nearest < SURE).sum(axis=1)
        best = np.lexsort((np.minimum(nearest, SURE).sum(axis=1), -support))[0]
        is_same = (distances[best] < SURE) & np.isin(distances[best], nearest[best])
        # Somebody who is on nearly all of these photos too could as well be meant.
        rivals = support[np.isin(photos, photos[is_same]) & ~is_same]
        if support[best] >= max(2, _RECURS * len(starts)) and rivals.max(initial=0) <= _RIVAL * support[best]:
            self.owners[rows[is_same]] = person
        elif support[best] == 1 and all(own.is_only_face for own in claims) and len(rows) == len(starts):
            # Portraits that are too unlike to vouch for each other, such as one of each decade.
            self.owners[rows] = person

    def _match(self, claims: Mapping[int, Sequence[Claim]]) -> None:
        """That the person is in the photo is known, so their nearest face needs only be possible."""
        choices = []
        for person, own in claims.items():
            open_ = [
                free for claim in own if person not in self.owners[claim.faces] if (free := self._free(claim))
            ]
            if open_ and person in self.owners:
                rows = np.concatenate(open_)
                distances = dict(zip(rows.tolist(), self.distances(rows, person).tolist(), strict=True))
                for free in open_:
                    (first, face), (second, _), *_ = sorted(
                        [*((distances[at], at) for at in free), (np.inf, 0)]
                    )
                    if first < POSSIBLE and second - first >= MARGIN:
                        choices.append((first, face, person))
        people, nearest, _ = self._to_people(np.array([face for _, face, _ in choices], np.int64))
        for (distance, face, person), other, its in sorted(zip(choices, people, nearest, strict=True)):
            if self.owners[face] == NOBODY and (other == person or its > min(distance - MARGIN, SURE)):
                self.owners[face] = person

    def _to_people(self, rows: Ints, clusters: Ints | None = None) -> tuple[Ints, Floats, Floats]:
        """For some faces: the nearest person, the distance, and how much farther the next person is.

        With their `clusters`, half of a distance is the mean of the face's cluster. So a poor picture of somebody
        follows the good ones, and a stranger's one lucky picture does not pass.
        """
        known = np.flatnonzero(self.owners != NOBODY)
        if not (len(known) and len(rows)):
            return np.full(len(rows), NOBODY), np.full(len(rows), np.inf, "f"), np.zeros(len(rows), "f")
        found, distances = self._space.nearest(self._faces[rows], self._faces[known], _NEIGHBOURS)
        people, sizes = self.owners[known][found], np.bincount(self.owners[known])
        # An exemplar that is not among the neighbours is at least as far as the last, or too far to matter.
        bounds = np.minimum(distances[:, -1], 1.5)
        ranks = np.stack(
            [(people[:, :at] == people[:, at : at + 1]).sum(axis=1) for at in range(_NEIGHBOURS)], 1
        )
        gains = (
            (bounds[:, None] - distances).clip(0) * (ranks < EXEMPLARS) / np.minimum(sizes, EXEMPLARS)[people]
        )
        at = np.broadcast_to(np.arange(len(rows))[:, None], people.shape)
        table = csr_array((gains.ravel(), (at.ravel(), people.ravel())), (len(rows), len(sizes)))
        own = bounds[:, None] - table[at.ravel(), people.ravel()].reshape(at.shape) + allowance(sizes)[people]
        best = own.argmin(axis=1)
        person, distance = people[at[:, 0], best], own[at[:, 0], best]
        lead = np.where(people == person[:, None], np.inf, own).min(axis=1) - distance
        if clusters is not None:
            _, labels, counts = np.unique(clusters, return_inverse=True, return_counts=True)
            mean = csr_array((1 / counts[labels], (labels, at[:, 0])))
            shared = (mean @ bounds)[labels] - (mean @ table)[labels, person] + allowance(sizes)[person]
            distance = (distance + shared) / 2
        return person, distance.astype("f"), lead.astype("f")

    def guess(self, pictures: Ints, clusters: Ints, refused: Mapping[int, Collection[int]]) -> Guesses:
        """Whose the other faces may be. `refused` has, for a person, all faces of the photos that do not show them."""
        count = len(self._faces)
        people, distances, leads = np.full(count, NOBODY), np.full(count, np.inf, "f"), np.zeros(count, "f")
        rows = np.flatnonzero(self.owners == NOBODY)
        people[rows], distances[rows], leads[rows] = self._to_people(rows, clusters[rows])
        people[distances >= POSSIBLE] = NOBODY
        is_sure = (distances < SURE) & (leads >= MARGIN)
        for person in np.unique(people[people != NOBODY]).tolist():
            own, exemplars = np.flatnonzero(people == person), np.flatnonzero(self.owners == person)
            against = np.array(list(refused.get(person, ())), np.int64)
            own = own[np.argsort(distances[own], kind="stable")]
            # One name has one face in a picture.
            is_first = np.isin(np.arange(len(own)), np.unique(pictures[own], return_index=True)[1])
            is_barred = np.isin(pictures[own], pictures[exemplars]) | np.isin(own, against) | ~is_first
            people[own[is_barred]], own = NOBODY, own[~is_barred]
            others = self._counterexamples(person, pictures, exemplars, against)
            if len(others) and len(own):
                for_, against_ = (
                    self._space.nearest(self._faces[own], self._faces[each], 1)[1][:, 0]
                    for each in (exemplars, others)
                )
                is_sure[own[against_ < for_]] = False
        return Guesses(people, distances, is_sure & (people != NOBODY))

    def _counterexamples(self, person: int, pictures: Ints, exemplars: Ints, refused: Ints) -> Ints:
        """Unnamed faces that are not the person's: on a rejected photo, or beside them, as a brother's may be."""
        is_free = self.owners == NOBODY
        beside = np.flatnonzero(np.isin(pictures, pictures[exemplars]) & is_free)
        distances = self.distances(beside, person)
        return np.concatenate([refused[is_free[refused]], beside[(distances > _DOUBLE) & (distances < 1.3)]])
