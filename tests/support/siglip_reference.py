"""Rewrites the reference vectors with the `transformers` library, in fp32.

Run it with a Python that has torch, transformers, sentencepiece and Pillow. The project needs none of the first two.
"""

from pathlib import Path

import numpy as np
from PIL import Image

PATH = Path(__file__).parents[1] / "pictag" / "encoders" / "reference.npz"
MODELS = {"siglip": "google/siglip-base-patch16-224", "siglip2": "google/siglip2-base-patch16-224"}
TEXTS = [
    "a photo of tiger.",
    "Sunset over the Harbor!",
    "two dogs running on a beach",
    "f-16",
    "café terrace at night",
    "Собака на пляже",
    "海辺の犬",
]
# The patches that the reference's region is pooled from: the top left quarter.
QUARTER = np.outer(np.arange(14) < 7, np.arange(14) < 7).ravel()


def scenes():
    """Pictures made by integer arithmetic alone, so that no font and no library's version changes a pixel."""
    y, x = np.mgrid[:240, :320]
    grain = (x * x * 31 + y * y * 17 + x * y * 7) % 23

    def disc(across, down, radius):
        return (x - across) ** 2 + (y - down) ** 2 < radius**2

    def box(left, top, right, bottom):
        return (x >= left) & (x < right) & (y >= top) & (y < bottom)

    def paint(*layers):
        pixels = np.zeros((240, 320, 3), np.int64)
        for where, colour in layers:
            pixels[where] = colour
        return Image.fromarray((pixels + (grain + y // 8)[..., None] - 25).clip(0, 255).astype(np.uint8))

    sky, ground = (y >= 0, (120, 180, 240)), (y > 165, (60, 140, 50))
    return [
        paint(sky, ground, (box(70, 110, 190, 200), (230, 215, 180)), (box(115, 150, 145, 200), (90, 50, 20)),
              ((y < 110) & (abs(x - 130) < 3 * (y - 60) // 2), (170, 40, 30)), (disc(265, 50, 26), (255, 230, 70))),
        paint(sky, ground, (box(148, 120, 172, 205), (100, 60, 25)),
              (disc(160, 80, 55) | disc(115, 105, 35) | disc(205, 105, 35), (25, 100, 35))),
        paint(sky, (y > 150, (20, 70, 150)), ((y > 165) & (y < 190) & (abs(x - 160) < 240 - y), (130, 60, 30)),
              ((x > 150) & (y < 158) & (x - 150 < (y - 40) * 2 // 3), (250, 250, 245))),
        paint((y >= 0, (240, 240, 235)), (disc(160, 120, 100), (250, 205, 40)),
              (disc(160, 125, 62) & ~disc(160, 100, 72) | disc(125, 90, 12) | disc(195, 90, 12), (40, 30, 20))),
    ]  # fmt: skip


def reference(repository):
    import torch
    from transformers import AutoModel, AutoProcessor

    model, processor = AutoModel.from_pretrained(repository), AutoProcessor.from_pretrained(repository)
    # Both were trained on lower case, which only the first one's tokenizer sees to.
    texts = [text.lower() for text in TEXTS]
    ids = processor.tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt").input_ids
    with torch.no_grad():
        seen = model.vision_model(processor.image_processor(scenes(), return_tensors="pt").pixel_values)
        vectors = {
            "pictures": seen.pooler_output,
            "quarters": model.vision_model.head(seen.last_hidden_state[:, QUARTER]),
            "texts": model.text_model(ids).pooler_output,
        }
    return {"ids": ids.numpy()} | {key: value.numpy().astype(np.float16) for key, value in vectors.items()}


if __name__ == "__main__":
    found = {f"{name}-{key}": value for name in MODELS for key, value in reference(MODELS[name]).items()}
    np.savez_compressed(PATH, **found)
