"""XMP, in a file or in a sidecar."""

import re
from collections.abc import Iterator

from lxml import etree

from pictag.media.content import MAX_TEXT_BYTES
from pictag.media.sources.dates import Moment, parse_date
from pictag.media.sources.facts import Facts
from pictag.media.sources.keywords import KeywordLists, split
from pictag.media.sources.values import camera_name, clean, degrees, first_text, numbers_in, place, stars

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "pictag": "urn:pictag:xmp:1.0/",
}
# Each hierarchy's separator. Those with a bar come first, since a keyword may have a slash in it.
HIERARCHIES = {
    "lr:hierarchicalSubject": "|",
    "mediapro:CatalogSets": "|",
    "digiKam:TagsList": "/",
    "MicrosoftPhoto:LastKeywordXMP": "/",
}
_CONTEXT = (
    *(
        "photoshop:Headline",
        "Iptc4xmpCore:Location",
        "photoshop:City",
        "photoshop:State",
        "photoshop:Country",
    ),
    "Iptc4xmpExt:PersonInImage",
)
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def qualified(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def spellings(name: str) -> tuple[str, str]:
    """Windows writes its namespace without the last slash."""
    return qualified(name), qualified(name).replace("/}", "}")


class Xmp:
    """A parsed packet. Raises ValueError, with the cause, for anything else.

    With `lenient`, a packet that is complete is read in spite of faults, and `fault` names the first.
    """

    def __init__(self, data: bytes, *, lenient: bool = False) -> None:
        if len(data) > MAX_TEXT_BYTES:
            raise ValueError(f"over the limit of {MAX_TEXT_BYTES // 10**6} MB")
        # Writers leave padding and stray bytes after the packet, and editors blank lines before it.
        if (end := max(data.rfind(b"</x:xmpmeta>"), data.rfind(b"<?xpacket end"))) >= 0:
            data = data[: data.find(b">", end) + 1 or None].lstrip()
        recover = lenient and b"</rdf:RDF>" in data
        parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True, recover=recover)
        try:
            root = etree.fromstring(data, parser)
        except etree.XMLSyntaxError as error:
            raise ValueError(f"it is not well-formed XML ({error.msg})") from error
        rdf = None if root is None else next(root.iter(qualified("rdf:RDF")), None)
        if rdf is None:
            raise ValueError("it is not XMP")
        if rdf.getroottree().docinfo.internalDTD is not None:
            raise ValueError("it has a DOCTYPE, which XMP does not allow")
        self.rdf = rdf
        errors = parser.error_log.filter_from_errors()
        self.fault: str | None = errors[0].message if errors else None

    def descriptions(self) -> list[etree._Element]:
        """Those of the photo itself. Deeper ones describe its history and the photos placed in it."""
        return list(self.rdf.iterchildren(etree.Element))

    def values(self, name: str) -> list[str]:
        """A property's values, from an attribute, an element or a list; the default language first."""
        found: list[str] = []
        for tag in spellings(name):
            for description in self.descriptions():
                found.append(description.get(tag, ""))
                for element in description.iterchildren(tag):
                    items = list(element.iterfind(f"*/{qualified('rdf:li')}")) or [element]
                    found += map(
                        item_text, sorted(items, key=lambda item: item.get(_LANGUAGE) != "x-default")
                    )
        return list(filter(None, map(clean, found)))

    def text(self, name: str) -> str:
        return next(iter(self.values(name)), "")

    def keywords(self) -> KeywordLists:
        flat = self.values("dc:subject")
        paths = []
        known = set(flat)
        for name, separator in HIERARCHIES.items():
            for entry in self.values(name):
                # `AC/DC` is one keyword if another list has it so.
                if separator == "|" or entry not in known:
                    paths.append(split(entry, separator))
                    known.add("/".join(paths[-1]))
                elif entry in flat:
                    paths.append((entry,))
        records = (tuple(self.values(f"pictag:{name}")) for name in ("Tags", "Copied", "Added"))
        return KeywordLists(tuple(flat), tuple(dict.fromkeys(filter(None, paths))), *records)

    def facts(self) -> Facts:
        return Facts(
            taken=self._dates("exif:DateTimeOriginal", "photoshop:DateCreated", "Iptc4xmpCore:DateCreated"),
            created=self._dates("xmp:CreateDate", "exif:DateTimeDigitized"),
            location=place(self._angle("exif:GPSLatitude"), self._angle("exif:GPSLongitude")),
            camera=camera_name(self.text("tiff:Make"), self.text("tiff:Model")),
            title=first_text(self.text("dc:title"), self.text("photoshop:Headline")),
            caption=first_text(self.text("dc:description"), self.text("tiff:ImageDescription")),
            rating=stars(self.text("xmp:Rating"), self.text("MicrosoftPhoto:Rating")),
            keywords=self.keywords(),
            context=(*(value for name in _CONTEXT for value in self.values(name)), *self._face_names()),
            made_for=self.text("photoshop:SidecarForExtension").lower() or None,
        )

    def _dates(self, *names: str) -> tuple[Moment | None, ...]:
        return tuple(parse_date(self.text(name)) for name in names)

    def _angle(self, name: str) -> float | None:
        """`53,7.9535N` or `53,7,57N` by the standard; Apple writes `53.1326` and the hemisphere apart."""
        text = self.text(name)
        letter = re.search(r"^[NSEW]|[NSEW]$", text.upper())
        return degrees(numbers_in(text), letter[0] if letter else self.text(name + "Ref"))

    def _face_names(self) -> Iterator[str]:
        tag = qualified("mwg-rs:Name")
        for regions in self.rdf.iterfind(f"*/{qualified('mwg-rs:Regions')}"):
            for element in regions.iter(etree.Element):
                yield item_text(element) if element.tag == tag else element.get(tag, "")


def item_text(item: etree._Element) -> str:
    """The text of a value, which stands in `rdf:value` if it has qualifiers."""
    value = next(item.iter(qualified("rdf:value")), item)
    return clean("".join((value.text or "", *(child.tail or "" for child in value))))
