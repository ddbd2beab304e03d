"""Who each face is, from what people have said of some of them. No I/O, and safe to repeat."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pictag.face import Box, Face, FaceLabel, FaceState, overlap
from pictag.faces.clustering import cluster
from pictag.faces.naming import NOBODY, Claim, Naming
from pictag.people.roster import Roster, Who
from pictag.photo import Part
from pictag.store.face_source import Sheet


def face_at(parts: Sequence[Part | Face], box: Box, time: float | None) -> int | None:
    """The place among a photo's faces of the one that a box marks."""
    shares = [overlap(own.box or (), box) if abs((own.time or 0) - (time or 0)) < 0.1 else 0 for own in parts]
    return shares.index(max(shares)) if any(shares) else None


class Identities:
    """The faces of all sheets, which have one version, in one table. A person is a number here."""

    def __init__(self, sheets: Sequence[Sheet], roster: Roster, first_number: int) -> None:
        self._sheets, self._roster = sheets, roster
        self._starts = np.cumsum([0, *(len(own.parts) for own in sheets)]).tolist()
        parts = [(at, part) for at, sheet in enumerate(sheets) for part in sheet.parts]
        packed = np.frombuffer(b"".join(part.packed_vector for _, part in parts), "<f2")
        self._vectors = packed.astype(np.float32).reshape(len(parts), -1)
        frames: dict[object, int] = {}
        self._pictures = np.array([frames.setdefault((at, part.time), len(frames)) for at, part in parts])
        self._numbers: dict[Who, int] = {}
        self._labels = {
            self._starts[at] + row: own for at in range(len(sheets)) for row, own in self._held(at)
        }
        earlier = np.array([number for sheet in sheets for number in _clusters(sheet)])
        taken = (own.group or 0 for sheet in sheets for own in sheet.labels)
        first = max(first_number, int(earlier.max()) + 1, max(taken, default=0) + 1)
        self._clusters = cluster(self._vectors, self._pictures, earlier, first)
        self.last_number = max(first - 1, int(self._clusters.max()))

    def faces(self) -> Iterator[tuple[Face, ...]]:
        """Those of each sheet."""
        owners = np.full(len(self._vectors), NOBODY)
        for row, label in self._labels.items():
            owners[row] = self._number(label.name) if label.name else NOBODY
        naming = Naming(self._vectors, owners)
        claims = list(self._claims(naming))
        naming.place(claims)
        states: dict[int, FaceState] = dict.fromkeys(
            np.flatnonzero(naming.owners != NOBODY).tolist(), "confirmed"
        )
        for claim in claims:
            if not (claim.is_taught or len(claim.faces) == 1):
                states |= {row: "inferred" for row in claim.faces if naming.owners[row] == claim.person}
        refused = self._refused()
        self._add_groups(naming, refused)
        guesses = naming.guess(self._pictures, self._clusters, refused)
        people: dict[int, Who | None] = {NOBODY: None, **dict(enumerate(self._numbers))}
        hidden = {own.name or own.group for own in self._labels.values() if own.is_hidden}

        def face(row: int, part: Part, version: str) -> Face:
            number = int(self._clusters[row])
            own = Face(part.box or (), part.time, version, number, group=number)
            said, guessed = people[naming.owners[row]], people[guesses.people[row]]
            who = said or (guessed if guesses.is_sure[row] else None)
            distance = None if said else round(float(guesses.distances[row]), 2)
            if isinstance(who, str):
                own = replace(own, state=states.get(row, "guessed"), name=who, group=None, distance=distance)
            elif who:
                own = replace(own, group=who)
            elif isinstance(guessed, str) and hidden.isdisjoint((guessed, number)):
                own = replace(own, state="suggested", name=guessed, distance=distance)
            return replace(own, is_hidden=True) if (own.group or own.name) in hidden else own

        for sheet, start in zip(self._sheets, self._starts, strict=False):
            yield tuple(face(row, part, sheet.version) for row, part in enumerate(sheet.parts, start))

    def _number(self, who: Who) -> int:
        return self._numbers.setdefault(who, len(self._numbers))

    def _held(self, at: int) -> Iterator[tuple[int, FaceLabel]]:
        """The labels that hold, by their faces. One face has one name, and one name has one face."""
        sheet = self._sheets[at]
        held: dict[int, FaceLabel] = {}
        for label in sheet.labels:
            name = label.name and self._roster.name(label.name)
            if (label.group or name in sheet.said) and (
                row := face_at(sheet.parts, label.box, label.time)
            ) is not None:
                held = {
                    other: own
                    for other, own in held.items()
                    if not name or (own.name, own.time) != (name, label.time)
                }
                held[row] = FaceLabel(label.box, label.time, name, label.group, label.is_hidden)
        return iter(held.items())

    def _claims(self, naming: Naming) -> Iterator[Claim]:
        for at, sheet in enumerate(self._sheets):
            rows, taught = range(*self._starts[at : at + 2]), set(map(self._roster.name, sheet.taught))
            # Where a region says that a person is and no face was found, no other face is theirs.
            marked = {self._roster.name(own.name) for own in sheet.labels if own.name} - taught
            for name in sheet.said:
                if name not in marked and (person := self._number(name)) not in naming.owners[rows]:
                    yield Claim(person, rows, len(rows) == len(sheet.said), name in taught)

    def _refused(self) -> dict[int, set[int]]:
        refused: dict[int, set[int]] = defaultdict(set)
        for at, sheet in enumerate(self._sheets):
            for name in sheet.refused:
                refused[self._number(name)].update(range(*self._starts[at : at + 2]))
        return refused

    def _add_groups(self, naming: Naming, refused: dict[int, set[int]]) -> None:
        """The groups that the owner has made are people too. A name on one of a group's faces finds the rest."""
        groups: dict[int, list[int]] = defaultdict(list)
        for row, label in self._labels.items():
            if label.group:
                groups[label.group].append(row)
        for group, rows in sorted(groups.items()):
            named = {*naming.owners[rows].tolist()} - {NOBODY}
            person = named.pop() if len(named) == 1 else NOBODY
            shown = {*self._pictures[naming.owners == person].tolist()} if person != NOBODY else set()
            for row in rows:
                if naming.owners[row] != NOBODY:
                    continue
                if person == NOBODY or row in refused.get(person, ()) or self._pictures[row] in shown:
                    naming.owners[row] = self._number(group)
                else:
                    naming.owners[row] = person
                    shown.add(self._pictures[row])


def _clusters(sheet: Sheet) -> list[int]:
    """Those of the last time, and 0 for a new face."""
    earlier = {(own.box, own.time): own.cluster for own in sheet.faces if own.version == sheet.version}
    return [earlier.get((own.box or (), own.time), 0) for own in sheet.parts]
