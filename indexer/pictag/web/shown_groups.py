"""Which faces the gallery has shown under each group's number."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from dcmrm.errors import StateError
from pictag.collection import Collection
from pictag.people.listing import FaceRecord, face_records
from pictag.people.roster import Who
from pictag.people.update import update_people


class ShownGroups:
    """An index never gives a number out twice, but a number can still come to mean other faces.

    A group that is named may leave faces behind, and an index that is made anew counts from 1 again.
    """

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._faces: dict[int, FaceRecord] = {}

    def note(self, faces: Iterable[FaceRecord]) -> None:
        """Each stands for its group from now on."""
        self._faces.update({own.group: own for own in faces if own.group})

    def forget(self, who: Who) -> None:
        if isinstance(who, int):
            self._faces.pop(who, None)

    @contextmanager
    def unchanged(self, people: Sequence[Who] = ()) -> Iterator[None]:
        """Holds the index's lease. Raises `StateError` if one of these is a group that has lost its face."""
        collection = self._collection
        store = collection.writable_store()
        with store.lease.held(collection.progress):
            update_people(collection)
            for shown in (self._faces.get(own) for own in people if isinstance(own, int)):
                if shown and not self._holds(shown):
                    raise StateError(f"Group {shown.group} has changed since it was shown. Look at it again.")
            yield

    def _holds(self, shown: FaceRecord) -> bool:
        found = self._collection.store.photos.get([shown.id]).values()
        faces = (face for own in found for face in face_records(own.photo))
        return (shown.box, shown.time, shown.group) in ((own.box, own.time, own.group) for own in faces)
