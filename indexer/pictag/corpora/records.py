"""Items from named fields, as JSON objects, CSV rows, feed entries and an index's documents have them."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from dcmrm.extension.passages import Item, Paragraph, digest_of
from pictag.corpora.articles import without_markup

Fields = list[tuple[str, str]]

_ROLES = {
    "title": "title headline newstitle titre",
    "summary": "summary description abstract teaser lead resume résumé",
    "text": "text body content contents encoded fulltext article caption captions sentence paragraph passage "
    "datacontent inlinexml inlinedata texte légende",
    "query": "query queries q search searchterm searchterms searchquery requête",
    "id": "id guid newsid newsitemid itemid identifier uid",
    "address": "url link file filename path image",
    "modified": "modified updated modificationdate lastmodified updatedat versioncreated thisrevisioncreated",
    "date": "date pubdate published",
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split()}
_TEXTS = ("title", "summary", "text", "query")

# A field with no known name is read as text from this many words on.
_MIN_WORDS = 4


def role_of(name: str, field: str | None = None) -> str | None:
    """What a field holds, by its name. With `field`, only the field of that name is text."""
    if field is not None and _plain(field) in (_plain(name), _plain(name.rpartition(".")[2])):
        return "text"
    role = _ROLE_OF.get(_plain(name.rpartition(".")[2]))
    if role in ("id", "address") and "." in name:
        return None  # `user.id` names something else than the record.
    return None if field is not None and role in _TEXTS else role


def is_text(name: str, field: str | None = None) -> bool:
    return role_of(name, field) in _TEXTS


def flatten(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """The strings and whole numbers of a JSON value, each under its dotted name."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from flatten(inner, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for inner in value:
            yield from flatten(inner, name)
    elif isinstance(value, str | int):
        yield name or "text", str(value)


def record_item(
    fields: Iterable[tuple[str, str]], source: str, line: int, field: str | None, *, feed: bool = False
) -> Item | None:
    """The item of one record, or None if it has no text. A feed's ids hold across files; others' do not."""
    values: dict[str | None, list[str]] = {}
    for name, value in fields:
        if value.strip():
            values.setdefault(role_of(name, field), []).append(value.strip())
    if field is None and not any(role in values for role in ("summary", "text", "query")):
        values["text"] = [value for value in values.get(None, ()) if len(value.split()) >= _MIN_WORDS]

    def paragraphs(*roles: str) -> list[str]:
        return [text for role in roles for value in values.get(role, ()) for text in without_markup(value)]

    texts, summary = paragraphs("title", "text", "query"), " ".join(paragraphs("summary"))
    if not texts and not summary:
        return None
    ids, addresses = values.get("id", []), values.get("address", [])
    # Rows share a file name when they are captions of one photo, so outside feeds it identifies nothing.
    identity = next(iter(ids + addresses if feed else ids), None) or digest_of(summary, *texts)
    return Item(
        source,
        digest_of("" if feed and not identity.isdigit() else source, identity),
        tuple(Paragraph(text, line) for text in texts),
        Paragraph(summary, line) if summary else None,
        (*ids, *addresses),
        _iso_date(next(iter(values.get("modified") or values.get("date", [])), "")),
        is_queries="query" in values,
    )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _iso_date(text: str) -> str:
    """Empty unless the date is in the form of ISO 8601 or of RSS: `01/02/2024` has two readings."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime) if text else ():
        try:
            moment = parse(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")
        except (ValueError, OverflowError):
            continue
    return ""
