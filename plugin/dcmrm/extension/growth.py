"""What the levels do to the lexicon: forms at level 1, words at level 2, synonyms at level 3."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import islice

from dcmrm.extension.candidates import Candidate, find_candidates, is_spelling, make_candidate
from dcmrm.extension.meaning import Dictionary, is_ordinary, judges_a_person, plain_spelling
from dcmrm.extension.reference import Reference
from dcmrm.extension.settings import ExtensionSettings
from dcmrm.extension.space import Space
from dcmrm.extension.spelling import WordList
from dcmrm.extension.synonyms import Usage, rapprochement
from dcmrm.extension.tally import Tally
from dcmrm.extension.terms import Tagged, head_of
from dcmrm.model.text_space import EncodeTexts
from dcmrm.profile import Profile
from dcmrm.words import Word, word_key

_TRIALS = 4


@dataclass(frozen=True)
class Link:
    """A term of level 3, and the word that it is close to."""

    lemma: str
    term: str
    target: str
    route: str
    """`direct`: close by its meaning to a term of the reference. `indirect`: through the corpus's own terms."""
    is_synonym: bool


@dataclass
class Growth:
    lexicon: Dictionary
    """The words that were there before."""
    words: dict[str, Word] = field(default_factory=dict)
    """The new words, by their spelling."""
    forms: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The new forms and synonyms of the lexicon's words."""
    links: list[Link] = field(default_factory=list)
    joined: dict[str, str] = field(default_factory=dict)
    """The spelling of each new word, by its lemma."""
    spellings: set[str] = field(default_factory=set)
    """Every spelling that is added, as a word or as a form."""

    def add_word(self, candidate: Candidate) -> None:
        self.words[candidate.word.word] = replace(candidate.word, forms=())
        self.joined[candidate.lemma] = candidate.word.word
        self.spellings.add(candidate.word.word)
        self.add_forms(candidate.word.word, candidate.word.forms)

    def drop_word(self, word: str) -> None:
        """With its synonyms. What is only related to it stays so."""
        self.spellings -= {word, *self.words.pop(word).forms}
        self.joined = {lemma: own for lemma, own in self.joined.items() if own != word}
        self.links = [link for link in self.links if not (link.is_synonym and link.target == word)]

    def add_forms(self, word: str, forms: Iterable[str]) -> None:
        """A spelling finds one word, and never another than it found before."""
        new = [
            f
            for f in dict.fromkeys(forms)
            if f not in self.spellings and not self.lexicon.get(f) and is_spelling(f)
        ]
        self.spellings.update(new)
        if word in self.words:
            self.words[word] = replace(self.words[word], forms=(*self.words[word].forms, *new))
        elif new:
            self.forms[word] += new


@dataclass(frozen=True)
class Knowledge:
    """What is known of words before the corpus is read."""

    profile: Profile
    lexicon: Sequence[Word] = ()
    dictionary: Dictionary = field(default_factory=Dictionary)
    """Words that are fit for tags, with their synonyms."""
    encode_texts: EncodeTexts | None = None
    """Without it, only the dictionary's words join the lexicon."""
    words: WordList = field(default_factory=WordList)
    shown: Callable[[Sequence[Word]], Set[str]] | None = None
    """Which of some new words a photo would get. Without it, there are no photos to ask."""


class Grower:
    def __init__(
        self, tally: Tally, reference: Reference, knowledge: Knowledge, settings: ExtensionSettings
    ) -> None:
        self.growth = Growth(Dictionary(knowledge.lexicon))
        self._tally, self._reference, self._knowledge, self._settings = tally, reference, knowledge, settings
        self._own = [
            Candidate(word_key(word.word), word, True) for word in knowledge.lexicon if is_ordinary(word)
        ]

    def add_forms(self, plurals: Iterable[tuple[str, str]]) -> None:
        """Level 1, for nouns only: `bore` and `parked` must not find bears and parks."""
        pairs = [(form, name) for name, lemma in self._tally.lemmas.items() for form in lemma.nouns]
        for form, name in sorted({*pairs, *plurals}):
            if self._is_misspelt(form, name):
                continue
            # A lexicon may have its nouns in the plural. `glass` is still no form of `glasses`.
            for spelling in (name, *sorted(self._reference.forms.get(name, ()))):
                word = self.growth.lexicon.get(spelling)
                if (
                    word
                    and is_ordinary(word)
                    and self._knowledge.dictionary.same(form, spelling) is not False
                ):
                    self.growth.add_forms(word.word, [form])
                    break

    def _is_misspelt(self, form: str, lemma: str) -> bool:
        """`glassess` is. Only the English list has the forms of its words."""
        is_listed = self._knowledge.words.is_ordinary
        is_plain_plural = form == f"{lemma}s" and not lemma.endswith("s")
        return (
            self._reference.language == "en" and not (is_listed(form) or is_plain_plural) and is_listed(lemma)
        )

    def add_words(self) -> None:
        """Level 2 alone."""
        beside = (own for own in self._candidates() if self._tally.lemmas[own.lemma].beside_shared)
        candidates = list(islice(beside, self._settings.max_terms))
        space = Space(
            candidates,
            self._own,
            self._knowledge.dictionary,
            self._knowledge.encode_texts,
            self._knowledge.profile,
        )
        for candidate in space.fit:
            near = [own for own in space.neighbours(candidate) if self._stands(own[0])]
            if candidate.word.word not in self.growth.spellings and not self._is_covered(candidate, near):
                self.growth.add_word(candidate)
        self._settle(space)

    def add_words_and_synonyms(self, accepted: Iterable[Tagged]) -> None:
        """Levels 2 and 3. Each term in turn becomes a synonym of a word before it, or else a word."""
        reference, knowledge = self._reference, self._knowledge
        candidates = list(islice(self._candidates(), self._settings.max_terms))
        # Of two synonyms the one that comes first is the word: a right spelling, and then the reference's choice.
        candidates.sort(
            key=lambda own: (not own.is_known, own.lemma not in reference.nouns, self._is_aside(own))
        )
        if not candidates:
            return
        space = Space(
            [*self._unused_nouns(), *candidates],
            self._own,
            knowledge.dictionary,
            knowledge.encode_texts,
            knowledge.profile,
        )
        usage = Usage(accepted, space.lemmas_with_neighbours(), self._tally, reference.language)
        standing = {word.lemma: word for word in self._own}
        for candidate in space.fit:
            lemma = self._tally.lemmas.get(candidate.lemma)
            if lemma is None:
                standing[candidate.lemma] = candidate
            elif candidate.word.word not in self.growth.spellings:
                near = [
                    (standing[name], 1.0)
                    for name in usage.aliases.get(candidate.lemma, ())
                    if name in standing
                ]
                near += [
                    (word, cosine) for word, cosine in space.neighbours(candidate) if word.lemma in standing
                ]
                if near and self._link(candidate, *near[0], usage):
                    continue
                if (near or lemma.beside_shared) and not self._is_covered(candidate, near):
                    self.growth.add_word(candidate)
                    standing[candidate.lemma] = candidate
        self._settle(space)

    def _is_aside(self, candidate: Candidate) -> bool:
        """Whether the dictionary has it only as another word's synonym, as `fall` for `autumn`."""
        known = self._knowledge.dictionary.get(candidate.word.word)
        return known is not None and word_key(known.word) != candidate.word.word

    def _stands(self, other: Candidate) -> bool:
        return other.word.word in self.growth.words or bool(
            self.growth.lexicon.get(word_key(other.word.word))
        )

    def _is_covered(self, candidate: Candidate, near: Sequence[tuple[Candidate, float]]) -> bool:
        """Whether a word that stands would be given to the same photos, as `branch` is for `tree branch`."""
        term, close = candidate.word.word, self._knowledge.profile.meaning.close_meaning
        if any(self._same(term, other.word) for other, _ in near):
            return True
        if candidate.is_known or " " not in term:
            return False
        has_parts = all(self.growth.lexicon.get(own) or own in self.growth.words for own in term.split())
        return has_parts or any(cosine >= close for _, cosine in near)

    def _same(self, term: str, word: Word) -> bool | None:
        return self._knowledge.dictionary.same(term, plain_spelling(word))

    def _settle(self, space: Space) -> None:
        """Keep the words that some photo would get. Those that go were rivals and kinds of the others."""
        words, shown = self.growth.words, self._knowledge.shown
        self._add_parents(space)
        for _ in range(_TRIALS if shown else 0):
            if not (shown and words and (unseen := words.keys() - shown(list(words.values())))):
                break
            for word in unseen:
                self.growth.drop_word(word)
            self._add_parents(space)

    def _add_parents(self, space: Space) -> None:
        words, knowledge = self.growth.words, self._knowledge
        meant = [replace(word, forms=(*word.forms, plain_spelling(word))) for word in knowledge.lexicon]
        lexicon = Dictionary([*meant, *words.values()])
        for spelling, word in words.items():
            words[spelling] = with_parents(
                word, lexicon, knowledge.dictionary, space, self._reference.language
            )

    def _link(self, candidate: Candidate, target: Candidate, cosine: float, usage: Usage) -> bool:
        """Record how a term stands to its nearest word, and return whether it is a synonym."""
        growth, reference = self.growth, self._reference
        term, word = candidate.word.word, target.word.word
        same = self._same(term, target.word)
        evidence = "meaning" if same else None
        if same is None:
            evidence = rapprochement(
                candidate.lemma, target.lemma, cosine, usage, self._knowledge.profile.meaning
            )
        in_lexicon = growth.lexicon.get(word_key(word)) is not None
        route = (
            "direct"
            if evidence != "usage" and (in_lexicon or target.lemma in reference.forms)
            else "indirect"
        )
        if evidence or candidate.lemma not in reference.forms:
            growth.links.append(Link(candidate.lemma, term, word, route, evidence is not None))
        if evidence:
            if not in_lexicon and word not in growth.words:
                growth.add_word(target)
            growth.add_forms(word, (term, *candidate.word.forms))
        return evidence is not None

    def _candidates(self) -> Iterator[Candidate]:
        growth, knowledge = self.growth, self._knowledge
        found = find_candidates(
            self._tally, growth.lexicon, knowledge.dictionary, self._reference.language, knowledge.words
        )
        return (
            replace(
                candidate,
                word=replace(
                    candidate.word,
                    forms=tuple(
                        own for own in candidate.word.forms if not self._is_misspelt(own, candidate.lemma)
                    ),
                ),
            )
            for candidate in found
            if growth.spellings.isdisjoint((candidate.lemma, candidate.word.word))
            and (candidate.is_known or knowledge.encode_texts)
        )

    def _unused_nouns(self) -> list[Candidate]:
        """The reference's commonest nouns that the corpus never uses. One joins only if it gains a synonym."""
        reference = self._reference
        unused = [
            make_candidate(noun, {noun: 1}, self._knowledge.dictionary)
            for noun, count in reference.nouns.most_common()
            if count > 1
            and noun not in self._tally.lemmas
            and is_spelling(noun)
            and not judges_a_person(noun, reference.language)
            and not any(map(self.growth.lexicon.get, (noun, *reference.forms[noun])))
        ]
        return unused[: self._settings.max_terms // 10]


def with_parents(
    word: Word, lexicon: Dictionary, dictionary: Dictionary, space: Space, language: str
) -> Word:
    """`lexicon` holds the old words and the new."""
    if known := dictionary.get(word.word):
        parents = list(_nearest_ancestors(known, lexicon, dictionary))
    else:
        head = head_of(word.word, language)
        parents = [lexicon.get(head)] if space.cosine(word.word, head) >= space.limits.kind_from else []
    names = (parent.word for parent in parents if parent and is_ordinary(parent) and parent.word != word.word)
    return replace(word, parents=tuple(dict.fromkeys(names)))


def _nearest_ancestors(word: Word, lexicon: Dictionary, dictionary: Dictionary) -> Iterator[Word | None]:
    for name in word.parents:
        if parent := dictionary.get(word_key(name)):
            present = [own for spelling in (name, *parent.forms) if (own := lexicon.get(word_key(spelling)))]
            yield from present or _nearest_ancestors(parent, lexicon, dictionary)
