"""Writing a collection's keywords and tags beside its photos."""

from dataclasses import dataclass, field

from dcmrm.errors import DcmrmError
from pictag.collection import Collection
from pictag.media.files import Failure, is_gone
from pictag.store.photos import PRESENT


@dataclass
class SidecarReport:
    """How many sidecars were written, how many had it all already, and which photos got none."""

    written: int = 0
    unchanged: int = 0
    failed: list[Failure] = field(default_factory=list)


def write_sidecars(collection: Collection) -> SidecarReport:
    """Merge each photo's keywords and tags into an XMP sidecar beside it. No photo is changed."""
    from pictag.media.export import SidecarWriter

    report, writer = SidecarReport(), SidecarWriter()
    entries = (
        (
            file.path,
            photo.keywords(file),
            [word for word, _ in photo.annotation.tags],
            [own.word for own in photo.rejections],
        )
        for photo in (found.photo for found in collection.store.photos.scan(PRESENT))
        for file in photo.present_files
    )
    pending = sorted(entries, key=lambda entry: entry[0])
    with collection.progress.task("Writing sidecars", len(pending), "photos") as advance:
        for path, keywords, tags, rejected in pending:
            try:
                if is_gone(path):
                    raise DcmrmError("the photo is gone; run `pictag index` first")
                is_changed = writer.write(path, keywords, tags, rejected).changed
            except DcmrmError as error:
                report.failed.append(Failure(path, str(error)))
            else:
                report.written += is_changed
                report.unchanged += not is_changed
            advance(1)
    return report
