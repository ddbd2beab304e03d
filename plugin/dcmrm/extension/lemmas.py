"""Lemmas, parts of speech and named entities, from a spaCy pipeline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from spacy.language import Language
from spacy.tokens import Doc, Token

from dcmrm.errors import ModelError
from dcmrm.extension.passages import Passage
from dcmrm.extension.terms import CONTENT, ENTITY, NOUNS, Tagged, Term

# Lemmas, parts of speech and entities do not depend on these.
UNUSED_COMPONENTS = ("parser", "senter")

# spaCy's rate levels off here; its memory keeps growing with the batch.
BATCH_SIZE = 128

_AMOUNTS = frozenset({"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"})


class Lemmatiser:
    """Reads one language."""

    def __init__(self, pipeline: Language) -> None:
        if not pipeline.has_pipe("lemmatizer"):
            raise ModelError(
                f"The spaCy model {pipeline.meta['lang']}_{pipeline.meta['name']} gives no lemmas. "
                "Install a model for this language that has a lemmatizer."
            )
        self._pipeline = pipeline
        self._plurals = _Plurals(pipeline)
        self._beside_entities = [
            name
            for name, part in pipeline.pipeline
            if "ner" not in (name, *getattr(part, "listening_components", ()))
        ]

    @property
    def language(self) -> str:
        return str(self._pipeline.lang)

    def listed(self, *parts: str) -> frozenset[str]:
        """The model's own list of each part of speech, such as `noun`, if it has one."""
        lookups = getattr(self._pipeline.get_pipe("lemmatizer"), "lookups", None)
        table = lookups.get_table("lemma_index", {}) if lookups else {}
        return frozenset(word for part in parts for word in table.get(part, ()))

    def tag(self, passages: Iterable[Passage]) -> Iterator[Tagged]:
        stream = iter(passages)
        while batch := list(islice(stream, BATCH_SIZE)):
            # Without a zone, spaCy keeps every string that it has ever seen.
            with self._pipeline.memory_zone():
                documents = self._pipeline.pipe(
                    [p.text for p in batch], batch_size=BATCH_SIZE, disable=["ner"]
                )
                tagged = [Tagged(p, self.terms(d)) for p, d in zip(batch, documents, strict=True)]
            yield from tagged

    def tag_entries(self, entries: Iterable[str]) -> Iterator[tuple[Term, ...]]:
        """The terms of keywords or queries, read as nouns: alone, `rose` and `building` pass for verbs."""
        lemmatize = self._pipeline.get_pipe("lemmatizer")
        for document in self._pipeline.pipe(entries, batch_size=BATCH_SIZE, disable=["ner", "lemmatizer"]):
            for token in document:
                if token.is_alpha and (len(document) == 1 or not token.is_stop):
                    token.pos_, token.lemma = "NOUN", 0
                    token.set_morph(None)  # type: ignore[attr-defined]
            yield self.terms(lemmatize(document))

    def with_entities(self, passages: Sequence[Tagged]) -> tuple[Tagged, ...]:
        """The passages with their named entities, which cost as much as tagging."""
        found = list(passages)
        named = [at for at, tagged in enumerate(passages) if _may_name(tagged)]
        if named and self._pipeline.has_pipe("ner"):
            texts = [passages[at].passage.text for at in named]
            with self._pipeline.memory_zone():
                documents = self._pipeline.pipe(texts, batch_size=BATCH_SIZE, disable=self._beside_entities)
                for at, document in zip(named, documents, strict=True):
                    found[at] = replace(found[at], entities=_entities(document))
        return tuple(found)

    def terms(self, document: Doc) -> tuple[Term, ...]:
        """The terms of a document that the pipeline has tagged."""
        return tuple(self._term(token) for token in document if any(map(str.isalnum, token.text)))

    def _term(self, token: Token) -> Term:
        form, lemma, pos = token.text.lower(), token.lemma_.lower(), token.pos_
        if form == lemma and pos in CONTENT and (singular := self._plurals.singular(form, pos)):
            lemma, pos = singular, "PROPN" if pos == "PROPN" else "NOUN"
        elif pos == "NOUN" and form != lemma:
            lemma = self._plurals.irregular(form) or lemma  # Of `leaf` and `leave`, spaCy takes the last.
        return Term(form, lemma or form, pos, token.idx)


class _Plurals:
    """Recovers plurals that the tagger misreads, from the dictionary inside the model.

    The small English model takes `geese` for an adjective like `Chinese`, and leaves `Herons` as a name.
    """

    def __init__(self, pipeline: Language) -> None:
        lookups = getattr(pipeline.get_pipe("lemmatizer"), "lookups", None)
        # The rules below are English ones: in French they would make `pari` of `Paris`.
        is_english = pipeline.lang == "en"
        tables = {name: lookups.get_table(name) for name in lookups.tables} if lookups and is_english else {}
        lemmas = tables.get("lemma_index", {})
        self._irregular = tables.get("lemma_exc", {}).get("noun", {})
        self._nouns = frozenset(lemmas.get("noun", ()))
        self._others = frozenset([*lemmas.get("adj", ()), *lemmas.get("verb", ())])

    def irregular(self, form: str) -> str | None:
        return str(self._irregular[form][0]) if form in self._irregular else None

    def singular(self, form: str, pos: str) -> str | None:
        if form in self._nouns or form in self._others:
            return None
        if singular := self.irregular(form):
            return singular
        if pos in NOUNS and len(form) > 3 and form.endswith("s") and form[:-1] in self._nouns:
            return form[:-1]
        return None


def _may_name(tagged: Tagged) -> bool:
    text = tagged.passage.text
    return any(text[term.start].isupper() and (term.start or term.pos == "PROPN") for term in tagged.terms)


def _entities(document: Doc) -> tuple[Term, ...]:
    found = []
    for span in document.ents:
        name = span[1:] if span[0].is_stop else span
        if span.label_ not in _AMOUNTS and name.text[:1].isupper():
            text = name.text.lower().removesuffix("'s")
            found.append(Term(text, text, ENTITY, name.start_char))
    return tuple(found)
