"""What is found in everyday photos, to be looked at: docs/figures.md reports what a model counted on the sheets.

    python benchmarks/face_search.py FOLDER... --sheets OUTPUT [--encoder NAME]

It prints how many photos the encoder lets through and how many with faces it holds back. OUTPUT gets `faces.png`,
with every face, and `photos-N.png`, with the photos and a box around each face.
"""

import argparse
import os
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from dcmrm.engine.documents import batches
from pictag.collection import Collection
from pictag.encoders.catalog import DEFAULT_ENCODER
from pictag.extractors.extractor import Extractors
from pictag.extractors.faces import Faces
from pictag.media.files import PhotoFile
from pictag.media.read import read_photo
from pictag.people.listing import FaceRecord
from pictag.people.pictures import contact_sheet
from pictag.photo import StoredPhoto

CELL, COLUMNS, ROWS = 250, 8, 6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--sheets", type=Path, required=True)
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    options = parser.parse_args()
    collection = Collection(home=os.environ.get("PICTAG_HOME"))
    encoder = collection.open_encoder(options.encoder)
    extractor, found, leads = Faces(encoder, collection.home, collection.progress), {}, {}
    extractor.load()
    for path in sorted(path for own in options.folders for path in own.glob("*.jpg")):
        opened = read_photo(PhotoFile(str(path), ""))
        photo = StoredPhoto(
            opened.digest, "", opened.width, opened.height, Extractors(encoder).of_photo(opened, {})
        )
        found[path], leads[path] = extractor.of_still(opened), extractor.lead(photo)
    print(f"{len(found)} photos, {sum(map(bool, found.values()))} with {sum(map(len, found.values()))} faces")
    searched = [path for path in found if leads[path] >= encoder.profile.people_lead]
    held = [path.name for path in found if found[path] and path not in searched]
    print(f"{len(searched)} are searched. Held back, with faces: {held}")

    options.sheets.mkdir(parents=True, exist_ok=True)
    faces = [
        (FaceRecord("", str(path), 0, part.box, None, "unnamed", None, None, None), f"lead {leads[path]:.1f}")
        for path in sorted(found, key=leads.get)
        for part in found[path]
    ]
    contact_sheet(faces).save(options.sheets / "faces.png")
    for number, page in enumerate(batches(searched, COLUMNS * ROWS)):
        sheet = Image.new("RGB", (COLUMNS * CELL, ROWS * CELL))
        for at, path in enumerate(page):
            picture = ImageOps.contain(Image.open(path).convert("RGB"), (CELL, CELL))
            for left, top, width, height in (part.box for part in found[path]):
                x, y = picture.size
                ImageDraw.Draw(picture).rectangle(
                    (left * x, top * y, (left + width) * x, (top + height) * y), None, "lime", 2
                )
            sheet.paste(picture, (at % COLUMNS * CELL, at // COLUMNS * CELL))
        sheet.save(options.sheets / f"photos-{number}.png")


if __name__ == "__main__":
    main()
