"""Bringing pixels into sRGB, which the encoders and browsers expect."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageChops, ImageCms

# The codes of ITU-T H.273, by which HEIF and AVIF name a colour space without a profile.
_LINEAR, _PQ = 8, 16
_TO_SRGB_PRIMARIES = {
    9: ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)),  # BT.2020
    12: ((1.2249, -0.2249, 0.0), (-0.0421, 1.0421, 0.0), (-0.0196, -0.0786, 1.0983)),  # Display P3
}
# The white of paper in an HDR picture, in nits (ITU-R BT.2408).
_HDR_WHITE = 203
# Light above this share of that white is compressed into what is left of the range.
_KNEE = 0.5


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An RGB, grey or CMYK image in RGB. A profile that is damaged or made for another mode is ignored."""
    if image.mode == "F":
        image = _eight_bits(image)
    transform = _transform(profile, image.mode) if isinstance(profile, bytes) and profile else None
    result = transform.apply(image) if transform else image.convert("RGB")
    # Or a later `save` would write the profile and the orientation that no longer apply.
    result.info = {}
    return result


def from_coded_space(image: Image.Image, primaries: int, transfer: int) -> Image.Image:
    """RGB with wide primaries, linear light or the PQ curve of HDR in sRGB."""
    if transfer not in (_LINEAR, _PQ) and primaries not in _TO_SRGB_PRIMARIES:
        return image
    levels = np.linspace(0, 1, 256, dtype=np.float32)
    if transfer == _PQ:
        root = levels ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (
            1 / 0.1593017578
        )
        over = np.maximum(nits / _HDR_WHITE - _KNEE, 0)
        curve = np.minimum(nits / _HDR_WHITE, _KNEE) + over / (1 + over / (1 - _KNEE))
    elif transfer == _LINEAR:
        curve = levels.astype(float)
    else:
        # HLG is made to look right on a plain screen, so it goes this way too.
        curve = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    matrix = np.array(_TO_SRGB_PRIMARIES.get(primaries, np.eye(3)), dtype=np.float32)
    light = (curve[np.asarray(image)] @ matrix.T).clip(0, 1)
    coded = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return Image.fromarray((coded * 255 + 0.5).astype(np.uint8))


def _eight_bits(image: Image.Image) -> Image.Image:
    """Scanners and microscopes keep 8 or 12 bits in 16, and floats run to 1, so the pixels tell the range."""
    levels = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
    brightest = float(levels.max())
    white = next((top for top in (1, 255, 4095, 65535) if brightest <= top), brightest)
    return Image.fromarray((levels * (255 / white) + 0.5).clip(0, 255).astype(np.uint8))


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB"), mode, "RGB"
        )
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    return None if mode == "RGB" and _changes_nothing(transform) else transform


def _changes_nothing(transform: ImageCms.ImageCmsTransform) -> bool:
    """Most profiles are sRGB under one of its many names, and applying one costs milliseconds a photo."""
    cube = np.indices((6, 6, 6), dtype=np.uint8).reshape(3, 6, 36).transpose(1, 2, 0) * np.uint8(51)
    probe = Image.fromarray(cube)
    return bool(np.asarray(ImageChops.difference(transform.apply(probe), probe)).max() <= 2)
