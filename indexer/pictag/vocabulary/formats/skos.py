"""SKOS and SKOS-XL, in Turtle, N-Triples, RDF/XML or JSON-LD. The file is read as a stream of statements."""

import io
import mmap
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, parse, serialize

from dcmrm.progress import Advance, Progress
from dcmrm.words import Word
from pictag.vocabulary.entries import MAX_NOTE_LENGTH, Entries, Malformed, check_size, tidy

MAX_MEGABYTES = 500
SYNTAXES = {
    "turtle": RdfFormat.TURTLE,
    "ntriples": RdfFormat.N_TRIPLES,
    "rdfxml": RdfFormat.RDF_XML,
    "jsonld": RdfFormat.JSON_LD,
}

_SKOS, _XL = "http://www.w3.org/2004/02/skos/core#", "http://www.w3.org/2008/05/skos-xl#"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_DEPRECATED = "http://www.w3.org/2002/07/owl#deprecated"
_OWN = "urn:pictag:"
_HINT, _TERM, _SCHEME = f"{_OWN}hint", f"{_OWN}term:", f"{_OWN}lexicon"
_LABELS, _NOTES = ("prefLabel", "altLabel", "hiddenLabel"), ("scopeNote", "definition")
_LITERALS = {_SKOS + name: name for name in (*_LABELS, *_NOTES)} | {_HINT: "hint"}
_XL_LABELS = {_XL + name: name for name in _LABELS}
_COLLECTIONS = {
    f"{_SKOS}Collection",
    f"{_SKOS}OrderedCollection",
    "http://purl.org/iso25964/skos-thes#ThesaurusArray",
}
_SUPERORDINATE = "http://purl.org/iso25964/skos-thes#superOrdinate"
_UP, _DOWN = {f"{_SKOS}broader", _SUPERORDINATE}, {f"{_SKOS}narrower", f"{_SKOS}member"}
_GROWING_ENTITY = re.compile(rb"""<!ENTITY(?![^"'&]{1,100}+(?:"[^"&]{0,200}"|'[^'&]{0,200}'))""")


@dataclass(slots=True)
class _Concept:
    literals: dict[tuple[str, str, str], None] = field(default_factory=dict)
    parents: dict[str, None] = field(default_factory=dict)
    is_collection: bool = False

    def texts(self, names: Sequence[str], language: str | None = None) -> list[str]:
        return [text for name, own, text in self.literals if name in names and language in (None, _base(own))]


class _Counted(io.RawIOBase):
    """Reports how much of a file has been read."""

    def __init__(self, file: IO[bytes], advance: Advance) -> None:
        self._file, self._advance = file, advance

    def read(self, size: int = -1) -> bytes:
        data = self._file.read(size)
        self._advance(len(data))
        return data


def read(path: Path, head: bytes, syntax: str, language: str | None, progress: Progress) -> Entries:
    """Terms are the preferred labels in `language`. All other labels, in any language, are synonyms."""
    if (size := path.stat().st_size) > MAX_MEGABYTES * 1_000_000:
        raise Malformed(f"it is over the limit of {MAX_MEGABYTES} MB. Export the branch that you use.")
    if syntax == "rdfxml":
        _refuse_growing_entities(path)
    with path.open("rb") as file, progress.task("Reading the vocabulary", size, "bytes") as advance:
        file.seek(3 * head.startswith(b"\xef\xbb\xbf"))
        stream: Any = _Counted(file, advance)
        try:
            concepts = _concepts(parse(stream, SYNTAXES[syntax], base_iri="file:///vocabulary", lenient=True))
        except SyntaxError as error:
            raise Malformed(f"it is not valid {SYNTAXES[syntax].name}: {error.msg}") from error
    if not concepts:
        raise Malformed("it is RDF, but has no SKOS concept with a `skos:prefLabel`. Export it as SKOS.")
    return _entries(concepts, language)


def write(words: Sequence[Word], file: IO[bytes], syntax: str) -> None:
    prefixes = {"skos": _SKOS, "isothes": _SUPERORDINATE.removesuffix("superOrdinate")}
    serialize(_triples(words), file, SYNTAXES[syntax], prefixes=prefixes)


def _refuse_growing_entities(path: Path) -> None:
    """Entities are short names for namespaces. One that is long, or made of others, can grow to any size."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if _GROWING_ENTITY.search(data):
            raise Malformed("its DOCTYPE has an entity that is long, or made of others. Save it as Turtle.")


def _concepts(statements: Any) -> dict[str, _Concept]:
    """What has a preferred label, by its URI, but for the schemes and what is deprecated."""
    concepts: dict[str, _Concept] = defaultdict(_Concept)
    left_out: set[str] = set()
    forms: dict[str, tuple[str, str]] = {}
    links: list[tuple[str, str, str]] = []
    for statement in statements:
        subject, predicate, target = statement.subject.value, statement.predicate.value, statement.object
        if isinstance(target, Literal):
            if name := _LITERALS.get(predicate):
                concepts[subject].literals[
                    name, target.language or "", tidy(target.value)[:MAX_NOTE_LENGTH]
                ] = None
            elif predicate == f"{_XL}literalForm":
                forms[subject] = target.language or "", tidy(target.value)
            elif predicate == _DEPRECATED and target.value in ("true", "1"):
                left_out.add(subject)
        elif predicate in _XL_LABELS:
            links.append((subject, _XL_LABELS[predicate], target.value))
        elif not isinstance(target, Triple):
            _relate(concepts, left_out, subject, predicate, target.value)
        # Notes and links also belong to things that are no concepts.
        check_size(len(concepts) // 2)
    for subject, name, label in links:
        if label in forms:
            concepts[subject].literals[name, *forms[label]] = None
    return {
        uri: own for uri, own in concepts.items() if uri not in left_out and any(own.texts(["prefLabel"]))
    }


def _relate(
    concepts: dict[str, _Concept], left_out: set[str], subject: str, predicate: str, other: str
) -> None:
    if predicate in _UP:
        concepts[subject].parents[other] = None
    elif predicate in _DOWN:
        concepts[other].parents[subject] = None
    elif predicate == _TYPE and other in _COLLECTIONS:
        concepts[subject].is_collection = True
    elif predicate == _TYPE and other == f"{_SKOS}ConceptScheme":
        left_out.add(subject)


def _entries(concepts: dict[str, _Concept], asked: str | None) -> Entries:
    entries = Entries()
    counts = Counter(
        _base(own[1]) for each in concepts.values() for own in each.literals if own[0] == "prefLabel"
    )
    languages = sorted(counts, key=lambda own: (-counts[own], own != "en", own))
    if asked and (asked := _base(asked)) not in languages and languages != [""]:
        listed = ", ".join(sorted(filter(None, languages)))
        raise Malformed(f"it has no labels in the language {asked!r}. Give one of these: {listed}.")
    if not asked and len(named := list(filter(None, languages))) > 1:
        entries.remarks.append(
            f"Its labels in {named[0]!r} are the terms, and those in {', '.join(named[1:])} find them. "
            "Choose another language with --lang."
        )
    order = list(dict.fromkeys([asked or languages[0], "", *languages]))
    labels = {
        uri: next(text for language in order for text in own.texts(["prefLabel"], language) if text)
        for uri, own in concepts.items()
    }
    names = _distinct_names(concepts, labels)
    for uri, concept in concepts.items():
        entry = entries.add(names[uri])
        entry.add_forms(filter(None, concept.texts(_LABELS)))
        notes = (text for language in order for name in _NOTES for text in concept.texts([name], language))
        entry.add_note(next(notes, ""))
        entry.hint, entry.is_heading = next(iter(concept.texts(["hint"])), None), concept.is_collection
        if not uri.startswith(_TERM):
            entry.uri = uri if ":" in uri else None
            entry.literals = tuple(own for own in concept.literals if own[0] != "hint" and own[2])
        for parent in concept.parents:
            if parent in names and parent != uri:
                entries.link(entry.word, names[parent])
    return entries


def _distinct_names(concepts: dict[str, _Concept], labels: dict[str, str]) -> dict[str, str]:
    """Concepts that share a label are told apart by a parent, as `Cranes (Birds)`, or else by a number."""
    uses, names = Counter(labels.values()), dict(labels)
    for uri in sorted(uri for uri, label in labels.items() if uses[label] > 1):
        parent = min((labels[own] for own in concepts[uri].parents if own in labels), default=None)
        name = base = f"{labels[uri]} ({parent})" if parent else labels[uri]
        while uses[name]:
            uses[base] += 1
            name = f"{base} ({uses[base] - 1})"
        names[uri], uses[name] = name, 1
    return names


def _triples(words: Sequence[Word]) -> Iterator[Triple]:
    nodes = {word.word: _node(word) for word in words}
    headings, scheme = {word.word for word in words if word.is_heading}, NamedNode(_SCHEME)

    def skos(name: str) -> NamedNode:
        return NamedNode(_SKOS + name)

    yield Triple(scheme, NamedNode(_TYPE), skos("ConceptScheme"))
    for word in words:
        node = nodes[word.word]
        yield Triple(node, NamedNode(_TYPE), skos("Collection" if word.is_heading else "Concept"))
        yield Triple(node, skos("inScheme" if word.parents or word.is_heading else "topConceptOf"), scheme)
        literals = word.literals or (("prefLabel", "", word.word),)
        written = {text for _, _, text in literals}
        literals += tuple(("altLabel", "", form) for form in word.forms if form not in written)
        literals += (("scopeNote", "", word.note),) if word.note and word.note not in written else ()
        for name, language, text in literals:
            yield Triple(node, skos(name), Literal(text, language=language or None))
        if word.hint:
            yield Triple(node, NamedNode(_HINT), Literal(word.hint))
        for parent in word.parents:
            if parent in headings:
                yield Triple(nodes[parent], skos("member"), node)
            else:
                yield Triple(
                    node, NamedNode(_SUPERORDINATE) if word.is_heading else skos("broader"), nodes[parent]
                )


def _node(word: Word) -> NamedNode:
    """A word without a valid URI gets one of pictag's."""
    try:
        return NamedNode(word.uri or "")
    except ValueError:
        return NamedNode(_TERM + quote(word.word, safe=""))


def _base(language: str) -> str:
    return re.split("[-_]", language.lower())[0]
