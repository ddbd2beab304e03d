"""What is kept beside an index, so that its documents hold their tags and nothing more.

It lies in hidden indices whose names begin with `dcmrm-`. No template or pattern of the owner's is likely to
reach those.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import orjson

from dcmrm.engine.bulk import Action
from dcmrm.engine.client import Engine, Json
from dcmrm.engine.creation import put_index
from dcmrm.engine.documents import PAGE_SIZE, Documents, batches
from dcmrm.engine.lease import Lease
from dcmrm.engine.models import Models, words_of
from dcmrm.errors import EngineError, StateError
from dcmrm.foreign.tag_field import TagField
from dcmrm.words import Word

Verdict = Literal["confirm", "reject", "forget"]

_LEXICON = "lexicon"
_FIELDS = {"kind": {"type": "keyword"}, "extension": {"type": "integer"}, "hash": {"type": "integer"}}
_TAUGHT = {"terms": {"kind": ["correction", "extension"]}}


@dataclass(frozen=True)
class Correction:
    """What people have said of the documents with one id."""

    confirmed: Sequence[str] = ()
    rejected: Sequence[str] = ()


@dataclass(frozen=True)
class Extension:
    """What one corpus has added to the lexicon."""

    number: int
    corpora: Sequence[str]
    words: Sequence[Word]
    forms: dict[str, list[str]]


def digest(value: object, length: int = 16) -> str:
    """Hex digits that stand for anything that JSON can hold."""
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:length]


class OwnIndex:
    """One of the hidden indices. It is reached by an alias, so that no late write can make it anew."""

    def __init__(self, engine: Engine, name: str) -> None:
        self.documents = Documents(engine, name)
        self.index = f"{name}-1"

    def mapping(self) -> Json | None:
        """None if the index has not been made."""
        try:
            mapping: Json = self.documents.engine.request("GET", f"/{self.index}/_mapping")[self.index][
                "mappings"
            ]
        except EngineError as error:
            if error.status == 403:
                raise EngineError(
                    f"The engine forbids the use of {self.index}, which holds the model, the lexicon and the "
                    "vectors of the tags. Give this user or API key the same privileges on `dcmrm-*`.",
                    error.status,
                    error.kind,
                ) from error
            if error.status != 404:
                raise
            return None
        if "dcmrm" not in mapping.get("_meta", {}):
            raise StateError(
                f"The index {self.index} was not made by `annotate`, and is left alone. Rename it."
            )
        return mapping

    def create(self, fields: Json, settings: Json | None = None, **mapping: Json) -> None:
        """Several workers may try at once."""
        body = {
            "settings": {"hidden": True, "auto_expand_replicas": "0-1"} | (settings or {}),
            "aliases": {self.documents.name: {"is_hidden": True}},
            "mappings": {"_meta": {"dcmrm": 1}, "dynamic": False, **mapping}
            | {"properties": {"id": {"type": "keyword"}} | fields},
        }
        try:
            put_index(self.documents.engine, self.index, body)
        except EngineError as error:
            if error.kind != "resource_already_exists_exception":
                raise

    def delete(self) -> None:
        if self.mapping():
            self.documents.engine.request("DELETE", f"/{self.index}", None, {"ignore_unavailable": "true"})


class State(OwnIndex):
    """The model, the lexicon, the corrections, the extensions and the checkpoints of one field of tags."""

    @classmethod
    def own(cls, tags: TagField) -> "State":
        """That of the very name that the index was given by. A mapping's `meta` takes 50 characters."""
        name = tags.index.name
        return cls(
            tags.index.engine, f"dcmrm-{re.sub('[^a-z0-9_-]', '_', name[:30])}-{digest([name, tags.name], 8)}"
        )

    @classmethod
    def behind(cls, tags: TagField) -> list["State"]:
        """Those that the tags came from, though a run may have named an alias or one of its indices."""
        own = cls.own(tags)
        names = sorted(tags.state_names, key=lambda name: name != own.name)
        return [state for name in names if (state := cls(tags.index.engine, name)).mapping()]

    @classmethod
    def of(cls, tags: TagField) -> "State":
        """The one that holds the model."""
        for state in cls.behind(tags):
            if state.models.head():
                return state
        raise StateError(
            f"The index {tags.index.name} has no model for the field {tags.name}. Annotate it first."
        )

    @property
    def name(self) -> str:
        return self.documents.name

    @property
    def models(self) -> Models:
        return Models(self.documents)

    @cached_property
    def lease(self) -> Lease:
        """Held while the model or the extensions change."""
        return Lease(self.documents)

    def make(self) -> None:
        if not self.mapping():
            self.create(_FIELDS)

    def clear(self) -> None:
        """Delete all that can be made again. What people have taught stays."""
        if self.mapping():
            self.documents.refresh()
            if not self.documents.count(_TAUGHT):
                self.delete()
                return
            others = {"bool": {"must_not": [_TAUGHT, {"term": {"kind": "passage"}}]}}
            self.documents.delete(
                [hit["_id"] for hit in self.documents.hits({"query": others, "_source": False})]
            )
            self.documents.refresh()

    def lexicon(self) -> list[Word]:
        """That of the stored model, which is far larger."""
        found = self.documents.get([_LEXICON])
        return words_of(found[_LEXICON].source["words"]) if found else []

    def save_lexicon(self, words: Sequence[Word]) -> None:
        self.documents.put([{"id": _LEXICON, "words": words}])

    def taught(self) -> list[int]:
        """Changes with every correction and extension."""
        body = {"size": 0, "query": _TAUGHT, "aggs": {"own": {"stats": {"field": "hash"}}}}
        stats = self.documents.search(body)["aggregations"]["own"]
        return [stats["count"], int(stats["sum"])]

    def corrections(self, ids: Iterable[str]) -> dict[str, Correction]:
        """Those of the documents that have any, as last written."""
        found = self.documents.get(digest(own, 32) for own in ids).values()
        return {
            own.source["document"]: Correction(own.source["confirmed"], own.source["rejected"])
            for own in found
        }

    def corrected_ids(self) -> list[str]:
        return [own["document"] for own in self.records("correction")]

    def correct(self, ids: Iterable[str], spellings: Sequence[str], word: str, verdict: Verdict) -> None:
        """The verdict takes the place of any earlier one on these spellings of the word."""
        pending = {digest(own, 32): own for own in ids}
        while pending:
            found, actions = self.documents.get(pending), []
            for key, identifier in pending.items():
                old = found[key].source if key in found else {}
                lists = {
                    name: [own for own in old.get(name, ()) if own not in spellings]
                    + [word] * (verdict == says)
                    for name, says in (("confirmed", "confirm"), ("rejected", "reject"))
                }
                source = _record(key, "correction", {"document": identifier, **lists})
                if not any(lists.values()):
                    actions += [Action("delete", key, None, found[key].version)] if old else []
                elif old:
                    actions.append(Action("index", key, source, found[key].version))
                else:
                    actions.append(Action("create", key, source))
            written = self.documents.write(actions, refresh=True)
            written.raise_failures()
            pending = {key: pending[key] for key in written.conflicts}

    def extensions(self) -> list[Extension]:
        """Oldest first."""
        return [
            Extension(own["extension"], own["corpora"], words_of(own["words"]), own["forms"])
            for own in self.records("extension")
        ]

    def extended(self, words: Sequence[Word]) -> list[Word]:
        """A lexicon with what the extensions have added."""
        lexicon = {word.word: word for word in words}
        for extension in self.extensions():
            lexicon |= {word.word: word for word in extension.words if word.word not in lexicon}
            for name in extension.forms.keys() & lexicon.keys():
                forms = dict.fromkeys([*lexicon[name].forms, *extension.forms[name]])
                lexicon[name] = replace(lexicon[name], forms=tuple(forms))
        return list(lexicon.values())

    def add_extension(self, extension: Extension, passages: Iterable[str]) -> int:
        """Returns how many passages are new. They count once its record is written, which comes last."""
        self.remove_extension(extension.number)
        own = {"kind": "passage", "extension": extension.number}
        for page in batches(passages, PAGE_SIZE):
            sources: list[Json] = [{"id": digest(text, 32), "text": text} | own for text in page]
            self.documents.write(
                [Action("create", source["id"], source) for source in sources]
            ).raise_failures()
        values = {"extension": extension.number} | {
            key: vars(extension)[key] for key in ("corpora", "words", "forms")
        }
        self.documents.put([_record(f"extension-{extension.number:08}", "extension", values)])
        self.documents.refresh()
        return self.documents.count({"term": {"extension": extension.number}}) - 1

    def remove_extension(self, number: int) -> None:
        """Also clears what a killed one has left."""
        self.documents.delete([f"extension-{number:08}"])
        self.documents.refresh()
        hits = self.documents.hits({"query": {"term": {"extension": number}}, "_source": False})
        self.documents.delete(hit["_id"] for hit in hits)
        self.documents.refresh()

    def passages(self) -> Iterator[str]:
        numbers = {extension.number for extension in self.extensions()}
        return (own["text"] for own in self.records("passage") if own["extension"] in numbers)

    def records(self, kind: str) -> Iterator[Json]:
        return (own.source for own in self.documents.scan({"term": {"kind": kind}}))


def _record(identifier: str, kind: str, values: Json) -> Json:
    """The hash is small enough for the engine to sum exactly."""
    return {"id": identifier, "kind": kind, "hash": int(digest(values, 6), 16)} | values
