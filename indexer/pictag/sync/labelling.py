"""Bringing photos in step with a labels file or an edited export (docs/spreadsheets.md)."""

import hashlib
import json
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import starmap
from math import factorial, prod

from dcmrm.engine.documents import PAGE_SIZE, batches
from dcmrm.words import Keyword, word_key
from pictag.exchange import spreadsheet
from pictag.exchange.labels import LabelRow, Labels
from pictag.exchange.photo_records import record_of
from pictag.exchange.spreadsheet import Lists, State
from pictag.media.files import Failure, is_gone
from pictag.photo import StoredFile, StoredPhoto
from pictag.store.lookup import locate_all, why_unknown
from pictag.store.store import Store
from pictag.sync.survey import Scope
from pictag.vocabulary.closed import ClosedVocabulary

_log = logging.getLogger(__name__)

_MAX_NOTES = 20
# Finding the nearest terms takes a pass over the vocabulary.
_MAX_REFUSALS = 100
# An order is taken for no accident if it is one of more than so many: that of six rows, or of six tags.
_CHANCE = 500
_CUT_EXPORT = (
    "its tags are pictag's own guesses, as in an export that has lost its other columns. Export again "
    "and keep pictag_baseline, or rename `tags` to `keywords` to make every one of them a keyword"
)


@dataclass
class LabelReport:
    """What a labels file changed. A keyword counts once for each photo."""

    photos: int = 0
    keywords_added: int = 0
    keywords_removed: int = 0
    rejections_added: int = 0
    rejections_removed: int = 0
    remarks: list[str] = field(default_factory=list)
    """What was left as the index has it and why, and what may have been a slip."""
    failed: list[Failure] = field(default_factory=list)

    def notes(self) -> list[str]:
        """The report in words, without the failures."""
        more = len(self.remarks) - _MAX_NOTES
        summary = (
            f"Labels: {self.photos:,} photos changed. Keywords: {self.keywords_added:,} added, "
            f"{self.keywords_removed:,} removed. Rejections: {self.rejections_added:,} added, "
            f"{self.rejections_removed:,} removed."
        )
        return [*self.remarks[:_MAX_NOTES], *[f"The same goes for {more:,} more."] * (more > 0), summary]


def apply_labels(
    store: Store, labels: Labels, path: str, scope: Scope, failed: Sequence[Failure]
) -> LabelReport:
    """Apply the rows that are this worker's. The photos among `failed` are not reported a second time."""
    run = _Run(store, path)
    run.report.failed += [Failure(path, f"line {own.line}: {own.reason}") for own in labels.problems]
    rows = [row for row in labels.rows if scope.is_own(str(row.path))]
    unknown = run.apply_export(labels, rows) if labels.is_export else run.apply_list(labels, rows, scope)
    unreadable = {failure.path for failure in failed}
    run.report.failed += [
        Failure(photo, f"named on line {row.line} of {path}, but it {why_unknown(photo, store.name)}")
        for row in unknown
        if (photo := str(row.path)) not in unreadable
    ]
    _log.info("%s: %s", path, run.report.notes()[-1])
    return run.report


class _Run:
    def __init__(self, store: Store, path: str) -> None:
        self.store = store
        self.path = path
        # A pipe's name says nothing of what came through it before.
        self.source = os.path.realpath(path) if os.path.isfile(path) else None
        self.report = LabelReport()
        self._closed = ClosedVocabulary(store) if store.settings.closed else None
        self._refused: dict[str, None] = {}

    def apply_list(self, labels: Labels, rows: Sequence[LabelRow], scope: Scope) -> list[LabelRow]:
        """Make a `file,tags` file's keywords those that it has now. Returns the rows without a photo."""
        if self._refuses_as_export(labels):
            return []
        words: dict[str, list[str]] = defaultdict(list)
        lacking: set[str] = set()
        unknown = []
        for row, photo, _ in self._locate(rows):
            if photo is None:
                unknown.append(row)
                continue
            words[photo.id] += row.keywords
            if self._adds(row, photo):
                lacking.add(photo.id)
        stale, is_new_list = self._stale(labels, scope)
        has_moved = cache(lambda source: source is None or is_gone(source))

        def edit(photo: StoredPhoto) -> StoredPhoto:
            listed, keywords = dict.fromkeys(words.get(photo.id, ())), []
            for own in photo.added_keywords:
                if own.origin != "labels":
                    keywords.append(own)
                elif own.word in listed and (own.source == self.source or has_moved(own.source)):
                    keywords.append(self._keyword(own.word))
                elif own.source != self.source or own.word not in stale.get(photo.id, ()):
                    keywords.append(own)
                elif photo.id in is_new_list:
                    keywords.append(replace(own, source=None))
            return replace(
                photo, added_keywords=tuple(dict.fromkeys([*keywords, *map(self._keyword, listed)]))
            )

        # Old keywords first: were the run to stop between the two, a new list would look like an edited one.
        self._change([*stale, *sorted(lacking - stale.keys())], edit)
        return unknown

    def _refuses_as_export(self, labels: Labels) -> bool:
        """True, with a failure, for an export that has lost its other columns.

        It shows by guesses in an order that people do not type: an export's order of rows, or of tags.
        """
        sample = labels.rows[:: len(labels.rows) // PAGE_SIZE + 1]
        found = [(row, photo) for row, photo, _ in self._locate(sample) if photo]
        if labels.headings[1].startswith("keyword") or not any(starmap(_has_guess, found)):
            return False
        ids, paths = [photo.id for _, photo in found], [row.path for row, _ in found]
        # An archive may name its files by their digests.
        is_export = ids == sorted(ids) and paths != sorted(paths) and factorial(len({*ids})) > _CHANCE
        # Keywords that this file gave earlier have become tags by now.
        new = [own for own in found if labels.is_absolute and self._adds(*own)]
        echoes = [own for own in new if _repeated_tags(*own)]
        if 2 * len(echoes) >= sum(bool(row.keywords) for row, _ in found):
            orders = prod(factorial(len(tags)) for tags in {*starmap(_repeated_tags, echoes)})
            is_export |= labels.headings[0] == "path" or orders > _CHANCE
        if is_export:
            self.report.failed.append(Failure(self.path, _CUT_EXPORT))
        elif line := next((row.line for row, photo in echoes if _has_guess(row, photo)), None):
            self.report.remarks.append(
                f"{self.path} repeats pictag's own guesses, as on line {line}, and they are keywords now. "
                "To undo that, take the words out and pass the file again."
            )
        return is_export

    def _adds(self, row: LabelRow, photo: StoredPhoto) -> bool:
        return not {*photo.added_keywords}.issuperset(map(self._keyword, row.keywords))

    def _keyword(self, word: str) -> Keyword:
        return Keyword(word, "labels", source=self.source)

    def _stale(self, labels: Labels, scope: Scope) -> tuple[dict[str, set[str]], set[str]]:
        """By photo, the keywords that were taken out of the file, and the photos that are to keep them anyway."""
        by_path = {str(row.path): row.keywords for row in labels.rows}
        intact, held = 0, {}
        for photo in self._labelled():
            paths = [file.path for file in photo.current_files]
            if any(map(scope.is_own, paths)):
                words = {own.word for own in photo.added_keywords if own.source == self.source}
                if words.issubset(word for path in paths for word in by_path.get(path, ())):
                    intact += 1
                else:
                    held[photo.id] = paths, words
        # Any worker's row may name one of these photos, through a link or as a copy.
        rows: dict[str, list[LabelRow]] = defaultdict(list)
        failing = [problem.text for problem in labels.problems]
        for row, found, _ in self._locate(labels.rows if held else ()):
            if found:
                rows[found.id].append(row)
            else:
                failing.append(";".join((row.path.name, *row.keywords)))
        # A row that fails may be the one that gave the keyword, if it has the photo's name or the word.
        doubts = word_key(";".join(failing))
        is_in_doubt = cache(lambda text: word_key(text) in doubts)
        stale, deleted = {}, set()
        for id, (paths, words) in held.items():
            gone = words.difference(*(row.keywords for row in rows[id]))
            intact += gone != words
            if len(rows[id]) < len(paths):
                gone = {word for word in gone if not is_in_doubt(word)}
            if gone and not any(is_in_doubt(os.path.basename(path)) for path in paths):
                stale[id] = gone
                deleted |= set() if rows[id] else {id}
        if len(deleted) <= intact:
            return stale, set()
        self.report.remarks.append(
            f"{self.path} has lost most of its rows, so it counts as a new list, and {len(deleted):,} photos keep "
            "the keywords that it gave them. `pictag forget` or an edited export removes them."
        )
        return stale, deleted

    def _labelled(self) -> Iterator[StoredPhoto]:
        for found in self.store.photos.labelled_by(self.source) if self.source else ():
            if any(own.source == self.source for own in found.photo.added_keywords):
                yield found.photo

    def apply_export(self, labels: Labels, rows: Sequence[LabelRow]) -> list[LabelRow]:
        """Make the edits of an export's rows. Returns the edited rows without a photo."""
        edited: dict[str, list[tuple[LabelRow, StoredFile]]] = defaultdict(list)
        unknown, skipped = [], {}
        # An unedited export changes nothing: it does not even take back an earlier sheet of its name.
        for row, photo, file in self._locate(rows if any(map(_may_be_edited, labels.rows)) else ()):
            if not (photo and file):
                unknown += [row] * _may_be_edited(row)
                continue
            try:
                after, skipped[row.line] = self._with_row(photo, file, row)
            except ValueError as error:
                self.report.failed.append(Failure(self.path, f"line {row.line}: {error}"))
            else:
                if after != photo:
                    edited[photo.id].append((row, file))

        def edit(photo: StoredPhoto) -> StoredPhoto:
            for row, file in edited[photo.id]:
                photo, skipped[row.line] = self._with_row(photo, file, row)
            return photo

        self._change(edited, edit)
        self.report.remarks += [
            f"{self.path}, line {line}: {own}" for line in skipped for own in skipped[line]
        ]
        return unknown

    def _with_row(self, photo: StoredPhoto, file: StoredFile, row: LabelRow) -> tuple[StoredPhoto, list[str]]:
        """The photo with the row's edits, and what was skipped. A correction since the export outweighs an edit."""
        record = record_of(photo, file)
        stored, skipped = Lists.of(record), []
        if row.baseline:
            was, now = row.baseline, spreadsheet.read_lists(row.cells, row.baseline)
        else:
            was, now = spreadsheet.infer_baseline(row.cells, record)
        name = _digest(self.source, file.path)
        # Without a baseline, only the very same cells are known to come from the same export.
        export = _digest(row.baseline or sorted(row.cells.items()))
        applied = next((own[2:] for own in photo.sheet_rows if own[:2] == (name, export)), None)
        was, last = (spreadsheet.read_baseline(own)[1] for own in applied) if applied else (was, was)
        now = last if applied and not row.baseline else now
        states, exported = stored.states(), was.states()
        done, wanted = spreadsheet.edits(was, last), spreadsheet.edits(was, now)
        taken_back = {key: (word, exported.get(key, ())) for key, (word, _) in done.items()}
        for key, (word, state) in (taken_back | wanted).items():
            current, before = states.get(key, ()), exported.get(key, ())
            expected = done[key][1] if key in done else before
            if state != expected and _is_outcome(current, expected, before if key in done else ()):
                photo = _with_state(photo, file, word, state)
            elif not _is_outcome(current, state, before):
                skipped.append(f"{word!r} has been corrected since, and stays as the index has it.")
        if self.source and done != wanted:
            own = (name, export, *(spreadsheet.write_baseline("", lists) for lists in (was, now)))
            photo = replace(photo, sheet_rows=(*(old for old in photo.sheet_rows if old[0] != name), own))
        if not row.baseline:
            after = Lists.of(record_of(photo, file))
            said = after.states().keys() | now.states().keys()
            doubts = {*after.keywords, *after.rejections} - {*now.keywords, *now.rejections, *now.tags}
            doubts |= {word for word in {*was.tags} ^ {*stored.tags} if word_key(word) not in said}
            if doubts := doubts - {*was.keywords}:
                skipped.append(
                    f"without pictag_baseline an edit cannot be told from a later change, so nothing was done about "
                    f"{', '.join(map(repr, sorted(doubts)))}. Edit a new export."
                )
        return photo, skipped

    def _locate(
        self, rows: Iterable[LabelRow]
    ) -> Iterator[tuple[LabelRow, StoredPhoto | None, StoredFile | None]]:
        for page in batches(rows, PAGE_SIZE):
            located = locate_all(self.store, (str(row.path) for row in page))
            for row in page:
                photo, file = located.get(str(row.path), (None, None))
                yield row, photo, file

    def _within_vocabulary(self, old: StoredPhoto, new: StoredPhoto) -> StoredPhoto:
        """Without the new keywords that a closed vocabulary lacks. Each is reported once."""
        if self._closed is None:
            return new
        outside = self._closed.outside(
            {own.word for own in new.added_keywords} - {own.word for own in old.added_keywords}
        )
        for word in sorted(outside - self._refused.keys()):
            if len(self._refused) < _MAX_REFUSALS:
                self.report.failed.append(Failure(self.path, str(self._closed.refusal(word))))
            else:
                self.report.failed.append(
                    Failure(self.path, f"{word!r} is not a term of the closed vocabulary.")
                )
            self._refused[word] = None
        return replace(
            new, added_keywords=tuple(own for own in new.added_keywords if own.word not in outside)
        )

    def _change(self, ids: Iterable[str], edit: Callable[[StoredPhoto], StoredPhoto]) -> None:
        before: dict[str, StoredPhoto] = {}

        def edit_all(photos: list[StoredPhoto]) -> list[StoredPhoto]:
            before.update((photo.id, photo) for photo in photos)
            return [self._within_vocabulary(photo, edit(photo)) for photo in photos]

        for page in batches(ids, PAGE_SIZE):
            for photo in self.store.photos.change(self.store.photos.get(page).values(), edit_all).values():
                (keywords, rejections), (new_keywords, new_rejections) = map(_said, (before[photo.id], photo))
                self.report.photos += (keywords, rejections) != (new_keywords, new_rejections)
                self.report.keywords_added += len(new_keywords - keywords)
                self.report.keywords_removed += len(keywords - new_keywords)
                self.report.rejections_added += len(new_rejections - rejections)
                self.report.rejections_removed += len(rejections - new_rejections)
            before.clear()


def _has_guess(row: LabelRow, photo: StoredPhoto) -> bool:
    return bool({*row.keywords} & dict(photo.annotation.tags).keys() - {own.word for own in photo.keywords()})


def _repeated_tags(row: LabelRow, photo: StoredPhoto) -> tuple[str, ...]:
    """The photo's tags in the row, if it has most of them in their order. The rest may have been edited."""
    tags = tuple(word for word, _ in photo.annotation.tags)
    kept = tuple(word for word in row.keywords if word in tags)
    is_most = len(kept) >= max(2, len(tags) / 2) and kept == tuple(word for word in tags if word in kept)
    return kept if is_most or row.keywords == tags else ()


def _may_be_edited(row: LabelRow) -> bool:
    was = row.baseline
    return not was or bool(spreadsheet.edits(was, spreadsheet.read_lists(row.cells, was)))


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def _is_outcome(current: State, asked: State, before: State) -> bool:
    """Removing a file's keyword leaves a rejection, and lifting a rejection may uncover a keyword."""
    return current == asked or (asked == () and before != () and (current is None) != (before is None))


def _said(photo: StoredPhoto) -> tuple[set[str], set[str]]:
    return {own.word for own in photo.keywords()}, {own.word for own in photo.rejections}


def _with_state(photo: StoredPhoto, file: StoredFile, word: str, state: State) -> StoredPhoto:
    """A keyword that the photo's file holds cannot be deleted, so a rejection hides it."""
    key = word_key(word)
    rejections = [own for own in photo.rejections if word_key(own.word) != key]
    is_lifted = len(rejections) < len(photo.rejections)
    in_file = {own.word for own in file.keywords if word_key(own.word) == key}
    if state is None or (in_file and not state and not is_lifted):
        rejections.append(Keyword(word, "user"))
    keywords = [
        own
        for own in photo.added_keywords
        if word_key(own.word) != key
        or own.word in (state or ())
        # As with `reject` and `forget`, a rejection only hides a labels file's keyword.
        or (own.origin != "user" and (state is None or is_lifted))
    ]
    held = in_file.union(own.word for own in keywords)
    keywords += [Keyword(own, "user") for own in state or () if own not in held]
    return replace(photo, added_keywords=tuple(keywords), rejections=tuple(rejections))
