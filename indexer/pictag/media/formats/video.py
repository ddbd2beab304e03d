"""Videos, through PyAV: a container's tags, and its frames by their time."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream
from PIL import Image

from pictag.media.content import Content, NotAPhoto, UnreadablePhoto
from pictag.media.formats.boxes import MAX_BOXES, boxes
from pictag.media.formats.colour import from_coded_space
from pictag.media.formats.pixels import reserve
from pictag.media.formats.stored import Blocks, Frame, Stored, find_xmp
from pictag.media.key_frames import SHORT_SECONDS

# Frames are sampled this far apart, so that whatever shows for five seconds is in one.
_STEP_SECONDS = 4.0
# A short clip gets about four samples, and one of over five minutes no more than this many steps.
_LEAST_STEP_SECONDS, _STEPS = 1.5, 75
# Getting from a key frame to a later one means decoding all between. A video of up to three minutes is worth
# that at each step, a longer one only across a long gap, and none for more than 6,000 frames of 1080p.
_LONG_GAP_SECONDS = 30.0
_DECODED_PIXELS = 6_000 * 1920 * 1080
# 8K has half as many.
MAX_FRAME_PIXELS = 8192 * 8192
# A decoder keeps up to eight frames, of three bytes a pixel at ten bits.
_BYTES_A_PIXEL = 24
# A playlist under a video's name must not make FFmpeg open other files or addresses.
_OPTIONS = {"protocol_whitelist": "none", "export_xmp": "1", "max_pixels": str(MAX_FRAME_PIXELS)}
_DAMAGED = "the video is cut off or damaged"
# EXIF's orientation, by the signs of the first two rows of the display matrix.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


def open_video(content: Content) -> Stored:
    """Decodes the first frame, which alone tells how the video is turned, and that it plays."""
    with content.open() as file:
        if _is_cut_short(file, content.size):
            raise UnreadablePhoto("the video is cut off")
    with _playing(content) as player:
        tags = {
            key.lower(): value
            for own in (player.stream, player.container)
            for key, value in own.metadata.items()
        }
        with player.memory():
            if (first := player.jump(0)) is None:
                raise UnreadablePhoto(f"{_DAMAGED}: no frame of it can be decoded")
            orientation = _orientation(first)
            # Camcorders store narrow pixels.
            size = (max(1, round(first.width * (player.stream.sample_aspect_ratio or 1))), first.height)
        video = Video(content, size, player.duration())
    return Stored(
        size,
        orientation,
        Blocks(xmp=find_xmp(tags.pop("xmp", "").encode()), tags=tags),
        video.poster,
        video.coded,
        video=video,
    )


class Video:
    """Its pictures are in sRGB and not yet upright. Each call opens the file anew, so nothing needs closing."""

    def __init__(self, content: Content, size: tuple[int, int], duration: float) -> None:
        self._content = content
        self._size = size
        self.duration = duration

    def poster(self, side: int) -> Image.Image:
        """The key frame before the middle. Videos often begin in black."""
        with _playing(self._content) as player, player.memory():
            if (frame := player.jump(self.duration / 2) or player.jump(0)) is None:
                raise UnreadablePhoto(_DAMAGED)
            return self._picture(frame, side)

    def samples(self, side: int) -> Iterator[Frame]:
        """Frames from start to end, a step apart. Key frames are preferred, since they cost one decode each."""
        step = max(self.duration / _STEPS, min(max(self.duration / 4, _LEAST_STEP_SECONDS), _STEP_SECONDS))
        gap = 0 if self.duration <= SHORT_SECONDS else _LONG_GAP_SECONDS
        with _playing(self._content) as player, _playing(self._content) as scout, player.memory():
            last, target = -math.inf, min(step, self.duration) / 2
            for _ in range(4 * _STEPS):
                key, frame = scout.key_time(target), None
                # Without an index, as in MPEG-TS, a seek finds the key frame after the time.
                is_near = last < key <= target + step / 8
                if not is_near and target - last >= gap and player.pixels < _DECODED_PIXELS:
                    frame = player.advance(target)
                elif last < key < math.inf:
                    frame = player.jump(target)
                if frame is not None and player.time > last:
                    last = target = player.time
                    yield last, self._picture(frame, side)
                if (target := target + step) > self.duration + step / 4:
                    break
                target = min(target, self.duration - step / 8)
            if last < 0 and (frame := player.jump(0)) is not None:
                yield player.time, self._picture(frame, side)

    def at(self, times: Iterable[float], side: int) -> Iterator[Frame]:
        """The frame at each of these times, which ascend."""
        with _playing(self._content) as player, _playing(self._content) as scout, player.memory():
            for time in times:
                frame = None
                if player.time < scout.key_time(time) <= time:
                    frame = player.jump(time)
                elif scout.key_time(time) > time and player.time < time - _LONG_GAP_SECONDS:
                    player.jump(time - _LONG_GAP_SECONDS)
                if frame is None or player.time < time:
                    frame = player.advance(time) or player.jump(time)
                if frame is not None:
                    yield time, self._picture(frame, side)

    def coded(self) -> Iterator[bytes]:
        """All packets. Of a large file, the sizes that its index lists and the packets at nine places."""
        with _playing(self._content) as player:
            if self._content.is_held:
                yield from map(bytes, player.packets(0))
                return
            yield np.fromiter((own.size for own in player.stream.index_entries), "<i4").tobytes()
            for eighth in range(9):
                yield from map(bytes, islice(player.packets(self.duration * eighth / 8), 8))

    def _picture(self, frame: av.VideoFrame, side: int) -> Image.Image:
        scale = min(1, side / min(self._size))
        width, height = (max(1, round(edge * scale)) for edge in self._size)
        rgb = frame.reformat(width, height, "rgb24", interpolation="AREA", threads=1)
        return from_coded_space(Image.fromarray(rgb.to_ndarray()), frame.color_primaries, frame.color_trc)


class _Player:
    """A place in the main video stream. Times are in seconds from the start of the file."""

    def __init__(self, container: InputContainer) -> None:
        self.container = container
        self.stream = _main_stream(container)
        self.time = -math.inf
        """Of the last frame decoded."""
        self.pixels = 0
        """Of all frames decoded."""
        self._start = (container.start_time or 0) / av.time_base
        self._frames: Iterator[av.VideoFrame] | None = None
        decoder = self.stream.codec_context
        decoder.thread_count = 1
        decoder.options = {"max_pixels": _OPTIONS["max_pixels"]}
        # Frames that no other is made from need not be decoded on the way to a later one.
        decoder.skip_frame = "NONREF"

    @contextmanager
    def memory(self) -> Iterator[None]:
        decoder = self.stream.codec_context
        with reserve(min(decoder.width * decoder.height, MAX_FRAME_PIXELS) * _BYTES_A_PIXEL):
            yield

    def duration(self) -> float:
        """A browser's recording states none, and is read to its end."""
        if self.stream.duration and self.stream.time_base:
            return float(self.stream.duration * self.stream.time_base)
        if self.container.duration:
            return self.container.duration / av.time_base
        return max((self._seconds(own.pts, own.dts) for own in self.packets(0)), default=0)

    def packets(self, time: float) -> Iterator[av.Packet[VideoStream]]:
        """From a key frame at about this time, until the end or until damage that FFmpeg cannot get past."""
        with suppress(av.FFmpegError):
            assert self.stream.time_base
            # The first frame may be decoded before time zero.
            for seconds in (time + 0.001,) if time > 0 else (-1, 0):
                with suppress(av.FFmpegError):
                    self.container.seek(
                        int((self._start + seconds) / self.stream.time_base), stream=self.stream
                    )
                    break
            has_begun = False
            for packet in self.container.demux(self.stream):
                if packet.size and (has_begun := has_begun or packet.is_keyframe):
                    yield packet

    def key_time(self, time: float) -> float:
        """Where `jump` would land. Nothing is decoded."""
        return next((self._seconds(own.pts, own.dts) for own in self.packets(time)), math.inf)

    def jump(self, time: float) -> av.VideoFrame | None:
        """The key frame at about this time."""
        self._frames = self._decoded(self.packets(time))
        return next(self._frames, None)

    def advance(self, time: float) -> av.VideoFrame | None:
        """The next frame at or after this time."""
        self._frames = self._frames or self._decoded(self.packets(0))
        return next((frame for frame in self._frames if self.time >= time), None)

    def _decoded(self, packets: Iterator[av.Packet[VideoStream]]) -> Iterator[av.VideoFrame]:
        decoder, is_over = self.stream.codec_context, False
        while not is_over:
            # None makes the decoder give the frames that it holds back.
            is_over = (packet := next(packets, None)) is None
            with suppress(av.FFmpegError):
                for frame in decoder.decode(packet):
                    self.time = self._seconds(frame.pts, frame.dts)
                    self.pixels += frame.width * frame.height
                    yield frame

    def _seconds(self, *stamps: int | None) -> float:
        stamp = next((own for own in stamps if own is not None), None)
        if stamp is None or not self.stream.time_base:
            return max(self.time, 0)
        return max(0, round(float(stamp * self.stream.time_base) - self._start, 3))


@contextmanager
def _playing(content: Content) -> Iterator[_Player]:
    with content.open() as file:
        try:
            container = av.open(file, "r", options=_OPTIONS, metadata_errors="replace")
        except av.FFmpegError as error:
            raise UnreadablePhoto(f"{_DAMAGED}, or in no known format") from error
        with container:
            yield _Player(container)


def _main_stream(container: InputContainer) -> VideoStream:
    streams = [own for own in container.streams.video if not own.disposition & Disposition.attached_pic]
    if not streams:
        if container.streams.audio:
            raise NotAPhoto("it holds only sound")
        raise UnreadablePhoto(f"{_DAMAGED}: it has no picture")
    if not (playable := [own for own in streams if own.codec_context is not None]):
        raise UnreadablePhoto("the video is in a codec that pictag cannot play; export it as H.264 or HEVC")
    # Phones and drones add tracks for depth and for previews.
    return max(playable, key=lambda own: own.codec_context.width * own.codec_context.height)


def _orientation(frame: av.VideoFrame) -> int:
    if (data := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    matrix = np.frombuffer(bytes(data), np.int32)[[0, 1, 3, 4]].astype(float)
    signs = np.sign(matrix) * (np.abs(matrix) > np.abs(matrix).max() / 2)
    return _ORIENTATIONS.get(tuple(signs.astype(int).tolist()), 1)


def _is_cut_short(file: BinaryIO, size: int) -> bool:
    """Whether an MP4, MOV, AVI or Matroska file is shorter than it says. FFmpeg plays what is left in silence."""
    head = file.read(256)
    if head.startswith(b"RIFF"):
        return size < int.from_bytes(head[4:8], "little") < 0xFFFFFFFF
    if head.startswith(b"\x1a\x45\xdf\xa3") and (start := head.find(b"\x18\x53\x80\x67") + 4) > 4:
        # The segment's length, whose first set bit says how many bytes it has. All ones is unknown.
        width = 9 - int.from_bytes(head[start : start + 1]).bit_length()
        unknown = (1 << 7 * width) - 1
        return size - start - width < int.from_bytes(head[start : start + width]) & unknown < unknown
    return any(kind in (b"mdat", b"moov") and end > size for kind, _, end in islice(boxes(file), MAX_BOXES))
