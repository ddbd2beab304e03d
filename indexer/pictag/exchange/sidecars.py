"""Writing a collection's keywords and tags beside its photos."""

from dataclasses import dataclass, field

from dcmrm.errors import DcmrmError, FileError
from pictag.collection import Collection
from pictag.media.files import Failure, is_gone
from pictag.store.photos import PRESENT


@dataclass
class SidecarReport:
    """How many sidecars were written, how many had it all already, and which photos got none."""

    written: int = 0
    unchanged: int = 0
    failed: list[Failure] = field(default_factory=list)
    skipped: list[Failure] = field(default_factory=list)
    """The photos whose sidecar would put another program's work at risk, or is only in the cloud."""


def write_sidecars(collection: Collection, *, raw_sidecars: bool = False) -> SidecarReport:
    """Merge each photo's keywords and tags into an XMP sidecar beside it. No photo is changed.

    A camera's RAW file gets its first sidecar only with `raw_sidecars`, since Lightroom reads a sidecar in
    place of what its catalog has.
    """
    from pictag.media.sidecar_writer import SidecarWriter

    report, writer = SidecarReport(), SidecarWriter(raw_sidecars=raw_sidecars)
    entries = (
        (file.path, photo.keywords(file), [word for word, _ in photo.annotation.tags])
        for photo in (found.photo for found in collection.store.photos.scan(PRESENT))
        for file in photo.present_files
    )
    pending = sorted(entries, key=lambda entry: entry[0])
    with collection.progress.task("Writing sidecars", len(pending), "photos") as advance:
        for path, keywords, tags in pending:
            try:
                if is_gone(path):
                    raise FileError("the photo is gone; run `pictag index` first")
                result = writer.write(path, keywords, tags)
            except DcmrmError as error:
                report.failed.append(Failure(path, str(error)))
            else:
                if result.skipped:
                    report.skipped.append(Failure(path, result.skipped))
                report.written += result.changed
                report.unchanged += not (result.changed or result.skipped)
            advance(1)
    return report
