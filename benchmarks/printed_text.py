"""What reading only the chosen photos finds and costs, against reading all of them.

python benchmarks/printed_text.py PHOTOS [--encoder NAME]
"""

import argparse
import re
import time
from dataclasses import replace
from pathlib import Path

from harness import collection, hardware
from threadpoolctl import threadpool_limits

import pictag
from pictag.extractors.printed_text import PrintedText
from pictag.media.files import PhotoFile
from pictag.media.read import read_photo
from pictag.photo import EMBEDDING


def main(folder: Path, encoder: str) -> None:
    own = collection()
    pictag.index(own, folder, encoder=encoder)
    photos = [found.photo for found in own.store.photos.scan()]
    reader = PrintedText(own.encoder, own.home, own.progress)
    reader.load()
    words, seconds = [], []
    with threadpool_limits(1):
        for photo in photos:
            start = time.process_time()
            found = reader.extract(read_photo(PhotoFile(photo.files[0].path, "")), photo)
            seconds.append(time.process_time() - start)
            words.append(len({*re.findall(r"[^\W_]{3,}", " ".join(found.fields.get("printed", ())).lower())}))
    print(
        f"all {len(photos)} photos: {sum(words)} words of three or more letters, {sum(seconds):.1f} CPU seconds"
    )
    bare = [
        replace(own, extractions={EMBEDDING: replace(own.extractions[EMBEDDING], parts=())}) for own in photos
    ]
    for name, stored in (("with regions", photos), ("without regions", bare)):
        chosen = [row for row, is_chosen in enumerate(reader.chooses(stored)) if is_chosen]
        shares = (sum(values[row] for row in chosen) / sum(values) for values in (words, seconds))
        print("{}: {} chosen, {:.1%} of the words in {:.1%} of the time".format(name, len(chosen), *shares))
    pictag.drop(own)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--encoder", default="siglip2")
    arguments = parser.parse_args()
    print(hardware())
    main(arguments.photos, arguments.encoder)
