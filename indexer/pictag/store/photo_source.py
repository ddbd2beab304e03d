"""A photo as a document of the engine, and back (docs/architecture.md)."""

import base64
import hashlib
import os
import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any, TypeVar

import orjson

from dcmrm.arrays import Floats, unpack_vector
from dcmrm.engine.analysis import Analyzer
from dcmrm.engine.client import Json
from dcmrm.engine.dialect import byte_vector, weights_source
from dcmrm.regions import Regions
from dcmrm.words import Annotation, Keyword, word_key
from pictag.face import FACES, Face, FaceLabel, Region
from pictag.media.shots import meeting_keys, role_of, signature
from pictag.photo import EMBEDDING, PLACE_KEYS, PLACE_LEVELS, Extraction, Part, Shot, StoredFile, StoredPhoto
from pictag.query.english import spelled_words
from pictag.query.tiles import Tile
from pictag.store.face_source import boxed, face_fields

_T = TypeVar("_T")

SHOWN = ("width", "height", "files", "corrections", "tags", "scores", "shot", "kind", "duration", "people")
VIEWS = ("vector", f"extractions.{EMBEDDING}.parts")

_RAW_BYTE = re.compile("[\udc80-\udcff]")
_ESCAPED_BYTE = re.compile("\0([0-9a-f]{2})")
_WORD_LISTS = ("keyword_words", "rejected_words", "mentioned", "said", "seen")
# Extractors' fields that are no text, and those that a plain word matches only whole: `beach` is not Miami Beach.
_NOT_TEXT = ("kind", "duration", PLACE_KEYS)
_NOT_WORDS = (*_NOT_TEXT, *PLACE_LEVELS)


def stored_path(path: str) -> str:
    """JSON cannot hold a byte that is not UTF-8, so it is written as NUL, which no path has, and two digits."""
    return _RAW_BYTE.sub(lambda match: f"\0{ord(match[0]) - 0xDC00:02x}", path)


def real_path(stored: str) -> str:
    """The inverse of `stored_path`."""
    return _ESCAPED_BYTE.sub(lambda match: chr(0xDC00 + int(match[1], 16)), stored)


def photo_texts(photo: StoredPhoto) -> dict[str, list[str]]:
    """The searchable text, by the field below `text` that it goes into."""
    files = photo.current_files + photo.companions
    return {
        "keywords": _distinct(
            level for own in photo.keywords() + photo.named_regions() for level in (*own.ancestors, own.word)
        ),
        "people": photo.people,
        "title": _distinct(file.title for file in files),
        "caption": _distinct(file.caption for file in files),
        "names": _distinct(file.names for file in files),
        "context": _distinct(text for file in files for text in file.context),
        "file": _distinct(text for file in files for text in file_name_texts(file.path)),
        "folder": _distinct(re.sub(r"[_.]", " ", os.path.dirname(file.path)) for file in files),
        "camera": _distinct(file.camera for file in files),
        "facts": _distinct(text for texts in _facts(photo, _NOT_WORDS).values() for text in texts),
    }


def file_name_texts(path: str) -> list[str]:
    """A name as people type it. The analyzer keeps `IMG_1234` and `Café.jpg` whole."""
    name = os.path.basename(path)
    stem = os.path.splitext(name)[0]
    return [name, stem, re.sub(r"[_.]", " ", stem)]


def to_source(photo: StoredPhoto, nearest: str | None, analyzer: Analyzer) -> Json:
    """The document. Only what `from_source` reads is stored data; the rest is derived, for searches.

    `nearest` is the recipe of the vectors in the engine's k-NN field, if it has one.
    """
    texts, extractions = photo_texts(photo), _extraction_sources(photo.extractions)
    source = {
        "id": photo.id,
        "tiebreak": int.from_bytes(hashlib.sha256(photo.id.encode()).digest()[:8]) >> 1,
        "picture": photo.picture,
        "predecessor": photo.predecessor,
        "width": photo.width,
        "height": photo.height,
        "recipe": photo.recipe,
        "vector": extractions[EMBEDDING].pop("vector"),
        "extractions": extractions,
        "extracted": [f"{name} {own.version}" for name, own in photo.extractions.items()],
        "files": [_file_source(file) for file in photo.files],
        "corrections": {
            "keywords": _keyword_sources(photo.added_keywords),
            "rejections": _keyword_sources(photo.rejections),
            "sheet_rows": photo.sheet_rows,
            **({"faces": [vars(own) for own in photo.face_labels]} if photo.face_labels else {}),
            **({"judged_tags": photo.judged_tags} if photo.judged_tags else {}),
            **({"is_passed": True} if photo.is_passed else {}),
        },
        "faces": [vars(own) for own in photo.faces],
        **face_fields(photo),
        **_annotation_source(photo.annotation),
        "standing_tags": _standing_tags(photo),
        "review": review_states(photo),
        **({"checked_tags": _checked_tags(photo)} if photo.judged_tags else {}),
        **_file_fields(photo),
        **_place_fields(photo),
        **_shot_fields(photo),
        "printed_words": _distinct(spelled_words(" ".join(photo.extracted("printed")))),
        "kind": photo.kind,
        "duration": photo.duration,
        **_evidence_fields(photo, texts),
        "text": {field: analyzer.prepare(values) for field, values in texts.items() if values},
        "facts": {field: analyzer.prepare(values) for field, values in _facts(photo, _NOT_TEXT).items()},
        "labels_files": _distinct(
            stored_path(own.source or "") for own in photo.added_keywords + photo.rejections
        ),
        "rejection_keys": analyzer.keys([rejection.word for rejection in photo.rejections]),
    }
    if photo.recipe == nearest:
        source["nearest"] = byte_vector(photo.vector)
    return source


def from_source(source: Json) -> StoredPhoto:
    """Reads neither `weights` nor `nearest`, which Elasticsearch 9 leaves out of a document's source."""
    corrections, extractions = source["corrections"], source["extractions"]
    return StoredPhoto(
        source["id"],
        source["picture"],
        source["width"],
        source["height"],
        _extractions(extractions | {EMBEDDING: extractions[EMBEDDING] | {"vector": source["vector"]}}),
        tuple(map(_file, source["files"])),
        _keywords(corrections["keywords"]),
        _keywords(corrections["rejections"]),
        source["predecessor"],
        _annotation(source),
        tuple(map(tuple, corrections["sheet_rows"])),
        _shot(source.get("shot")),
        boxed(FaceLabel, corrections.get("faces")),
        boxed(Face, source.get("faces")),
        tuple(corrections.get("judged_tags", ())),
        corrections.get("is_passed", False),
    )


def shown_photo(identifier: str, source: Json) -> StoredPhoto:
    """Enough of a photo to list it, from the fields `SHOWN` alone."""
    corrections = source["corrections"]
    duration = [] if source.get("duration") is None else [str(source["duration"])]
    return StoredPhoto(
        identifier,
        "",
        source["width"],
        source["height"],
        {"shown": Extraction("", {"kind": [source["kind"]], "duration": duration})},
        tuple(map(_file, source["files"])),
        _keywords(corrections["keywords"]),
        _keywords(corrections["rejections"]),
        annotation=Annotation(
            tuple(zip(source.get("tags", ()), source.get("scores", ()), strict=False)),
            people=tuple(source.get("people", ())),
        ),
        shot=_shot(source.get("shot")),
    )


def views_of(source: Json) -> tuple[Floats, Regions]:
    """A photo's vector and regions, from the fields `VIEWS` alone."""
    parts = source.get("extractions", {}).get(EMBEDDING, {}).get("parts", ())
    packed = b"".join(base64.b64decode(vector) for *_, vector in parts)
    return unpack_vector(base64.b64decode(source["vector"])), Regions(
        packed, any(own[0] == "frame" for own in parts)
    )


def _shot_fields(photo: StoredPhoto) -> Json:
    """`shot_state` is all that `join_shots` reads of most photos, and `shot_mark` its hash, for the engine to sum."""
    shot, role = photo.shot, role_of(photo)
    if not (shot or role):
        return {}
    state = orjson.dumps([role, meeting_keys(photo), signature(photo), shot and shot.signature])
    return {
        "shot": shot and vars(shot) | {"files": [_file_source(file) for file in shot.files]},
        "shot_state": state.decode(),
        "shot_mark": int.from_bytes(hashlib.sha256(state).digest()[:3]),
        "joinable": bool(shot) or role != "still",
    }


def _shot(source: Json | None) -> Shot | None:
    if not source:
        return None
    files = tuple(map(_file, source["files"]))
    return Shot(tuple(source["ids"]), files, tuple(source["verdicts"]), source["signature"])


def _place_fields(photo: StoredPhoto) -> Json:
    facts = _facts(photo)
    return {
        "place": _distinct(name for level in PLACE_LEVELS[1:] for name in facts.get(level, ())),
        "place_keys": facts.get(PLACE_KEYS, []),
    }


def _file_source(file: StoredFile) -> Json:
    return vars(file) | {
        "path": stored_path(file.path),
        "keywords": _keyword_sources(file.keywords),
        "extractions": _extraction_sources(file.extractions),
        "regions": [vars(own) for own in file.regions],
    }


def _file(source: Json) -> StoredFile:
    converted: dict[str, Any] = {
        "path": real_path(source["path"]),
        "location": source["location"] and tuple(source["location"]),
        "keywords": _keywords(source["keywords"]),
        "context": tuple(source["context"]),
        "mirrored": tuple(source["mirrored"]),
        "extractions": _extractions(source["extractions"]),
        "regions": boxed(Region, source.get("regions")),
    }
    return StoredFile(**(source | converted))


def _keyword_sources(keywords: Iterable[Keyword]) -> list[Json]:
    return [vars(own) | {"source": own.source and stored_path(own.source)} for own in keywords]


def _keywords(sources: Iterable[Json]) -> tuple[Keyword, ...]:
    return tuple(
        Keyword(
            own["word"],
            own["origin"],
            tuple(own["ancestors"]),
            own["kind"],
            own["source"] and real_path(own["source"]),
        )
        for own in sources
    )


def _extraction_sources(extractions: Mapping[str, Extraction]) -> Json:
    return {
        name: {
            "version": own.version,
            "fields": own.fields,
            "vector": _base64(own.packed_vector),
            "parts": [[part.kind, part.box, part.time, _base64(part.packed_vector)] for part in own.parts],
        }
        for name, own in extractions.items()
    }


def _extractions(sources: Json) -> dict[str, Extraction]:
    return {
        name: Extraction(
            own["version"],
            own["fields"],
            base64.b64decode(own["vector"]),
            tuple(
                Part(kind, box and tuple(box), time, base64.b64decode(vector))
                for kind, box, time, vector in own["parts"]
            ),
        )
        for name, own in sources.items()
    }


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _facts(photo: StoredPhoto, left_out: Container[str] = ()) -> dict[str, list[str]]:
    facts: dict[str, list[str]] = {}
    files = photo.current_files + photo.companions
    for extractions in (photo.extractions, *(file.extractions for file in files)):
        for extraction in extractions.values():
            for field, texts in extraction.fields.items():
                facts[field] = _distinct([*facts.get(field, ()), *texts])
    return {field: texts for field, texts in facts.items() if field not in left_out}


def _annotation_source(annotation: Annotation) -> Json:
    """`tag_words` starts with the tags, and `scores` has a number for each of its words."""
    scored = dict(annotation.tags + annotation.parents)
    return {
        "tags": [word for word, _ in annotation.tags],
        "tag_words": list(scored),
        "scores": list(scored.values()),
        "weights": weights_source(scored | dict(annotation.likely)),
        "likely": [{"word": word, "score": score} for word, score in annotation.likely],
        **{field: getattr(annotation, field) for field in _WORD_LISTS},
        "said_people": {"present": annotation.people, "absent": annotation.absent},
    }


def _standing_tags(photo: StoredPhoto) -> list[str]:
    """A rejected word stays among the tags until the model has learnt from it."""
    rejected = {word_key(own.word) for own in photo.rejections}
    scored = photo.annotation.tags + photo.annotation.parents
    return [word for word, _ in scored if not rejected or word_key(word) not in rejected]


def review_states(photo: StoredPhoto) -> list[str]:
    """A photo is reviewed once no tag of it is a guess. One with no tag needs some word from its owner for that."""
    tags = photo.annotation.tags
    is_open = any(score < 1 for _, score in tags) or not (tags or photo.is_corrected or photo.is_passed)
    return ["tagged" if tags else "untagged", "unreviewed" if is_open else "reviewed"]


def _checked_tags(photo: StoredPhoto) -> list[str]:
    """The judged tags that are now confirmed, as `+word`, or rejected, as `-word`."""
    verdicts = {"+": photo.annotation.keyword_words, "-": photo.annotation.rejected_words}
    return [sign + word for word in photo.judged_tags for sign in verdicts if word in verdicts[sign]]


def _annotation(source: Json) -> Annotation:
    scored = tuple(zip(source["tag_words"], source["scores"], strict=True))
    tags = len(source["tags"])
    lists = {field: tuple(source[field]) for field in _WORD_LISTS}
    if said := source.get("said_people"):
        lists |= {"people": tuple(said["present"]), "absent": tuple(said["absent"])}
    likely = tuple((own["word"], own["score"]) for own in source["likely"])
    return Annotation(scored[:tags], scored[tags:], likely=likely, **lists)


def dates_taken(photo: StoredPhoto) -> list[str]:
    """Those of its copies, the earliest first, by which it is sorted. A shot has the date of its first photo."""
    own = _distinct(file.taken for file in photo.present_files or photo.current_files)
    return sorted(own or _distinct(file.taken for file in photo.companions))


def _file_fields(photo: StoredPhoto) -> Json:
    own = photo.present_files or photo.current_files
    files = own + photo.companions
    # Dates are searched in the camera's local time, so the offset is cut off.
    taken = _distinct(date[:19] for date in dates_taken(photo))
    folders = _distinct(os.path.dirname(file.path) for file in files)
    points = _distinct(file.location for file in files)
    return {
        "path": [stored_path(file.path) for file in photo.current_files],
        "excluded": [stored_path(file.path) for file in photo.files if file.state == "excluded"],
        "folder": [stored_path(folder) for folder in folders],
        "folders": _distinct(
            stored_path(str(level)) for folder in folders for level in (folder, *PurePath(folder).parents)
        ),
        "missing": not photo.present_files,
        "listed": photo.is_listed,
        "taken": taken,
        "first_taken": taken[0] if taken else None,
        "month_day": _distinct(int(date[5:7] + date[8:10] or 0) for date in taken),
        "year": _distinct(int(date[:4]) for date in taken),
        "location": [{"lat": lat, "lon": lon} for lat, lon in points],
        # Not every engine has the module that aggregates a `geo_point`.
        "latitude": [latitude for latitude, _ in points],
        "longitude": [longitude for _, longitude in points],
        "tile": [Tile.at(*point).codes.start for point in points],
        "camera": _distinct(file.camera for file in own) or _distinct(file.camera for file in files),
        "rating": _distinct(file.rating for file in files),
        # All that a rescan needs, which the engine hands out far faster than whole documents.
        "stamps": [
            orjson.dumps([stored_path(file.path), file.stamp, file.state, _versions(photo, file)]).decode()
            for file in photo.files
            if file.state != "replaced"
        ],
    }


def _versions(photo: StoredPhoto, file: StoredFile) -> dict[str, str]:
    return {name: own.version for name, own in {**photo.extractions, **file.extractions}.items()}


def verdicts_of(photo: StoredPhoto) -> list[str]:
    """Its confirmed words as `+word` and its rejected ones as `-word`, sorted."""
    confirmed = {f"+{own.word}" for own in photo.added_keywords if own.origin == "user"}
    return sorted(confirmed | {f"-{own.word}" for own in photo.rejections})


def _evidence_fields(photo: StoredPhoto, texts: dict[str, list[str]]) -> Json:
    """`evidence` is a hash of all that the model reads but `verdicts`, small enough for the engine to sum exactly."""
    keywords = photo.keywords() if photo.current_files else []
    given = [own for file in photo.current_files + photo.companions for own in file.keywords]
    given += [own for own in photo.added_keywords if own.origin != "user"]
    given += (
        replace(photo, rejections=(), annotation=Annotation()).named_regions() if photo.face_regions else []
    )
    read: list[object] = [photo.id, photo.recipe, bool(photo.current_files)]
    read += dict.fromkeys((own.word, own.ancestors, own.kind, own.origin == "labels") for own in given)
    read += [texts[field] for field in ("title", "caption", "names", "context")]
    read += _facts(photo).get("printed", [])
    read += [FACES] if FACES in photo.extractions and photo.extractions[FACES].parts else []
    return {
        "keywords": _distinct(keyword.word for keyword in keywords),
        "rejections": _distinct(rejection.word for rejection in photo.rejections),
        "verdicts": verdicts_of(photo),
        "corrected": photo.is_corrected,
        "teaches": bool(given or texts["title"] or texts["caption"]),
        "evidence": int.from_bytes(hashlib.sha256(orjson.dumps(read)).digest()[:3]),
    }


def _distinct(values: Iterable[_T | None]) -> list[_T]:
    return [value for value in dict.fromkeys(values) if value]
