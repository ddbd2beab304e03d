"""How fast a 1080p video is indexed, in how much memory, and whether five seconds of two minutes are found.

python benchmarks/video.py DATA/coco [--encoder NAME]
"""

import argparse
import csv
import tempfile
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from harness import collection, hardware
from harness import pictag as run
from PIL import Image

import pictag

WORDS = ("zebra", "elephant", "pizza", "train", "airplane", "cat", "bus", "dog")


def film(
    path: Path, scenes: Sequence[tuple[Path, float]], size: tuple[int, int], rate: int, **x264: str
) -> None:
    """A slow pan over each photo, for its seconds."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "veryfast", "sc_threshold": "0"} | x264)
        stream.width, stream.height = size
        number = 0
        for photo, seconds in scenes:
            count = round(seconds * rate)
            pixels = np.asarray(Image.open(photo).convert("RGB").resize((size[0] + count, size[1])))
            for shift in range(count):
                frame = av.VideoFrame.from_ndarray(
                    np.ascontiguousarray(pixels[:, shift : shift + size[0]]), "rgb24"
                )
                frame.pts, frame.time_base, number = number, Fraction(1, rate), number + 1
                container.mux(stream.encode(frame))
        container.mux(stream.encode())


def repeat(original: Path, path: Path, times: int) -> None:
    """The same packets again and again, which spares encoding ten minutes."""
    with av.open(str(path), "w") as new:
        for turn in range(times):
            with av.open(str(original)) as old:
                source = old.streams.video[0]
                stream = new.streams.video[0] if turn else new.add_stream_from_template(source)
                for packet in filter(lambda own: own.size, old.demux(source)):
                    packet.pts += turn * source.duration
                    packet.dts += turn * source.duration
                    packet.stream = stream
                    new.mux(packet)


def speed(photos: Sequence[Path], folder: Path, encoder: str) -> None:
    """As a phone records: 30 frames and one key frame a second, at about 15 Mbit/s. Every sample differs."""
    film(folder / "piece.mp4", [(photo, 2) for photo in photos[:15]], (1920, 1080), 30, g="30", b="15M")
    own = collection()
    run(own, "index", photos[0], "--encoder", encoder)
    for minutes in (2, 10, 30):
        repeat(folder / "piece.mp4", path := folder / f"{minutes}.mp4", 2 * minutes)
        done = run(own, "index", path)
        print(
            f"{minutes} minutes, {path.stat().st_size / 1e6:,.0f} MB: the whole command takes {done.seconds:.1f} s "
            f"({60 * minutes / done.seconds:.0f}×) and {done.cpu:.1f} CPU s ({60 * minutes / done.cpu:.0f}×), "
            f"in {done.megabytes:.0f} MB"
        )
        path.unlink()
    pictag.drop(own)


def moments(labels: dict[Path, list[str]], folder: Path, encoder: str) -> None:
    """A clip for each word, among photos of other things, with a key frame only every ten seconds."""
    chance, starts = np.random.default_rng(0), {}
    others = [photo for photo, words in labels.items() if not {*words} & {*WORDS}]
    for word in WORDS:
        shown = min((photo for photo in labels if word in labels[photo]), key=lambda own: len(labels[own]))
        scenes = [(others[row], 23 / 2) for row in chance.choice(len(others), 10, replace=False)]
        scenes.insert(place := int(chance.integers(11)), (shown, 5))
        starts[word] = place * 23 / 2
        film(folder / f"{len(starts)}.mp4", scenes, (480, 320), 4, g="40")
    own = collection()
    pictag.index(own, folder, encoder=encoder)
    for number, (word, start) in enumerate(starts.items(), 1):
        hits = {Path(hit.path).stem: hit.time for hit in pictag.search(own, word).hits}
        time = hits.pop(str(number), None)
        verdict = "missed" if time is None else "found" if start <= time <= start + 5 else "wrong time"
        print(f"{word} from {start} s: {verdict}, at {time}; other clips: {len(hits)}")
    pictag.drop(own)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--encoder", default="siglip2")
    parser.add_argument("--only", choices=("speed", "moments"))
    arguments = parser.parse_args()
    with (arguments.coco / "report.csv").open() as file:
        rows = {arguments.coco / row["file"]: row["tags"].split(";") for row in csv.DictReader(file)}
    print(hardware())
    for name, job, given in (("speed", speed, list(rows)), ("moments", moments, rows)):
        if arguments.only in (None, name):
            with tempfile.TemporaryDirectory() as scratch:
                job(given, Path(scratch), arguments.encoder)
