"""Writing confirmed faces into a sidecar as MWG regions, beside those of other programs."""

from collections.abc import Sequence
from dataclasses import dataclass

from lxml import etree

from dcmrm.words import word_key
from pictag.face import Box, as_stored, overlap
from pictag.media.sources.face_regions import Shape
from pictag.media.sources.facts import clean
from pictag.media.sources.xmp import EXPORTED, NAMESPACES, Xmp, qualified


@dataclass(frozen=True)
class NamedFaces:
    """Of one photo, in its upright picture."""

    shape: Shape
    faces: Sequence[tuple[str, Box]]


def set_regions(xmp: Xmp, named: NamedFaces) -> None:
    """Only what an export put in is ever taken out. A face that another program has given its name is left to it."""
    written = list(xmp.face_regions())
    holder = next(iter(xmp.region_lists()), None)
    size = xmp.applied_size(holder) if holder is not None else None
    # All regions of a list share its size. Boxes could not be drawn on one of another shape.
    orientation = named.shape.orientation_of(size)
    foreign = {word_key(own.name) for own in written if own.box and not own.is_exported}
    wanted = [
        (clean(name), as_stored(box, orientation))
        for name, box in named.faces
        if orientation and word_key(name) not in foreign
    ]
    old = [own for own in written if own.is_exported]
    if len(old) == len(wanted) and all(
        own.name == name and own.box and overlap(own.box, box) > 0.98
        for own, (name, box) in zip(old, wanted, strict=True)
    ):
        return
    for item in list(xmp.rdf.iterfind(f"*/{qualified('mwg-rs:Regions')}//{qualified('rdf:li')}")):
        if xmp.is_exported(item) and (parent := item.getparent()) is not None:
            parent.remove(item)
    if holder is None:
        holder = _new_list(xmp, named.shape)
    regions = _child(holder, "mwg-rs:RegionList")
    bag = regions[0] if len(regions) else _child(regions, "rdf:Bag")
    for name, box in wanted:
        _add_region(bag, name, box)
    top = next(own for own in (holder, *holder.iterancestors()) if own.tag == qualified("mwg-rs:Regions"))
    if len(bag):
        etree.indent(top, space=" ", level=3)
        top.tail = top.tail or "\n  "
    elif (parent := top.getparent()) is not None:
        parent.remove(top)


def _new_list(xmp: Xmp, shape: Shape) -> etree._Element:
    descriptions = xmp.descriptions() or [
        etree.SubElement(xmp.rdf, qualified("rdf:Description"), {qualified("rdf:about"): ""})
    ]
    nsmap = {prefix: NAMESPACES[prefix] for prefix in ("mwg-rs", "stArea", "stDim", "pictag")}
    holder = etree.SubElement(descriptions[0], qualified("mwg-rs:Regions"), nsmap=nsmap)
    holder.set(qualified("rdf:parseType"), "Resource")
    width, height = shape.stored_size
    _add(holder, "mwg-rs:AppliedToDimensions", {"stDim:w": width, "stDim:h": height, "stDim:unit": "pixel"})
    return holder


def _add_region(bag: etree._Element, name: str, box: Box) -> None:
    item = _add(_add(bag, "rdf:li", {}), "rdf:Description", {"mwg-rs:Name": name, "mwg-rs:Type": "Face"})
    left, top, width, height = box
    area = {"x": left + width / 2, "y": top + height / 2, "w": width, "h": height}
    fields = {f"stArea:{key}": f"{value:.5f}" for key, value in area.items()}
    _add(item, "mwg-rs:Area", fields | {"stArea:unit": "normalized"})
    _add(item, "mwg-rs:Extensions", {EXPORTED: name})


def _add(parent: etree._Element, name: str, fields: dict[str, object] | dict[str, str]) -> etree._Element:
    prefixes = {own.partition(":")[0] for own in (name, *fields)}
    attributes = {qualified(key): str(value) for key, value in fields.items()}
    return etree.SubElement(
        parent, qualified(name), attributes, {own: NAMESPACES[own] for own in sorted(prefixes)}
    )


def _child(parent: etree._Element, name: str) -> etree._Element:
    found = parent.find(qualified(name))
    return _add(parent, name, {}) if found is None else found
