"""Writing a collection's keywords and tags beside its photos."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from dcmrm.engine.finder import WordFinder
from dcmrm.errors import DcmrmError, FileError
from dcmrm.words import Keyword, word_key
from pictag.collection import Collection
from pictag.media.files import Failure, is_gone
from pictag.media.sources.face_regions import Shape
from pictag.media.xmp_regions import NamedFaces
from pictag.photo import StoredFile, StoredPhoto
from pictag.store.photos import PRESENT
from pictag.store.store import Store
from pictag.vocabulary.terms import levels_above


@dataclass
class SidecarReport:
    """How many sidecars were written, how many had it all already, and which photos got none."""

    written: int = 0
    unchanged: int = 0
    failed: list[Failure] = field(default_factory=list)
    skipped: list[Failure] = field(default_factory=list)
    """The photos whose sidecar would put another program's work at risk, or is only in the cloud."""


class _Terms:
    """Puts words in their places in the owner's vocabulary. The default lexicon's levels are not the owner's."""

    def __init__(self, store: Store) -> None:
        self._words = [word for word in store.lexicon.words() if not word.removed]
        self._lexicon = {word.word: word for word in self._words if word.is_term or word.origin == "user"}
        self._finder = WordFinder(store.analyzer, self._words if self._lexicon else [])

    def tags(self, photo: StoredPhoto) -> list[tuple[str, ...]]:
        return [(*self._above(word), word) for word, _ in photo.annotation.tags]

    def keywords(self, keywords: Sequence[Keyword]) -> list[Keyword]:
        """Those of a file or a sidecar stay as they are there."""
        return [
            self._placed(own) if own.origin in ("user", "labels") and not own.ancestors else own
            for own in keywords
        ]

    def _placed(self, keyword: Keyword) -> Keyword:
        rows = self._finder.match([keyword.word])[0] if self._lexicon else ()
        if len(rows) != 1 or (term := self._words[rows[0]].word) not in self._lexicon:
            return keyword
        return replace(keyword, word=term, ancestors=self._above(term))

    def _above(self, word: str) -> tuple[str, ...]:
        return levels_above(self._lexicon[word], self._lexicon) if word in self._lexicon else ()


def _faces(store: Store, photo: StoredPhoto, file: StoredFile) -> NamedFaces:
    """The faces that somebody has confirmed, never a guess. A RAW file has those of its JPEG."""
    shape = Shape(photo.width, photo.height, photo.orientation)
    if photo.kind != "photo":
        return NamedFaces(shape, ())
    if photo.shot and not photo.is_listed and (found := store.photos.get(photo.shot.ids[:1])):
        still = found[photo.shot.ids[0]].photo
        photo = (
            still if Shape(photo.width, photo.height).orientation_of((still.width, still.height)) else photo
        )
    said = set(map(word_key, photo.said_people))
    boxes = {own.name: own.box for own in photo.current_faces if own.state == "confirmed" and own.name}
    boxes = {name: box for name, box in boxes.items() if word_key(name) in said}
    held = [own for own in file.regions if word_key(own.name) in said]
    in_file = {own.name: own.box for own in held if own.box and own.origin == "file"}
    # An index that has not looked for faces leaves those of an earlier export alone.
    boxes = {own.name: own.box for own in held if own.box and own.origin == "export"} | boxes
    # Programs read a sidecar's regions in place of the file's, so those come along if there is any other.
    return NamedFaces(shape, sorted((in_file | boxes).items()) if boxes.keys() - in_file.keys() else ())


def write_sidecars(
    collection: Collection, *, raw_sidecars: bool = False, confirmed: bool = False
) -> SidecarReport:
    """Merge each photo's keywords, tags and confirmed faces into an XMP sidecar beside it. No photo is changed.

    A camera's RAW file gets its first sidecar only with `raw_sidecars`, since Lightroom reads a sidecar in
    place of what its catalog has. With `confirmed` no tag is written, and those of an earlier export are taken out.
    """
    from pictag.media.sidecar_writer import SidecarWriter

    report, writer = SidecarReport(), SidecarWriter(raw_sidecars=raw_sidecars)
    terms = _Terms(collection.store)
    entries = (
        (
            file.path,
            terms.keywords(photo.keywords(file)),
            [] if confirmed else terms.tags(photo),
            _faces(collection.store, photo, file),
        )
        for photo in (found.photo for found in collection.store.photos.scan(PRESENT))
        for file in photo.present_files
    )
    pending = sorted(entries, key=lambda entry: entry[0])
    with collection.progress.task("Writing sidecars", len(pending), "photos") as advance:
        for path, keywords, tags, faces in pending:
            try:
                if is_gone(path):
                    raise FileError("the photo is gone; run `pictag index` first")
                result = writer.write(path, keywords, tags, faces)
            except DcmrmError as error:
                report.failed.append(Failure(path, str(error)))
            else:
                if result.skipped:
                    report.skipped.append(Failure(path, result.skipped))
                report.written += result.changed
                report.unchanged += not (result.changed or result.skipped)
            advance(1)
    return report
