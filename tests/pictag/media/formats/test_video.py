import hashlib
import shutil
from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pictag.media import content
from pictag.media.files import PhotoFile
from pictag.media.key_frames import LONG_VIDEO_FRAMES, MAX_FRAMES, key_frames
from pictag.media.read import NotAPhoto, UnreadablePhoto, file_digest, open_picture, read_photo
from tests.support.pictures import BLUE, GREEN, RED, YELLOW, drawing, quadrants
from tests.support.videos import real_video, retitled_video, save_video


def read(path):
    return read_photo(PhotoFile(str(path), ""))


def colour_at(picture, x=0.5, y=0.5):
    found = np.array(picture.getpixel((int(x * picture.width), int(y * picture.height))))
    return next((own for own in (RED, GREEN, BLUE, YELLOW) if np.abs(found - own).max() < 25), None)


def plain(colour):
    return Image.new("RGB", (64, 48), colour)


def drawings(seconds):
    return [(drawing(seed, (64, 48)), 1) for seed in range(seconds)]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {}),
        ("b.MOV", "libx265", {"pixels": "yuv420p10le"}),
        ("c.mkv", "libx264", {}),
        ("d.webm", "libvpx-vp9", {"live": "1"}),
        ("e.avi", "mjpeg", {"pixels": "yuvj420p"}),
        ("f.avi", "libx264", {}),
        ("g.mts", "libx264", {}),
        ("h.ts", "libx265", {}),
        ("i.mpg", "mpeg2video", {"rate": 25}),
        ("j.wmv", "wmv2", {}),
        ("k.mp4", "libx264", {"movflags": "frag_keyframe+empty_moov"}),
    ],
)
def test_each_scene_has_a_frame_with_its_time(tmp_path, name, codec, options):
    scenes = [(plain(RED), 6), (plain(GREEN), 6), (plain(BLUE), 6)]
    opened = read(save_video(tmp_path / name, scenes, codec=codec, **options))
    assert (opened.width, opened.height, opened.duration) == (64, 48, pytest.approx(18, abs=0.8))
    frames = opened.key_frames(224)
    assert [(time // 6, colour_at(picture)) for time, picture in frames] == [(0, RED), (1, GREEN), (2, BLUE)]
    assert colour_at(opened.picture(224)) in (RED, GREEN)
    assert [colour_at(picture) for _, picture in opened.frames([0, 5, 6.6, 17], 32)] == [
        RED,
        RED,
        GREEN,
        BLUE,
    ]
    assert colour_at(open_picture(tmp_path / name, 32, time=13.5)) == BLUE


@pytest.mark.parametrize("key_seconds", [1, 2.2, 3, 10, 1000])
def test_no_five_seconds_of_two_minutes_go_without_a_frame(tmp_path, key_seconds):
    opened = read(save_video(tmp_path / "a.mp4", drawings(120), key_seconds=key_seconds))
    times = [time for time, _ in opened.key_frames(224)]
    assert max(later - earlier for earlier, later in pairwise([0, *times, 120])) < 5


def test_a_long_video_has_a_bounded_number_of_frames_from_start_to_end(tmp_path):
    scenes = [(drawing(seed, (32, 32)), 10) for seed in range(180)]
    times = [time for time, _ in read(save_video(tmp_path / "a.mp4", scenes, rate=1)).key_frames(224)]
    assert len(times) == LONG_VIDEO_FRAMES
    assert (times[0] < 30, times[-1] > 1500) == (True, True)


@given(st.integers(0, 147), st.integers(0, 5))
def test_a_brief_scene_outlasts_any_number_of_frames_that_are_alike(position, seed):
    chance = np.random.default_rng(seed)
    samples = [(time, plain((100 + int(chance.integers(40)), 100, 100))) for time in range(150)]
    samples[position] = (position, plain(BLUE))
    kept = [time for time, _ in key_frames(samples, 150)]
    assert position in kept
    assert kept == sorted(kept)[:MAX_FRAMES]


def test_a_clip_of_one_frame(tmp_path):
    opened = read(save_video(tmp_path / "a.mp4", [(plain(RED), 0.2)]))
    assert [(time, colour_at(picture)) for time, picture in opened.key_frames(224)] == [(0, RED)]


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("turn", [0, 90, 180, -90])
def test_frames_are_upright(tmp_path, turn, mirror):
    opened = read(save_video(tmp_path / "a.mov", [(quadrants(), 1)], turn=turn, mirror=mirror))
    right = quadrants().rotate(turn, expand=True)
    right = right.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirror else right
    assert (opened.width, opened.height) == right.size
    for picture in (opened.picture(224), opened.key_frames(224)[0][1], next(opened.frames([0], 224))[1]):
        assert [colour_at(picture, x, 0.2) for x in (0.2, 0.8)] == [
            colour_at(right, x, 0.2) for x in (0.2, 0.8)
        ]


def test_narrow_pixels_are_widened(tmp_path):
    opened = read(save_video(tmp_path / "a.mp4", [(quadrants(), 1)], aspect=Fraction(4, 3)))
    assert (opened.width, opened.height) == opened.picture(224).size == (128, 64)


UTC = {"creation_time": "2021-07-01T02:30:00Z"}


@pytest.mark.parametrize(
    ("name", "tags", "taken", "location", "camera"),
    [
        (
            "IMG_0001.MOV",
            UTC
            | {
                "com.apple.quicktime.creationdate": "2021-06-30T19:30:00-0700",
                "com.apple.quicktime.location.ISO6709": "+37.7749-122.4194+012.345/",
                "com.apple.quicktime.make": "Apple",
                "com.apple.quicktime.model": "iPhone 12",
            },
            "2021-06-30T19:30:00-07:00",
            (37.7749, -122.4194),
            "Apple iPhone 12",
        ),
        (
            "a.mp4",
            UTC | {"location": "-33.8568+151.2153/"},
            "2021-07-01T02:30:00+00:00",
            (-33.8568, 151.2153),
            None,
        ),
        (
            "b.mp4",
            UTC | {"com.apple.quicktime.location.ISO6709": "+4030-07415/"},
            "2021-06-30T21:30:00-05:00",
            (40.5, -74.25),
            None,
        ),
        ("c.mp4", UTC | {"com.samsung.android.utc_offset": "+0900"}, "2021-07-01T11:30:00+09:00", None, None),
        ("VID_20210630_222712.mp4", UTC, "2021-06-30T22:27:12", None, None),
        ("VID_20220101_101010.mp4", UTC, "2021-07-01T02:30:00+00:00", None, None),
        ("VID-20190316-WA0001.mp4", {"location": "+00.0000+000.0000/"}, "2019-03-16T00:00:00", None, None),
        ("d.mkv", UTC | {"location": "+9.25-83.75/"}, "2021-06-30T20:30:00-06:00", (9.25, -83.75), None),
        ("e.mp4", {"location": "Paris"}, None, None, None),
    ],
)
def test_the_containers_date_place_and_camera(tmp_path, name, tags, taken, location, camera):
    flags = {} if name.endswith("mkv") else {"movflags": "use_metadata_tags"}
    metadata = read(save_video(tmp_path / name, drawings(1), tags=tags, **flags)).metadata
    assert (metadata.taken, metadata.location, metadata.camera) == (taken, location, camera)


def test_its_title_and_keywords(tmp_path):
    tags = {"title": "First steps", "keywords": "Anna, garden"}
    metadata = read(save_video(tmp_path / "a.mp4", drawings(1), tags=tags)).metadata
    assert (metadata.title, [own.word for own in metadata.keywords]) == ("First steps", ["Anna", "garden"])


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {}), ("b.mp4", {"movflags": "faststart"}), ("c.mkv", {}), ("d.avi", {})]
)
def test_a_file_that_is_cut_off_gets_a_reason(tmp_path, name, options):
    path = save_video(tmp_path / name, drawings(20), **options)
    whole = path.read_bytes()
    for share in (0.02, 0.5, 0.9):
        path.write_bytes(whole[: int(len(whole) * share)])
        with pytest.raises(UnreadablePhoto, match="the video is cut off"):
            read(path)


def test_what_does_not_play_gets_a_reason(tmp_path):
    whole = save_video(tmp_path / "good.mp4", drawings(2)).read_bytes()
    start, end = whole.index(b"mdat") + 4, whole.index(b"moov") - 4
    for data, reason in (
        (b"", "empty"),
        (b"<html>Not found</html>", "in no known format"),
        (whole[:start] + bytes(end - start) + whole[end:], "no frame of it can be decoded"),
        (whole.replace(b"avc1", b"zzzz"), "a codec that pictag cannot play"),
        (b"ffconcat version 1.0\nfile good.mp4\n", "in no known format"),
    ):
        (tmp_path / "a.mp4").write_bytes(data)
        with pytest.raises(UnreadablePhoto, match=reason) as raised:
            read(tmp_path / "a.mp4")
        assert not isinstance(raised.value, NotAPhoto)


@given(st.data())
def test_damage_anywhere_gives_frames_or_a_reason(tmp_path_factory, data):
    whole = bytearray(real_video("carphone_distorted").read_bytes())
    for position in data.draw(st.lists(st.integers(0, len(whole) - 1), min_size=1, max_size=20)):
        whole[position] ^= 0xFF
    path = tmp_path_factory.mktemp("damage") / "a.mp4"
    path.write_bytes(whole)
    try:
        frames = read(path).key_frames(64)
    except UnreadablePhoto:
        return
    assert 1 <= len(frames) <= MAX_FRAMES


def test_sound_and_source_code_are_passed_over(tmp_path):
    with av.open(str(tmp_path / "voice.mp4"), "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        frame.sample_rate = 8000
        container.mux([*stream.encode(frame), *stream.encode()])
    (tmp_path / "main.ts").write_text("Go();\n" * 100)
    for name in ("voice.mp4", "main.ts"):
        with pytest.raises(NotAPhoto):
            read(tmp_path / name)


def test_a_real_clip_under_any_name(tmp_path):
    opened = read(shutil.copy(real_video("bikes"), tmp_path / "clip"))
    assert (opened.width, opened.height, opened.duration) == (640, 272, 10)
    assert len(opened.key_frames(224)) >= 4


@pytest.mark.parametrize("is_large", [False, True])
def test_new_tags_change_the_id_and_not_the_picture(tmp_path, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(content, "_HELD_BYTES", 100)
        monkeypatch.setattr(content, "_PART_BYTES", 50)
        monkeypatch.setattr(content, "MAX_FILE_BYTES", 200)
    scenes = drawings(40)
    paths = [
        save_video(tmp_path / "a.mp4", scenes),
        retitled_video(tmp_path / "a.mp4", tmp_path / "b.mp4"),
        save_video(tmp_path / "c.mp4", [*scenes[:23], (plain(RED), 1), *scenes[24:]]),
    ]
    first, retitled, other = opened = list(map(read, paths))
    assert first.pixel_digest() == retitled.pixel_digest() != other.pixel_digest()
    assert len({own.digest for own in opened}) == 3
    assert file_digest(str(paths[0])) == first.digest
    assert (first.digest == hashlib.sha256(paths[0].read_bytes()).hexdigest()) is not is_large
