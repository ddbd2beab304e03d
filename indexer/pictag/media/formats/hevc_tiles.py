"""A tiled HEIC by FFmpeg, which reduces each tile before it converts the colours. That takes half of libheif's time."""

import math

import av
from av.video.reformatter import VideoReformatter
from PIL import Image

from pictag.media.content import Content
from pictag.media.formats.boxes import Grid
from pictag.media.formats.pixels import reserve


def reduce_tiles(content: Content, grid: Grid, side: int) -> Image.Image | None:
    """Before any turn or colour profile, with a shorter edge of at least `side`. None if a tile cannot be decoded."""
    factor = 1
    while min(grid.size) >= 2 * factor * side and not any(edge % (2 * factor) for edge in grid.tile_size):
        factor *= 2
    # FFmpeg holds a few tiles at their full size.
    with reserve(4 * math.prod(grid.size) // factor**2 + 12 * math.prod(grid.tile_size)):
        try:
            return _reduced(content, grid, factor)
        except (av.FFmpegError, ValueError):
            return None


def _reduced(content: Content, grid: Grid, factor: int) -> Image.Image:
    picture = Image.new("RGB", (grid.size[0] // factor, grid.size[1] // factor))
    width, height = (edge // factor for edge in grid.tile_size)
    decoder, converter = av.CodecContext.create("hevc", "r"), VideoReformatter()
    decoder.extradata, decoder.thread_count = grid.configuration, 1
    decoder.options = {
        # The filters that smooth the edges of blocks do not show in a reduced picture.
        "skip_loop_filter": "all",
        "err_detect": "explode",
        # A tile's own header may claim any size. Coded sizes are rounded up to whole blocks.
        "max_pixels": str(math.prod(edge + 128 for edge in grid.tile_size)),
    }
    for tile in grid.tiles:
        packet = av.Packet(b"".join(content.parts(tile.spans)))
        (frame,) = decoder.decode(packet) + decoder.decode(None)
        decoder.flush_buffers()
        small = converter.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
        picture.paste(Image.fromarray(small.to_ndarray()), (tile.left // factor, tile.top // factor))
    return picture
