"""XMP, in a file or in a sidecar, with the properties that the common editors add to it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache
from typing import cast

from lxml import etree

from dcmrm.words import word_key
from pictag.media.content import MAX_TEXT_BYTES
from pictag.media.sources.dates import Moment, parse_date
from pictag.media.sources.face_regions import MAX_REGIONS, WrittenRegion, checked_box
from pictag.media.sources.facts import (
    Facts,
    as_number,
    camera_name,
    clean,
    degrees,
    first_text,
    numbers_in,
    place,
    stars,
)
from pictag.media.sources.keyword_lists import (
    KeywordLists,
    Levels,
    keys_of,
    kind_under,
    split,
    unjoined,
)

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpDM": "http://ns.adobe.com/xmp/1.0/DynamicMedia/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "acdsee-rs": "http://ns.acdsee.com/regions/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "expressionmedia": "http://ns.microsoft.com/expressionmedia/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "mwg-kw": "http://www.metadataworkinggroup.com/schemas/keywords/",
    "pictag": "urn:pictag:xmp:1.0/",
}
# Each hierarchy's separator. Those with a bar come first, since a keyword may have a slash in it.
HIERARCHIES = {
    "lr:hierarchicalSubject": "|",
    "mediapro:CatalogSets": "|",
    "expressionmedia:CatalogSets": "|",
    "acdsee:keywords": "|",
    "digiKam:TagsList": "/",
    "MicrosoftPhoto:LastKeywordXMP": "/",
    "MicrosoftPhoto:LastKeywordIPTC": "/",
}
# What an export notes of its own work, in the order of the fields of `KeywordLists`.
RECORDS = ("pictag:Tags", "pictag:Copied", "pictag:Added", "pictag:Carried")
EXPORTED = "pictag:Exported"
"""In a region that an export wrote: the name that it had then."""
_PEOPLE = ("Iptc4xmpExt:PersonInImage", "mediapro:People", "expressionmedia:People")
_PLACES = (
    "Iptc4xmpCore:Location",
    "mediapro:Location",
    "photoshop:City",
    "photoshop:State",
    "photoshop:Country",
)
_PLACE_FIELDS = ("LocationName", "Sublocation", "City", "ProvinceState", "CountryName", "WorldRegion")
_MARKS = ("xmp:Label", "mediapro:Status", "expressionmedia:Status", "acdsee:EditStatus")
_CONTEXT = (
    *("photoshop:Headline", "Iptc4xmpCore:AltTextAccessibility"),
    *("Iptc4xmpExt:Event", "mediapro:Event", "expressionmedia:Event"),
)
# What osxphotos, Picasa and digiKam call a face that nobody has named.
_NAMELESS = re.compile(r"_UNKNOWN_|f{16}|Unknown|Unconfirmed|Ignored")
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def qualified(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


@cache
def spellings(name: str) -> tuple[str, ...]:
    """Windows writes its namespace without the last slash."""
    return tuple(dict.fromkeys((qualified(name), qualified(name).replace("/}", "}"))))


class Properties(ABC):
    """What XMP's properties mean, whether they stand in XML or in exiftool's JSON."""

    @abstractmethod
    def values(self, name: str) -> list[str]:
        """Those of a property of the photo itself."""

    @abstractmethod
    def fields(self, name: str) -> list[str]:
        """Those of a field of any structure, such as a region or a location."""

    @abstractmethod
    def regions(self) -> Iterator[tuple[str, str]]:
        """The name and type of each of MWG's and ACDSee's regions."""

    def face_regions(self) -> Iterator[WrittenRegion]:
        """The named faces whose place is given."""
        return iter(())

    def trees(self) -> Iterator[Levels]:
        """The keywords that are kept as nested elements."""
        # digiKam mirrors its tags in every other program's list, and only it keeps that copy in step.
        text = self.text("acdsee:categories")
        if text and not (self.values("digiKam:TagsList") and self.values("mediapro:CatalogSets")):
            root = etree.fromstring(text.encode(), etree.XMLParser(resolve_entities=False, recover=True))
            for category in () if root is None else root.iterfind(".//Category[@Assigned='1']"):
                levels = [category, *category.iterancestors("Category")]
                yield split("|".join(clean(level.text or "") for level in reversed(levels)))

    def text(self, *names: str) -> str:
        return next(iter(self._all(*names)), "")

    def keywords(self) -> KeywordLists:
        flat, trees = self.values("dc:subject"), list(filter(None, self.trees()))
        paths, typed = [*trees], keys_of(flat)
        known = keys_of("/".join(path) for path in paths)
        for name, separator in HIERARCHIES.items():
            for entry in self.values(name):
                levels = split(entry, separator)
                if separator == "/" and word_key(entry) in known:
                    continue
                # `AC/DC` is one keyword if the flat list has it so. But Windows puts whole paths there too.
                is_path = name.startswith("Microsoft") and kind_under(levels[:-1])
                paths.append(split(entry) if word_key(entry) in typed and not is_path else levels)
                known.add(word_key("/".join(paths[-1])))
        paths = list(dict.fromkeys(filter(None, paths)))
        records = [tuple(self.values(name)) for name in RECORDS]
        flat = unjoined(flat, keys_of(word for words in (*paths, *records) for word in words))
        if flat:
            # ACDSee leaves its categories out of the flat list, which does not mean that they are withheld.
            flat += [
                path[0] for path in (*trees, *map(split, self.values("acdsee:keywords"))) if len(path) == 1
            ]
        return KeywordLists(tuple(dict.fromkeys(flat)), tuple(paths), *records)

    def facts(self) -> Facts:
        regions = [(name, kind) for name, kind in self.regions() if not _NAMELESS.fullmatch(name)]
        people = [*self._all(*_PEOPLE), *(name for name, kind in regions if kind in ("Face", ""))]
        for name in ("MPReg:PersonDisplayName", "Iptc4xmpExt:PersonName", "Iptc4xmpExt:PersonInImage"):
            people += self.fields(name)
        named = [own for own in self.face_regions() if not _NAMELESS.fullmatch(own.name)]
        boxless = dict.fromkeys(name for name in people if not _NAMELESS.fullmatch(name))
        places = [value for field in _PLACE_FIELDS for value in self.fields(f"Iptc4xmpExt:{field}")]
        rating = stars(self.text("xmp:Rating", "acdsee:rating"), self.text("MicrosoftPhoto:Rating"))
        is_rejected = self.text("xmpDM:pick") == "-1" or self.text("digiKam:PickLabel") == "1"
        return Facts(
            taken=self._dates(
                "exif:DateTimeOriginal",
                "photoshop:DateCreated",
                "Iptc4xmpCore:DateCreated",
                "acdsee:datetime",
            ),
            created=self._dates("xmp:CreateDate", "exif:DateTimeDigitized"),
            location=place(self._angle("exif:GPSLatitude"), self._angle("exif:GPSLongitude")),
            place=(
                self._place("Iptc4xmpCore:Location", "Sublocation"),
                self._place("photoshop:City", "City"),
                self._place("photoshop:State", "ProvinceState"),
                self._place("photoshop:Country", "CountryName"),
            ),
            camera=camera_name(self.text("tiff:Make"), self.text("tiff:Model")),
            title=first_text(*map(self.text, ("dc:title", "acdsee:caption", "photoshop:Headline"))),
            caption=first_text(*map(self.text, ("dc:description", "tiff:ImageDescription", "acdsee:notes"))),
            rating=-1 if is_rejected and not rating else rating,
            keywords=self.keywords(),
            people=tuple(name for name in people if not _NAMELESS.fullmatch(name)),
            regions=(*named, *map(WrittenRegion, boxless)),
            places=(*self._all(*_PLACES), *places),
            marks=tuple(self._all(*_MARKS)),
            context=(*self._all(*_CONTEXT), *(name for name, _ in regions)),
            made_for=self.text("photoshop:SidecarForExtension").lower() or None,
        )

    def _all(self, *names: str) -> list[str]:
        return [value for name in names for value in self.values(name)]

    def _place(self, name: str, field: str) -> str:
        return self.text(name) or next(iter(self.fields(f"Iptc4xmpExt:{field}")), "")

    def _dates(self, *names: str) -> tuple[Moment | None, ...]:
        return tuple(parse_date(self.text(name), self.text("exif:OffsetTimeOriginal")) for name in names)

    def _angle(self, name: str) -> float | None:
        """`53,7.9535N` or `53,7,57N` by the standard; Apple writes `53.1326` and the hemisphere apart."""
        text = self.text(name)
        letter = re.search(r"^[NSEW]|[NSEW]$", text.upper())
        return degrees(numbers_in(text), letter[0] if letter else self.text(name + "Ref"))


class Xmp(Properties):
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
        return [value for description in self.descriptions() for value in _values(description, name)]

    def fields(self, name: str) -> list[str]:
        return [value for holder in self._holders(name) for value in _values(holder, name)]

    def regions(self) -> Iterator[tuple[str, str]]:
        for prefix in ("mwg-rs", "acdsee-rs"):
            for region in self._holders(f"{prefix}:Name"):
                if not self.is_exported(region):
                    kind = "".join(_values(region, f"{prefix}:Type"))
                    yield from ((name, kind) for name in _values(region, f"{prefix}:Name"))

    def face_regions(self) -> Iterator[WrittenRegion]:
        lists = self.region_lists()
        size = self.applied_size(lists[0]) if lists else None
        for region in self._holders("mwg-rs:Name")[:MAX_REGIONS]:
            if "".join(_values(region, "mwg-rs:Type")) in ("Face", ""):
                area = region.find(qualified("mwg-rs:Area"))
                numbers = [as_number(_field(area, f"stArea:{own}")) for own in "xywh"]
                if size and _field(area, "stArea:unit").startswith("pixel"):
                    numbers = [own and own / whole for own, whole in zip(numbers, size * 2, strict=True)]
                box = checked_box(numbers, is_centred=True)
                for name in _values(region, "mwg-rs:Name")[:1]:
                    yield WrittenRegion(name, box, size, self.is_exported(region))
        for region in self._holders("MPReg:PersonDisplayName")[:MAX_REGIONS]:
            box = checked_box(numbers_in(_field(region, "MPReg:Rectangle")), is_centred=False)
            yield from (WrittenRegion(name, box) for name in _values(region, "MPReg:PersonDisplayName")[:1])

    def region_lists(self) -> list[etree._Element]:
        """The structures that hold MWG's regions."""
        found = self.rdf.findall(f"*/{qualified('mwg-rs:Regions')}")
        return [next(own.iterchildren(qualified("rdf:Description")), own) for own in found]

    def applied_size(self, regions: etree._Element) -> tuple[float, float] | None:
        """Of the picture on which the regions of a list were drawn."""
        dimensions = regions.find(qualified("mwg-rs:AppliedToDimensions"))
        width, height = (as_number(_field(dimensions, f"stDim:{own}")) or 0 for own in "wh")
        return (width, height) if 1 < width < 1e9 and 1 < height < 1e9 else None

    def is_exported(self, region: etree._Element) -> bool:
        """Whether an export wrote it, and nobody has given it another name since."""
        return bool(name := _field(region, EXPORTED)) and name == _field(region, "mwg-rs:Name")

    def trees(self) -> Iterator[Levels]:
        yield from super().trees()
        for node in self._holders("mwg-kw:Keyword"):
            # By MWG's guidelines a keyword applies by default only if it has none below it.
            is_leaf = node.find(qualified("mwg-kw:Children")) is None
            if ("".join(_values(node, "mwg-kw:Applied")) or str(is_leaf)).lower() == "true":
                levels = reversed([node, *node.iterancestors()])
                yield split("|".join(word for level in levels for word in _values(level, "mwg-kw:Keyword")))

    def _holders(self, name: str) -> list[etree._Element]:
        """The elements that have this field, but for those of the photos that were placed in this one."""
        prefix = name.partition(":")[0]
        path = f"*/*[local-name() != 'Pantry']/descendant::*[@{name} or {name}]"
        return cast(list[etree._Element], self.rdf.xpath(path, namespaces={prefix: NAMESPACES[prefix]}))


def _values(holder: etree._Element, name: str) -> list[str]:
    """From an attribute, an element or a list; the default language first."""
    found: list[str] = []
    for tag in spellings(name):
        found.append(holder.get(tag, ""))
        for element in holder.iterchildren(tag):
            items = list(element.iterfind(f"*/{qualified('rdf:li')}")) or [element]
            found += map(item_text, sorted(items, key=lambda item: item.get(_LANGUAGE) != "x-default"))
    return [text for value in found if value and (text := clean(value))]


def _field(structure: etree._Element | None, name: str) -> str:
    """The first value of a field, however deep in a structure."""
    holders = () if structure is None else structure.iter(etree.Element)
    return next((value for holder in holders for value in _values(holder, name)), "")


def item_text(item: etree._Element) -> str:
    """The text of a value, which stands in `rdf:value` if it has qualifiers."""
    value = next(item.iter(qualified("rdf:value")), item)
    return clean("".join((value.text or "", *(child.tail or "" for child in value))))
