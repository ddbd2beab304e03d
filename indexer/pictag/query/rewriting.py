"""Finding the dates, the places and the word `videos` among a query's terms, before the rest goes to the lexicon.

What can only be a date or a place becomes a condition. What is also an ordinary word, as `turkey` and `winter`
are, stays a plain term that the place or the date satisfies too.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from pictag.places.names import Name, named, place_key, qualified_key
from pictag.places.towns import Town, Towns
from pictag.query.dates import MAX_WORDS, Calendar, may_start_a_date, read_dates
from pictag.query.english import is_english, one_letter_off, spelled_words
from pictag.query.filters import Dates, bare_date_filter, point_of, split_radius
from pictag.query.syntax import Term

_NAME_WORDS = 5
_BEFORE_DATE = ("in", "on", "at", "during", "from", "of")
_BEFORE_PLACE = ("in", "at", "from", "near", "around")
_DATE_FIELD = re.compile(r"(?:date|taken|year|(before|after)):(.+)", re.IGNORECASE | re.DOTALL)
# With fewer letters, too much that is printed is one letter away.
_MISREAD_LETTERS = range(5, 40)
_PUNCTUATION = ",;.!?"


@dataclass(frozen=True)
class Context:
    """What the reading of a query depends on, besides its text."""

    calendar: Calendar
    is_word: Callable[[str], bool]
    """Whether the lexicon has a text, with the owner's keywords."""
    places_among: Callable[[Collection[str]], Collection[str]]
    """Those of some keys of places that photos have."""
    has_videos: Callable[[], bool]
    has_printed_text: bool


def rewritten(terms: Sequence[Term], context: Context) -> list[Term]:
    """The terms with what they mean as dates, places and printed text."""
    terms = _with_videos(_PlaceReader(list(_with_dates(terms, context)), context).terms(), context)
    return [_with_misreadings(term) for term in terms] if context.has_printed_text else terms


def _run(terms: Sequence[Term], start: int, longest: int) -> list[str]:
    """The texts of a term and of the plain ones that follow it."""
    texts = [terms[start].text]
    for term in terms[start + 1 : start + longest]:
        if not term.is_bare or term.is_alternative:
            break
        texts.append(term.text)
    return texts


def _is_inside_word(terms: Sequence[Term], start: int, end: int, context: Context) -> bool:
    """Whether the lexicon has a longer phrase around these terms, such as `Christmas tree` or `Boston terrier`."""
    return any(
        context.is_word(" ".join(texts[:length]))
        for first in range(max(start - 2, 0), start + 1)
        if terms[first].is_bare
        for texts in [_run(terms, first, end - first + 2)]
        for length in range(end - first + (first == start), len(texts) + 1)
    )


def _first_of(terms: Sequence[Term]) -> Term:
    """The first, standing where they all do."""
    return replace(terms[0], span=(terms[0].span[0], terms[-1].span[1]))


def _follows(terms: Sequence[Term], words: Collection[str]) -> bool:
    return bool(terms) and terms[-1].is_bare and terms[-1].text.lower() in words


def _ends_phrase(terms: Sequence[Term], end: int) -> bool:
    """Whether no plain word goes on from the term before `end`, as `coat` does in `in winter coat`."""
    following = _run(terms, end - 1, 2)[1:]
    return (
        not following
        or terms[end - 1].text[-1] in _PUNCTUATION
        or following[0].lower() in (*_BEFORE_DATE, *_BEFORE_PLACE, "with", "and")
        or following[0][0].isdigit()
    )


def _append(done: list[Term], term: Term, prepositions: Collection[str]) -> None:
    """A condition takes the place of the `in` or `taken in` before it."""
    for words in (prepositions, ("taken", "shot")):
        if term.is_alternative or not _follows(done, words):
            break
        before = done.pop()
        term = replace(term, is_alternative=before.is_alternative, span=(before.span[0], term.span[1]))
    done.append(term)


def _with_dates(terms: Sequence[Term], context: Context) -> list[Term]:
    done: list[Term] = []
    start = 0
    while start < len(terms):
        length, dates = _dates_at(terms, start, context.calendar)
        end = start + length
        term = _first_of(terms[start:end])
        if dates and dates.is_yearly and context.is_word(dates.text):
            # `June` may be the owner's daughter.
            dates = replace(dates, is_also_a_word=True)
        if not dates or (term.is_bare and _is_inside_word(terms, start, end, context)):
            done += terms[start:end]
        elif length == 1 and bare_date_filter(term.text) and not _follows(done, _BEFORE_DATE):
            done.append(replace(term, dates=dates))
        elif _DATE_FIELD.fullmatch(term.text):
            exact = replace(dates, may_be_written=False)
            done.append(replace(term, text=dates.text, field="date", is_quoted=False, dates=exact))
        elif not dates.is_also_a_word:
            _append(done, replace(term, text=dates.text, field="date", dates=dates), _BEFORE_DATE)
            done[-1:] = _as_named_year(done[-1], dates, context)
        elif term.is_negated or (_follows(done, _BEFORE_DATE[:4]) and _ends_phrase(terms, end)):
            _append(done, replace(term, text=dates.text, is_quoted=True, dates=dates), _BEFORE_DATE)
        else:
            done += [replace(own, dates=dates) for own in terms[start:end]]
        start = end
    return done


def _dates_at(terms: Sequence[Term], start: int, calendar: Calendar) -> tuple[int, Dates | None]:
    """The longest date that begins at a term, and its number of terms."""
    term = terms[start]
    # The parser has left `date:"last summer"` as plain words.
    field = _DATE_FIELD.fullmatch(term.text)
    if term.field or (term.is_quoted and not term.is_negated):
        return 1, None
    texts = _run(terms, start, MAX_WORDS if term.is_bare else 1)
    first = f"{field[1] or ''} {field[2]}".split() if field else texts[0].split()
    if first and may_start_a_date(first[0]):
        for length in range(len(texts), 0, -1):
            if dates := read_dates([*first, *texts[1:length]], calendar):
                return length, dates
    return 1, None


def _as_named_year(term: Term, dates: Dates, context: Context) -> list[Term]:
    """`christmas 2019` also finds that year's photos with the keyword or tag `Christmas`, whatever their day."""
    name, _, year = dates.text.rpartition(" ")
    years = read_dates([year], context.calendar)
    yearly = read_dates(name.split(), context.calendar)
    if not (yearly and yearly.is_also_a_word and years and context.is_word(name)):
        return [term]
    if (
        term.is_negated
        or term.is_alternative
        or {day.year for own in dates.spans for day in own} != {int(year)}
    ):
        return [term]
    return [
        Term(name, is_quoted=True, dates=dates, span=term.span),
        Term(year, "date", dates=replace(years, text=dates.text), span=term.span),
    ]


class _PlaceReader:
    """Asks the gazetteer and the index once for all the runs of words that could be a name."""

    def __init__(self, terms: Sequence[Term], context: Context) -> None:
        self._terms, self._context = terms, context
        keys = {key for start in range(len(terms)) for _, key in self._candidates(start)}
        # No town is known by another name that is an English word, so a list of words needs no gazetteer.
        is_prose = any(term.field or term.text.lower() in _BEFORE_PLACE for term in terms)
        self._names = named(key for key in keys if is_prose or not is_english(key))
        keys |= {own.key for names in self._names.values() for own in names}
        self._present = context.places_among(keys) if keys else ()

    def terms(self) -> list[Term]:
        done: list[Term] = []
        start = 0
        while start < len(self._terms):
            term, candidates = self._terms[start], list(self._candidates(start))
            length, key = next(
                (own for own in candidates if self._is_place(start, *own, done)),
                candidates[-1] if candidates and term.field else (1, ""),
            )
            text = " ".join(own.text for own in self._terms[start : start + length])
            term = _first_of(self._terms[start : start + length])
            if term.field == "near" and key:
                done.append(self._near(replace(term, text=text), key))
            elif term.field or not key:
                done.append(replace(term, text=text, places=self._keys(key)))
            elif not term.is_bare or self._is_sure(start, length, key, done):
                sure = replace(term, text=text.rstrip(_PUNCTUATION), is_quoted=True, places=self._keys(key))
                _append(done, sure, _BEFORE_PLACE)
            else:
                done += [replace(own, places=self._keys(key)) for own in self._terms[start : start + length]]
            start += length
        return done

    def _candidates(self, start: int) -> Iterator[tuple[int, str]]:
        """The runs of terms from here on, the longest first, as their lengths and keys."""
        term = self._terms[start]
        if term.is_exact or term.field not in (None, "place", "near") or point_of(split_radius(term.text)[0]):
            return
        texts = _run(self._terms, start, 1 if term.is_quoted else _NAME_WORDS)
        for length in range(len(texts), 0, -1):
            text = " ".join(texts[:length])
            if term.field == "near":
                text = split_radius(text)[0].partition(",")[0] if length == 1 else split_radius(text)[0]
            if (key := place_key(text)) and not any(own[-1] in ",;|" for own in texts[: length - 1]):
                yield length, key

    def _keys(self, key: str) -> tuple[str, ...]:
        return (key, *(own.key for own in self._names.get(key, ()))) if key else ()

    def _is_present(self, key: str) -> bool:
        return any(own in self._present for own in self._keys(key))

    def _is_ordinary(self, start: int, length: int, key: str) -> bool:
        typed = " ".join(own.text for own in self._terms[start : start + length])
        return is_english(key) or self._context.is_word(typed)

    def _is_place(self, start: int, length: int, key: str, done: Sequence[Term]) -> bool:
        """A place where no photo was taken counts only if nothing else can be meant, unlike in `Panama hat`."""
        term, names, end = self._terms[start], self._names.get(key, []), start + length
        if term.field:
            return self._is_present(key) or bool(names)
        if term.is_bare and _is_inside_word(self._terms, start, end, self._context):
            return False
        if self._is_present(key):
            return True
        if not (term.is_bare and any(own.is_well_known for own in names)):
            return False
        is_capital, is_last = term.text[0].isupper(), _ends_phrase(self._terms, end)
        if _follows(done, _BEFORE_PLACE) and is_last and (is_capital or not is_english(key)):
            return is_capital or not self._is_ordinary(start, length, key)
        is_meant = is_capital or any(own.key.startswith(f"{key}|") for own in names)
        is_alone = not any(own.is_bare for own in done) or (
            names[0].is_country and not _follows(done, ["of"])
        )
        return is_meant and is_alone and is_last and not self._is_ordinary(start, length, key)

    def _is_sure(self, start: int, length: int, key: str, done: Sequence[Term]) -> bool:
        if not (self._is_present(key) and self._is_ordinary(start, length, key)):
            return True
        is_known = self._terms[start].text[0].isupper() or any(
            own.is_well_known for own in self._names.get(key, ())
        )
        return is_known and _follows(done, _BEFORE_PLACE) and _ends_phrase(self._terms, start + length)

    def _near(self, term: Term, key: str) -> Term:
        """A town becomes its centre. The owner's own word, such as `Home`, is left to the photos that have it."""
        name, radius = split_radius(term.text)
        names = tuple(self._names.get(key, ()))
        is_known = self._is_present(key) or any(own.is_well_known for own in names)
        if not is_known and (is_english(key) or self._context.is_word(name)):
            return term
        within = place_key(name.partition(",")[2])
        towns = [
            town
            for town in _towns_called(key, names)
            if within
            in ("", *map(place_key, (town.place.region, town.place.country, town.place.country_code)))
        ]
        # There are villages called France and Tuscany.
        if is_known and names and not any(_qualified(town) == names[0].key for town in towns) and not within:
            return replace(term, text=name, field="place", places=self._keys(key))
        if not towns:
            return replace(term, text=name, field="place", places=self._keys(key)) if is_known else term
        visited = self._context.places_among([*map(_qualified, towns), *map(_region, towns)])
        latitude, longitude = max(
            towns, key=lambda own: (_qualified(own) in visited and _region(own) in visited, own.population)
        ).centre
        return replace(term, text=f"{latitude:.4f},{longitude:.4f},{radius:.3f}km")


def _qualified(town: Town) -> str:
    return qualified_key(town.place.city, town.place.country_code)


def _region(town: Town) -> str:
    return qualified_key(town.place.region or town.place.country, town.place.country_code)


@lru_cache(maxsize=64)
def _towns_called(key: str, names: tuple[Name, ...]) -> list[Town]:
    others = {own.key for own in names}
    towns = Towns().called({key, *(own.partition("|")[0] for own in others)})
    return [town for town in towns if place_key(town.place.city) == key or _qualified(town) in others]


def _with_videos(terms: list[Term], context: Context) -> list[Term]:
    """`videos of dogs` and `dog video` ask for videos, and `video game` does not."""
    for at, term in enumerate(terms):
        if (
            term.is_bare
            and term.text.lower() in ("video", "videos")
            and (term.text.lower() == "videos" or _ends_phrase(terms, at + 1))
            and not context.is_word(term.text)
            and not _is_inside_word(terms, at, at + 1, context)
            and context.has_videos()
        ):
            end = at + 1 + (_run(terms, at, 2)[1:] == ["of"])
            return [*terms[:at], replace(_first_of(terms[at:end]), text="video", field="kind"), *terms[end:]]
    return terms


def _with_misreadings(term: Term) -> Term:
    """A word or a place is not found by another word on a sign: `horse` by HOUSE, or `Paris` by PARTS."""
    word, *more = spelled_words(term.text) or [""]
    is_exact = term.field or term.is_negated or (term.is_quoted and not term.places)
    if is_exact or more or len(word) not in _MISREAD_LETTERS:
        return term
    return replace(term, other_words=one_letter_off(word) if is_english(word) or term.places else ())
