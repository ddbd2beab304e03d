"""Which documents have changed since the last run.

Every write takes the next sequence number of its shard. So a checkpoint is one number a shard, with the few
documents below it that are not settled. A run's own writes take numbers too, and it tells them from other
writers' by the engine's answers.
"""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property

import numpy as np

from dcmrm.engine.bulk import Action
from dcmrm.engine.client import Json
from dcmrm.engine.scroll import Share
from dcmrm.foreign.foreign_index import Shard, both
from dcmrm.foreign.state import State

# Both lists together stay under the engines' limit of 65,536 terms in a query.
MAX_LISTED = 30_000


@dataclass(frozen=True)
class Checkpoint:
    """Of one shard: its documents up to `position` have the model's tags, but for those listed."""

    position: int = -1
    changed: Sequence[int] = ()
    """Others wrote these while the run went on."""
    failed: Sequence[int] = ()

    @classmethod
    def bounded(cls, position: int, changed: Sequence[int], failed: Sequence[int]) -> "Checkpoint":
        """It goes back as far as it has to for its lists to fit."""
        lists = [sorted({*own}) for own in (changed, failed)]
        position = min([position, *(own[MAX_LISTED] - 1 for own in lists if len(own) > MAX_LISTED)])
        return cls(position, *([number for number in own if number <= position] for own in lists))

    def covers(self, position: int) -> bool:
        return position <= self.position and position not in self._listed

    @cached_property
    def _listed(self) -> frozenset[int]:
        return frozenset([*self.changed, *self.failed])

    def unsettled(self, *, with_failed: bool) -> Json:
        """The query for the documents to tag."""
        listed = [*self.changed, *(self.failed if with_failed else ())]
        clauses: list[Json] = [{"range": {"_seq_no": {"gte": self.position + 1}}}]
        return {"bool": {"should": clauses + [{"terms": {"_seq_no": listed}}] * bool(listed)}}


@dataclass
class Visit:
    """What one run has done in one shard."""

    shard: Shard
    before: Checkpoint
    settled: "array[int]" = field(default_factory=lambda: array("q"))
    """The sequence numbers of the documents that it has written, or found in order."""
    failed: list[int] = field(default_factory=list)

    def checkpoint(self, now: Shard, query: Json, share: Share) -> Checkpoint:
        """`now` is the same shard, asked again and refreshed when the run has ended."""
        if self.shard.position is None or now.position is None:
            return Checkpoint()
        meanwhile = {"range": {"_seq_no": {"gt": self.shard.position, "lte": now.position}}}
        known = np.array(self.failed, np.int64), np.frombuffer(self.settled, np.int64)
        pages = now.positions(both(query, meanwhile), share) if now.position > self.shard.position else ()
        written = np.concatenate([np.zeros(0, np.int64), *map(np.array, pages)])
        changed = np.setdiff1d(written, np.concatenate(known))[: MAX_LISTED + 1]
        return Checkpoint.bounded(now.position, changed.tolist(), self.failed)


class Checkpoints:
    """Those of one worker, for one `job`: a model and all else that decides what is written."""

    def __init__(self, state: State, job: str, share: Share) -> None:
        self._state, self._job, self._share = state, job, share

    def load(self, shards: Sequence[Shard]) -> list[Checkpoint]:
        """The worker's own, or what any number of workers have settled together if that goes further."""
        teams: dict[int, dict[int, Json]] = defaultdict(dict)
        for record in self._state.records("checkpoint"):
            if record["job"] == self._job:
                teams[record["workers"]][record["number"]] = record["shards"]
        usable = [list(team.values()) for workers, team in teams.items() if len(team) == workers]
        if own := teams[self._share.workers].get(self._share.number):
            usable.insert(0, [own])
        return [
            max((_joint(team, shard) for team in usable), key=lambda own: own.position, default=Checkpoint())
            for shard in shards
        ]

    def save(self, checkpoints: dict[str, Checkpoint]) -> None:
        """By the shards' names."""
        identifier = f"checkpoint-{self._share.number}-{self._share.workers}"
        shards = {name: asdict(own) for name, own in checkpoints.items()}
        source = {"id": identifier, "kind": "checkpoint", "job": self._job, "shards": shards}
        actions = [Action("index", identifier, source | vars(self._share))]
        self._state.documents.write(actions, refresh=True).raise_failures()


def _joint(team: list[Json], shard: Shard) -> Checkpoint:
    """A shard that has gone back, as after a restored snapshot, starts afresh."""
    parts = [Checkpoint(**own.get(shard.name, {})) for own in team]
    if shard.position is None or any(own.position > shard.position for own in parts):
        return Checkpoint()
    return Checkpoint.bounded(
        min(own.position for own in parts),
        [number for own in parts for number in own.changed],
        [number for own in parts for number in own.failed],
    )
