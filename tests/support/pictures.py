"""Drawing test photos, and saving them with the metadata that cameras and editors write."""

import io
import json
import random
import struct
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageDraw, PngImagePlugin

RED, GREEN, BLUE, YELLOW = (220, 30, 30), (30, 200, 30), (30, 30, 220), (230, 230, 30)
DNG_SIZE = 384, 256
NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}


def drawing(seed=0, size=(160, 120), colour=None):
    """Shapes on a plain ground; each seed gives another picture. With `colour`, all is near that colour."""
    chance = random.Random(seed)

    def paint():
        if colour is None:
            return tuple(chance.randrange(256) for _ in range(3))
        return tuple(min(255, max(0, level + chance.randint(-25, 25))) for level in colour)

    image = Image.new("RGB", size, paint())
    for _ in range(8):
        x, y, radius = chance.randrange(size[0]), chance.randrange(size[1]), chance.randint(2, max(size) // 4)
        ImageDraw.Draw(image).ellipse((x - radius, y - radius, x + radius, y + radius), paint())
    return image


def quadrants(size=(96, 64)):
    """Red and green above blue and yellow, so that every turn and flip shows."""
    image = Image.new("RGB", (2, 2))
    image.putdata([RED, GREEN, BLUE, YELLOW])
    return image.resize(size, Image.Resampling.NEAREST)


def real_photo(name):
    """One of scikit-image's photos: `astronaut`, `chelsea` (a cat), `coffee`, `rocket`, `camera`, `brick`…"""
    from skimage import data

    return Image.fromarray(getattr(data, name)()).convert("RGB")


def xmp_packet(keywords=(), *, title=None, caption=None, rating=None, body=""):
    """XMP as Lightroom writes it. A keyword may be a hierarchy, `Places|France|Paris`."""
    if keywords:
        body += xmp_list("dc:subject", dict.fromkeys(keyword.split("|")[-1] for keyword in keywords))
    if any("|" in keyword for keyword in keywords):
        body += xmp_list("lr:hierarchicalSubject", keywords)
    for name, text in (("dc:title", title), ("dc:description", caption)):
        if text is not None:
            body += (
                f'<{name}><rdf:Alt><rdf:li xml:lang="x-default">{escape(text)}</rdf:li></rdf:Alt></{name}>'
            )
    if rating is not None:
        body += f"<xmp:Rating>{rating}</xmp:Rating>"
    spaces = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {spaces}>{body}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


def xmp_list(name, items):
    return (
        f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{escape(item)}</rdf:li>' for item in items)}</rdf:Bag></{name}>"
    )


def exif_block(*, taken=None, location=None, camera=None, orientation=None):
    """`taken` is spelled `2019:03:21 11:04:22`, `location` is (latitude, longitude), `camera` the model."""
    exif = Image.Exif()
    if camera:
        exif[ExifTags.Base.Model] = camera
    if orientation:
        exif[ExifTags.Base.Orientation] = orientation
    if taken:
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: taken}
    if location:
        north, east = location
        exif[ExifTags.IFD.GPSInfo] = {
            1: "NS"[north < 0],
            2: (float(abs(north)), 0.0, 0.0),
            3: "EW"[east < 0],
            4: (float(abs(east)), 0.0, 0.0),
        }
    return exif


def save_photo(path, image=None, *, seed=0, keywords=(), title=None, caption=None, rating=None, **exif):
    """Saves `image`, or else `drawing(seed)`, in the format of the path's extension, and returns the path.

    Other arguments go to `exif_block`. The same picture with other metadata decodes to the same pixels.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = Image.registered_extensions().get(path.suffix.lower(), "JPEG")
    options = {"exif": exif_block(**exif).tobytes()} if exif else {}
    if keywords or title or caption or rating:
        packet = xmp_packet(keywords, title=title, caption=caption, rating=rating)
        if kind == "PNG":
            options["pnginfo"] = PngImagePlugin.PngInfo()
            options["pnginfo"].add_itxt("XML:com.adobe.xmp", packet.decode())
        elif kind == "TIFF":
            block = exif_block(**exif)
            block[ExifTags.Base.XMLPacket] = packet
            options["exif"] = block.tobytes()
        else:
            options["xmp"] = packet
    path.write_bytes(encoded(drawing(seed) if image is None else image, kind, **options))
    return path


def save_heic(path, image, **options):
    """Without registering the format with Pillow, which would hold for every later test."""
    import pillow_heif

    pillow_heif.from_pillow(image).save(path, **options)
    return path


def save_tiled_heic(path, image, thumbnail, tile_size=64, orientation=1, quality=50, **options):
    """As a phone writes it. pillow-heif's own `save` takes no thumbnail but one of single pixels of the main image."""
    from pillow_heif import misc
    from pillow_heif.constants import HeifCompressionFormat

    encoder = misc.CtxEncode(HeifCompressionFormat.HEVC, quality=quality, enc_params={"preset": "veryfast"})
    options |= {"tile_size": tile_size, "image_orientation": orientation, "primary": True}
    encoder.add_image(image.size, "RGB", image.tobytes(), **options)
    # libheif makes a thumbnail only of a larger picture.
    large = thumbnail.resize((2 * thumbnail.width, 2 * thumbnail.height), Image.Resampling.NEAREST)
    pixels = encoder.ctx_write.create_image(large.size, *misc.MODE_INFO["RGB"][2:4], 0)
    misc._add_planes(pixels, large.size, "RGB", large.tobytes(), 0, 8)
    encoder._grid_images[0].encode_thumbnail(encoder.ctx_write, max(thumbnail.size), orientation, pixels)
    encoder.save(path)
    return path


def with_preview(main, preview, kind=0x010002):
    """A JPEG's bytes with another's after them, listed as a camera lists the picture for its screen."""
    table = struct.pack("<LLL4x", 0x030000, 0, 0) + struct.pack("<LLL4x", kind, len(preview), len(main) + 56)
    index = b"MPF\0II*\0" + struct.pack("<LHHHLLL", 8, 1, 0xB002, 7, len(table), 26, 0) + table
    return main[:2] + struct.pack(">BBH", 0xFF, 0xE2, len(index) + 2) + index + main[2:] + preview


def save_dng(path, orientation=1, preview=99, gain=256):
    """A sensor that saw the quadrants, and a small grey preview that tells which of the two was decoded."""
    scene = np.asarray(quadrants(DNG_SIZE), dtype=np.uint16) * gain
    rows, columns = np.indices(scene.shape[:2])
    mosaic = scene[rows, columns, rows % 2 + columns % 2]
    packet = xmp_packet(["Animals|heron"])
    first = [(50706, "B", 4, (1, 4, 0, 0)), (274, "H", 1, orientation), (700, "B", len(packet), packet)]
    first += [(271, "s", 0, "Acme"), (272, "s", 0, "One"), (50728, "2I", 3, (1, 1) * 3)]
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(path) as file:
        file.write(np.full((64, 96, 3), preview, np.uint8), subfiletype=1, subifds=1, extratags=first)
        file.write(mosaic, photometric=32803, extratags=sensor)
    return path


def encoded(image, kind="JPEG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **({"quality": 90} if kind == "JPEG" else {}) | options)
    return buffer.getvalue()


def save_sidecar(photo, keywords=(), *, short=False, **fields):
    """Writes `name.ext.xmp`, or with `short` `name.xmp`. Other arguments go to `xmp_packet`."""
    path = photo.with_suffix(".xmp") if short else photo.with_name(photo.name + ".xmp")
    path.write_bytes(xmp_packet(keywords, **fields))
    return path


def save_takeout(photo, name=None, **fields):
    """Writes Google Takeout's JSON with these fields, by default as `name.ext.json`."""
    path = photo.with_name(name or photo.name + ".json")
    path.write_text(json.dumps({"title": photo.name} | fields))
    return path
