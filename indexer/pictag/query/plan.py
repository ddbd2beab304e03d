"""Which words of the lexicon somebody means by what they type."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from dcmrm.errors import UsageError
from dcmrm.words import Word, word_key
from pictag.query.english import is_english, spelled_words
from pictag.query.filters import bare_date_filter, split_radius
from pictag.query.syntax import Term

# Bounds a request's clauses. More words share a key only as spellings of one keyword.
_MAX_MEANINGS = 3


class Meanings:
    """A lexicon by the analyzer's keys. Each entry is a word with the keys of its spellings."""

    def __init__(self, entries: Iterable[tuple[Word, Sequence[str]]]) -> None:
        self.words: dict[str, Word] = {}
        self._keys: dict[str, Sequence[str]] = {}
        self._by_key: dict[str, list[Word]] = defaultdict(list)
        self._children: dict[str, list[str]] = defaultdict(list)
        self._name_terms: set[str] = set()
        for word, keys in sorted(entries, key=lambda entry: entry[0].word):
            self.words[word.word], self._keys[word.word] = word, keys
            for key in keys:
                self._by_key[key].append(word)
            for parent in word.parents:
                self._children[parent].append(word.word)
            if word.is_name:
                self._name_terms.update(term for key in keys for term in key.split())
        self.longest = max((len(key.split()) for key in self._by_key), default=1)

    def of(self, key: str, typed: str) -> tuple[Word, ...]:
        """`Tiger` is the name alone, while `tiger` and `tigers` are the name and the animal.

        Among the lexicon's own words with one key, such as `glass` and `glasses`, the spelling decides.
        """
        words = self._by_key.get(key, [])
        if len(words) < 2:
            return tuple(words)
        if names := [word for word in words if word.is_name and word.word == typed]:
            return tuple(names)
        owners = [word for word in words if word.origin == "keyword" or word.is_name]
        plain = [word for word in words if word not in owners]
        spelled = [word for word in plain if word_key(typed) in map(word_key, (word.word, *word.forms))]
        meant = (*(spelled or plain), *owners)
        kept = sorted(meant, key=lambda word: word.word != typed)[:_MAX_MEANINGS]
        return tuple(word for word in meant if word in kept)

    def spelled_by(self, keys: Iterable[str]) -> set[str]:
        """The words that have a spelling with one of these keys."""
        return {word.word for key in keys for word in self._by_key.get(key, ())}

    def homographs(self) -> set[str]:
        """The words that share a key with another."""
        return self.spelled_by(key for key, words in self._by_key.items() if len(words) > 1)

    def is_in_a_name(self, key: str) -> bool:
        """Such as `Anna` of `Anna Müller`."""
        return key in self._name_terms

    def kinds(self, words: Iterable[Word]) -> tuple[str, ...]:
        """The words and all words below them. Owners' hierarchies can form cycles."""
        reached = [word.word for word in words]
        seen = set(reached)
        for word in reached:
            new = [child for child in self._children.get(word, ()) if child not in seen]
            seen.update(new)
            reached += new
        return tuple(reached)

    def own_keys(self, words: Sequence[Word]) -> tuple[str, ...]:
        """The keys of these words' spellings, but for one that a different word of the lexicon has too."""
        return tuple(
            key
            for word in words
            for key in self._keys[word.word]
            if all(other in words or other.origin == "keyword" for other in self._by_key[key])
        )


# With this many a request stays under the engines' limit of 1,024 clauses.
MAX_PARTS = 24
# Each takes one clause, so a facet can be added to the longest search.
MAX_NARROWING = 50
# The words of a sentence that no keyword or caption has to repeat.
_FILLERS = frozenset(
    """
    a an the and or of in on at to by for from with into onto over under near next its it is are was were be
    being as that this these those there his her their my our me some while who which photo picture image show
    """.split()  # noqa: SIM905
)
# Of a number or a file's name the encoder makes nothing that could be searched for. `2匹の犬` is no such thing.
_READABLE = re.compile(r"[^\d_]*[^\W\d_][^\d_]*|[^_]*[\u3040-\u9fff][^_]*")
# Chinese and Japanese put no spaces between words, of which most take two characters. Katakana spells one word.
_UNSPACED, _KATAKANA = re.compile("[\u3040-\u309f\u3400-\u9fff]"), re.compile("[\u30a0-\u30ff]+")
_ARTICLES = ("a", "an", "the", "any")
_PUNCTUATION = ",;|.!?。！？"


class Analysed(NamedTuple):
    """What the index's analyzer makes of a text."""

    terms: tuple[str, ...]
    phrase: str
    """As it goes into a query of an analysed field."""


@dataclass(frozen=True)
class Part:
    """One word, phrase or condition of a query."""

    term: Term
    key: str
    phrase: str
    words: tuple[Word, ...] = ()
    kinds: tuple[str, ...] = ()
    """Those words and all below them."""
    rejection_keys: tuple[str, ...] = ()
    is_foreign: bool = False
    """Whether only the encoder can tell what it looks like."""

    @property
    def is_name(self) -> bool:
        """Whether it is typed as a name is spelled, which `rex` and `home` in a sentence are not."""
        return any(word.is_name and word.word == self.term.text for word in self.words) and (
            not self.term.text.islower()
        )


@dataclass(frozen=True)
class Plan:
    """A query, read with one lexicon."""

    required: tuple[tuple[Part, ...], ...] = ()
    """A photo has to match one part of each."""
    loose: tuple[Part, ...] = ()
    """The plain words. A photo matches if all hold for it, or if it looks like the sentence."""
    sentence: str | None = None
    """The plain words for the encoder, unless they are one word of the lexicon."""
    rejection_keys: tuple[str, ...] = ()
    """A photo on which one of these was rejected is never returned."""
    like_id: str | None = None
    narrowing: tuple[tuple[Part, ...], ...] = ()
    """Exact terms, of which a photo has to match one of each. They change nothing of what the rest finds."""
    terms: tuple[Term, ...] = ()
    """All that it was made of."""

    @property
    def parts(self) -> list[Part]:
        return [*self.loose, *(part for group in self.required + self.narrowing for part in group)]

    @property
    def asked(self) -> list[Part]:
        """The words and phrases that say what a photo should show."""
        return [
            part
            for part in self.parts
            if part.term.field in (None, "tag", "keyword") and not part.term.is_negated
        ]

    @property
    def sentence_words(self) -> list[Word]:
        """The lexicon's words in the sentence that can mean one thing only. Spanish `pan` is no English one."""
        if not all(part.words or is_english(word_key(part.term.text)) for part in self.loose):
            return []
        words = (part.words[0] for part in self.loose if len(part.words) == 1)
        return [word for word in words if not (word.hint or word.is_name or word.kind)]

    @property
    def word(self) -> str | None:
        """The lexicon's word, if just one is asked for."""
        asked = [part for part in self.asked if part.words or not bare_date_filter(part.term.text)]
        if self.sentence or len(asked) != 1 or not asked[0].words:
            return None
        words = [word.word for word in asked[0].words]
        return asked[0].term.text if asked[0].term.text in words else words[0]


def make_plan(
    terms: Sequence[Term],
    analyse: Callable[[Sequence[str]], list[Analysed]],
    meanings: Meanings,
    reads_text: bool,
    narrowing: Sequence[Sequence[Term]] = (),
) -> Plan:
    """`reads_text` says whether the index's encoder does. `narrowing` is as `split_narrowing` gives it."""
    exact = [term for group in narrowing for term in group]
    if len(exact) > MAX_NARROWING:
        raise UsageError(f"The query is over the limit of {MAX_NARROWING} exact values. Use fewer.")
    every = (*terms, *exact)
    like_id = next((term.text for term in terms if term.field == "like"), None)
    terms = [term for term in terms if term.field != "like"]
    analysed = analyse([split_radius(term.text)[0] if term.field == "near" else term.text for term in terms])
    groups: list[list[Part]] = []
    for part in _with_exclusions(list(_parts(terms, analysed, meanings, reads_text)), reads_text):
        if part.term.is_alternative and groups:
            groups[-1].append(part)
        else:
            groups.append([part])
    plain = [group[0] for group in groups if _is_plain(group)]
    required = [tuple(group) for group in groups if not _is_plain(group)]
    has_prose = any(part.is_foreign for part in plain)
    if has_prose or (reads_text and sum(map(_is_content, plain)) > 1):
        # The encoder would take any dog for `rex`, and any photo for `to print`.
        unseen = [part for part in plain if part.is_name or _is_unseen(part, has_prose)]
        required += [(part,) for part in unseen]
        plain = [part for part in plain if part not in unseen]
    required = list(dict.fromkeys(required))
    loose = list({part.words or part.key: part for part in plain if _is_content(part)}.values())
    room = MAX_PARTS - sum(map(len, required))
    if room < bool(loose):
        raise UsageError(
            f"The query is over the limit of {MAX_PARTS} phrases, filters and alternatives. Use fewer."
        )
    is_sentence = any(part.is_foreign for part in loose) or (reads_text and len(loose) > 1)
    return Plan(
        tuple(required),
        # With nothing else to go by, `the` and `*` are looked for as they are.
        tuple(loose if loose or required else plain)[:room],
        _sentence(plain) if is_sentence else None,
        tuple(_rejection_keys(plain)),
        like_id,
        tuple(tuple(_exact_part(term, meanings) for term in group) for group in narrowing),
        every,
    )


def _exact_part(term: Term, meanings: Meanings) -> Part:
    word = meanings.words.get(term.text) if term.field == "tag" else None
    return Part(term, word_key(term.text), "", (word,) if word else ())


def _is_content(part: Part) -> bool:
    return bool(part.words or (part.phrase and part.key not in _FILLERS))


def _is_unseen(part: Part, has_prose: bool) -> bool:
    """Whether only the owner's keywords or a photo's text can prove it. In prose, `home` is an ordinary word."""
    if part.is_foreign or not _is_content(part):
        return False
    if not part.words:
        return not has_prose
    is_own = all(word.is_name or word.kind for word in part.words)
    return is_own and not (has_prose and is_english(word_key(part.term.text)))


def _sentence(parts: Sequence[Part]) -> str:
    """Without what dangles where a name or a date was. A single word loses its article too."""
    places = [at for at, part in enumerate(parts) if _is_content(part)]
    start = places[0] if len(places) < 3 else 0
    return " ".join(part.term.text for part in parts[start : places[-1] + 1]).rstrip(_PUNCTUATION)


def text_length(text: str) -> float:
    """About how many words it would take in English, where many languages spare articles and join words."""
    signs, rest = len(_UNSPACED.findall(text)), _UNSPACED.sub(" ", text)
    words = [*_KATAKANA.findall(rest), *spelled_words(_KATAKANA.sub(" ", rest))]
    if len(words) + signs / 3 <= 1:
        return 1
    return signs + sum(2 - is_english(word) for word in words)


def _with_exclusions(parts: list[Part], reads_text: bool) -> list[Part]:
    """`without a ball` and `no people or cars` are `-ball` and `-people -cars`. `no smoking` is on a sign."""

    def says(at: int, *texts: str) -> bool:
        return 0 <= at < len(parts) and parts[at].term.is_bare and parts[at].term.text.lower() in texts

    def run(start: int) -> list[Part]:
        return list(takewhile(lambda own: _is_plain([own]) and _is_content(own), parts[start:]))

    done: list[Part] = []
    at, is_excluding = 0, False
    while at < len(parts):
        start = at + 1 + says(at + 1, *_ARTICLES)
        following = run(start)
        if following and following[0].words and not following[0].term.text.endswith("ing"):
            is_excluding = says(at, "without", "no") or (is_excluding and says(at, "or", "nor", "and"))
        else:
            is_excluding = bool(following) and says(at, "without")
        if not is_excluding:
            done.append(parts[at])
            at += 1
            continue
        # `without a red hat` ends at the first word of the lexicon, and `without a hat running` does too.
        own = following[: next((end for end, part in enumerate(following, 1) if part.words), len(following))]
        text, key, phrase = map(
            " ".join, zip(*((one.term.text, one.key, one.phrase) for one in own), strict=True)
        )
        left_out = (
            own[0]
            if len(own) == 1
            else Part(Term(text), key, phrase, rejection_keys=(key,), is_foreign=reads_text)
        )
        done[len(done) - says(at - 1, "but") :] = [
            replace(left_out, term=replace(left_out.term, is_negated=True))
        ]
        at = start + len(own)
    return done


def _is_plain(group: Sequence[Part]) -> bool:
    return len(group) == 1 and group[0].term.is_bare and not bare_date_filter(group[0].term.text)


def _parts(
    terms: Sequence[Term], analysed: Sequence[Analysed], meanings: Meanings, reads_text: bool
) -> Iterator[Part]:
    """The longest phrase of the lexicon wins: `hot dog` is no `dog`."""
    start = 0
    while start < len(terms):
        end = start + 1
        while (
            terms[start].is_bare
            and end < min(len(terms), start + 2 * meanings.longest)
            and terms[end].is_bare
            and not terms[end].is_alternative
        ):
            end += 1
        while not (part := _part(terms[start:end], analysed[start:end], meanings)).words and end > start + 1:
            end -= 1
        # One keyword that has not been learnt must not stop the search by looks for an ordinary word.
        is_learnt = any(word.kind != "unproven" or word.is_name for word in part.words)
        is_text = not (is_learnt or part.term.field or part.term.is_quoted)
        is_readable = _READABLE.fullmatch(part.term.text) and not (
            meanings.is_in_a_name(part.key) and not part.term.text.islower() and part.key not in _FILLERS
        )
        yield replace(part, is_foreign=bool(reads_text and is_text and is_readable))
        start = end


def _part(terms: Sequence[Term], analysed: Sequence[Analysed], meanings: Meanings) -> Part:
    typed = " ".join(term.text for term in terms)
    found = [term for own in analysed for term in own.terms]
    if found and terms[0].is_bare and typed not in meanings.words:
        typed = typed.rstrip(_PUNCTUATION + " ")
    key = " ".join(found) or word_key(typed)
    # A comma after `hot` keeps it from `dog`, unless a keyword is spelled so.
    is_broken = any(term.text[-1] in ",;|" for term in terms[:-1]) and typed not in meanings.words
    words = () if is_broken else meanings.of(key, typed)
    return Part(
        replace(terms[0], text=typed),
        key,
        " ".join(own.phrase for own in analysed) if found else "",
        words,
        meanings.kinds(words),
        meanings.own_keys(words) if words else (key,),
    )


def _rejection_keys(parts: Sequence[Part], longest: int = 5) -> Iterator[str]:
    """Those of each part, and of each run of parts, as a rejection can be any phrase."""
    for start, part in enumerate(parts):
        yield from part.rejection_keys
        for end in range(start + 2, min(start + longest, len(parts)) + 1):
            yield " ".join(own.key for own in parts[start:end])
