"""What adding an extractor takes."""

from pictag.extractors.extractor import Extractor, SlowExtractor
from pictag.photo import Extraction, Part


class Tone(Extractor):
    name, version, needs = "tone", "1", "small picture"

    def of_picture(self, picture):
        red, _, blue = picture.resize((1, 1)).getpixel((0, 0))
        tone = "warm" if red > blue else "cold"
        return Extraction(self.version, {"tone": [tone]}, parts=(Part("corner", (0, 0, 0.5, 0.5)),))


class Decade(Extractor):
    name, version, needs = "decade", "1", "metadata"

    def of_metadata(self, metadata):
        return Extraction(self.version, {"decade": [f"{metadata.taken[:3]}0s"]} if metadata.taken else {})


class Redness(SlowExtractor):
    """Chooses the photos that are wider than high."""

    name, version, title = "text", "1", "Looking for red"

    def chooses(self, photos):
        return [photo.width > photo.height for photo in photos]

    def extract(self, opened, photo):
        red, _, blue = opened.picture(32).resize((1, 1)).getpixel((0, 0))
        return Extraction(self.version, {"redness": ["crimson"]} if red > blue else {})
