"""Giving photos the keywords of a labels file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.words import Keyword
from pictag.exchange.labels import LabelRow, Labels
from pictag.media.files import Failure
from pictag.photo import StoredPhoto
from pictag.store.lookup import locate_all, why_unknown
from pictag.store.store import Store
from pictag.sync.survey import Scope


def apply_labels(
    store: Store, labels: Labels, path: str, scope: Scope, failed: Sequence[Failure]
) -> list[Failure]:
    """Add the keywords, and return the rows that could not be used. No earlier keyword is removed."""
    failures = [Failure(path, f"line {problem.line}: {problem.reason}") for problem in labels.problems]
    unreadable = {failure.path for failure in failed}
    for rows in batches((row for row in labels.rows if scope.is_own(str(row.path))), PAGE_SIZE):
        failures += [
            Failure(
                str(row.path),
                f"named on line {row.line} of {path}, but it {why_unknown(str(row.path), store.name)}",
            )
            for row in _apply(store, rows)
            if str(row.path) not in unreadable
        ]
    return failures


def _apply(store: Store, rows: Sequence[LabelRow]) -> list[LabelRow]:
    """Returns the rows whose photo the index lacks."""
    located = locate_all(store, (str(row.path) for row in rows))
    wanted: dict[str, list[Keyword]] = defaultdict(list)
    for row in rows:
        if str(row.path) in located:
            photo, _ = located[str(row.path)]
            for keyword in (Keyword(word, "labels") for word in row.keywords):
                if keyword not in photo.added_keywords:
                    wanted[photo.id].append(keyword)

    def edit(photo: StoredPhoto) -> StoredPhoto:
        return replace(photo, added_keywords=tuple(dict.fromkeys([*photo.added_keywords, *wanted[photo.id]])))

    store.photos.change(store.photos.get(wanted).values(), lambda photos: list(map(edit, photos)))
    return [row for row in rows if str(row.path) not in located]
