"""The three levels: what the accepted text adds to the reference."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from dcmrm.extension.growth import Grower, Growth, Knowledge, Link
from dcmrm.extension.reference import Reference
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.extension.tally import Lemma, Tally, terms_of
from dcmrm.extension.terms import ENTITY, PHRASE, Tagged


@dataclass(frozen=True)
class NewTerm:
    """A term that the reference lacks, and its first place in the corpus: past level 1, that of any of its forms."""

    term: str
    level: int
    kind: str
    """`form` at level 1; `word`, `phrase` or `entity` at level 2; `synonym` or `related` at level 3."""
    count: int
    source: str
    line: int
    offset: int
    """In characters, within the passage."""
    passage: str
    of: str | None = None
    """The lemma of a form, or the term that a term of level 3 is close to."""
    route: str | None = None
    """At level 3, `direct` or `indirect`."""
    in_lexicon: bool = False
    """Whether it joins the lexicon, as a word or as a form of one."""


@dataclass(frozen=True)
class Level:
    level: int
    terms: int
    """The distinct forms of the paper's Terms1(D), Terms2(D) or Terms3(D)."""
    new_terms: int
    """Those that the reference lacks."""
    coefficient: float
    """`terms` over the reference's forms of the shared lemmas."""


@dataclass(frozen=True)
class Extension:
    levels: tuple[Level, ...]
    terms: tuple[NewTerm, ...]
    """By level, and then most frequent first."""
    growth: Growth
    shared: frozenset[str]
    """The lemmas that both corpora have."""
    close: frozenset[str]
    """The lemmas that level 3 brings in."""

    def level_of(self, lemmas: Collection[str]) -> int | None:
        """The level that brings in a passage with these lemmas, if one does."""
        if len(self.levels) > 1 and not self.shared.isdisjoint(lemmas):
            return 2
        return None if self.close.isdisjoint(lemmas) else 3


def extend_reference(
    reference: Reference,
    accepted: Callable[[], Iterable[Tagged]],
    knowledge: Knowledge,
    settings: ExtensionSettings,
    plurals: Iterable[tuple[str, str]] = (),
) -> Extension:
    """Reads the accepted passages up to three times, and keeps only counts.

    `plurals` are further pairs of a noun's form and its lemma, from text that was not accepted.
    """
    language = reference.language
    tally = Tally()
    for tagged in accepted():
        terms = terms_of(tagged, language)
        tally.add(tagged, terms, any(term.lemma in reference.forms for term in terms))
    shared = frozenset(tally.lemmas.keys() & reference.forms.keys())
    grower = Grower(tally, reference, knowledge, settings)
    grower.add_forms(plurals)
    if settings.level == 2:
        grower.add_words()
    elif settings.level == 3:
        grower.add_words_and_synonyms(accepted())
    growth = grower.growth
    close = frozenset(link.lemma for link in growth.links)

    reached = [set(shared), {name for name, lemma in tally.lemmas.items() if lemma.beside_shared}]
    reached.append(set(reached[1]))
    for tagged in accepted() if close else ():
        if not close.isdisjoint(lemmas := [term.lemma for term in terms_of(tagged, language)]):
            reached[2].update(tally.lemmas.keys() & lemmas)
    known = {form for forms in reference.forms.values() for form in forms}
    base = len({form for name in shared for form in reference.forms[name]})
    levels = []
    for level, names in enumerate(reached[: settings.level], start=1):
        forms = {form for name in names for form in tally.lemmas[name].forms}
        levels.append(Level(level, len(forms), len(forms - known), len(forms) / base if base else 0.0))
    new_terms = _new_terms(tally, reference, growth, settings.level, bool(knowledge.lexicon))
    return Extension(
        tuple(levels),
        tuple(sorted(new_terms, key=lambda t: (t.level, -t.count, t.term))),
        growth,
        shared,
        close,
    )


def _new_terms(
    tally: Tally, reference: Reference, growth: Growth, level: int, has_lexicon: bool
) -> Iterator[NewTerm]:
    links = {link.lemma: link for link in growth.links}
    for name, lemma in tally.lemmas.items():
        joins = name in growth.joined
        for form in lemma.forms.keys() - reference.forms[name] if name in reference.forms else ():
            is_form = form in growth.spellings
            yield NewTerm(
                form, 1, "form", lemma.forms[form], *_place(lemma, form), of=name, in_lexicon=is_form
            )
        link = links.get(name)
        if link and (link.is_synonym or not lemma.beside_shared):
            yield _linked(link, lemma, joins)
        elif level > 1 and (
            joins and has_lexicon if name in reference.forms else joins or lemma.beside_shared
        ):
            if link:
                yield _linked(link, lemma, joins=False)
            is_entity = lemma.first.pos == ENTITY or name in tally.entities
            # Most runs of adjectives and nouns are chance.
            if joins or is_entity or lemma.first.pos != PHRASE or lemma.count > 1:
                kind = "entity" if is_entity else "phrase" if lemma.first.pos == PHRASE else "word"
                yield NewTerm(
                    growth.joined.get(name, name), 2, kind, lemma.count, *_place(lemma), in_lexicon=joins
                )


def _linked(link: Link, lemma: Lemma, joins: bool) -> NewTerm:
    kind = "synonym" if link.is_synonym else "related"
    return NewTerm(
        link.term, 3, kind, lemma.count, *_place(lemma), link.target, link.route, joins or link.is_synonym
    )


def _place(lemma: Lemma, form: str | None = None) -> tuple[str, int, int, str]:
    passage, start = lemma.places[form or lemma.first.form]
    return passage.source, passage.line, start, passage.text
