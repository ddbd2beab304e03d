import os
import time

from pictag.sync import reading


def test_the_newest_photos_are_read_first(library, monkeypatch):
    days_old = {
        "d/IMG_1999.jpg": 0,
        "d/IMG_2000.jpg": 0,
        "c/last week.jpg": 7,
        "e/IMG_20210317_102030.jpg": 0,
        "Photos from 2019/copied today.jpg": 0,
        "a/2020/scanned long ago.jpg": 15_000,
    }
    for seed, (name, days) in enumerate(days_old.items()):
        os.utime(library.add(name, seed=seed), (0, time.time() - 86_400 * days))
    opened, read = [], reading.read_photo
    monkeypatch.setattr(reading, "read_photo", lambda file: opened.append(file.path) or read(file))
    library.index(workers=1)
    assert opened == [str(library / name) for name in days_old]
