"""How keywords join the lexicon, and which of them may spread to other photos by their looks."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np

from dcmrm.arrays import Floats, Halves, Ints, unit
from dcmrm.engine.finder import WordFinder
from dcmrm.model.evidence import CROWDED, Photo, make_vocabulary
from dcmrm.model.exemplars import FIXED_SIGMA, usual_distance
from dcmrm.model.text_space import encode_words
from dcmrm.model.word_to_image import distances, image_similarity
from dcmrm.model.zero_shot import Fits
from dcmrm.profile import Metric
from dcmrm.tagging.service import Reader, Record
from dcmrm.tagging.word_kinds import is_given_name, is_namesake, is_town, spelled_kind, stated_kinds
from dcmrm.words import KeywordKind, Word, WordKind, reach, word_key

logger = logging.getLogger(__name__)

# Each is encoded and scored against every photo. Those taught on purpose, and then the most used, come first.
MAX_NEW_WORDS = 2_000
OCCASIONS = 3
"""A keyword that nobody taught on purpose needs photos of this many days or folders."""
_KEPT_OCCASIONS, _KEPT_PHOTOS, _BACKGROUND = 12, 3, 300
# Held-out photos have to lie this near the others, as a share of any photo's distance to them, with so many
# occasions. About one in a hundred sets of random everyday photos does.
_NEAR = ((3, 5, 12), (0.6, 0.7, 0.85))


@dataclass
class _Use:
    """How one keyword is used, in whatever letter case."""

    spellings: Counter[str] = field(default_factory=Counter)
    parents: set[str] = field(default_factory=set)
    """The levels that have been above it. With several, as for `Paris` in France and in Texas, none follows."""
    kind: KeywordKind | None = None
    is_heading: bool = True
    """It has only ever been above other keywords."""
    taught: list[Halves] = field(default_factory=list)
    occasions: dict[str, list[Halves]] = field(default_factory=dict)
    faces: Counter[bool] = field(default_factory=Counter)
    """How many of its photos have faces, and how many have none or were not searched."""

    @property
    def names_a_face(self) -> bool:
        """`Victoria` is no place if she was taught on purpose, and only on photos with faces."""
        return bool(self.taught) and not self.faces[False] and is_namesake(self.spelling)

    @property
    def shows_faces(self) -> bool:
        return self.faces[True] > 2 * self.faces[False]

    @property
    def spelling(self) -> str:
        return min(self.spellings, key=lambda spelling: (-self.spellings[spelling], spelling))

    @property
    def photos(self) -> Floats:
        return np.array(self.taught or list(chain(*self.occasions.values())), np.float32)

    def keep(self, vector: Halves, occasion: str, is_taught: bool) -> None:
        if is_taught and len(self.taught) < _KEPT_OCCASIONS:
            self.taught.append(vector)
        if occasion in self.occasions or len(self.occasions) < _KEPT_OCCASIONS:
            self.occasions[occasion] = [*self.occasions.get(occasion, ()), vector][:_KEPT_PHOTOS]


def admit(
    lexicon: Sequence[Word],
    reader: Reader,
    pages: Iterable[Sequence[Record]],
    background: Sequence[Record],
    only: Collection[str] | None = None,
    *,
    all_taught: bool = False,
) -> list[Word]:
    """The lexicon, sorted, with a word for each keyword that it lacks and without those of keywords that are gone.

    `pages` has every photo with a keyword, in the order of the ids. With `only`, which holds `word_key`s, it needs
    only the photos of those keywords, and the others' words stay. `all_taught` spares keywords the validation.
    """
    fixed = [word for word in lexicon if word.origin != "keyword" or word.removed]
    finder = WordFinder(reader.analyzer, fixed)
    uses = _uses(pages, fixed, finder, only, all_taught)
    judge = _Judge(reader, fixed, background)
    added = {
        word_key(own.word): own
        for own in lexicon
        if own.origin == "keyword" and not own.removed and only is not None and word_key(own.word) not in only
    }
    matches = dict(zip(uses, finder.match([use.spelling for use in uses.values()]), strict=True))
    judged = {key: judge.homograph(uses[key], fixed[rows[0]]) for key, rows in matches.items() if rows}
    judged |= judge.new_words({key: use for key, use in uses.items() if not matches[key]})
    added |= {key: word for key, word in judged.items() if word}

    spellings = {word_key(word.word): word.word for word in (*fixed, *added.values())}
    spellings |= {key: fixed[rows[0]].word for key, rows in matches.items() if rows and key not in added}
    for key in added.keys() & uses.keys():
        if len(uses[key].parents) == 1 and (parent := min(uses[key].parents)) != key:
            above = (
                [spellings[parent]]
                if parent in spellings
                else [fixed[row].word for row in finder.match([parent])[0][:1]]
            )
            added[key] = replace(added[key], parents=tuple(above))
    logger.info(
        "Keywords outside the lexicon, by kind: %s", dict(Counter(word.kind for word in added.values()))
    )
    return sorted([*fixed, *added.values()], key=lambda word: word.word)


def _uses(
    pages: Iterable[Sequence[Record]],
    fixed: Sequence[Word],
    finder: WordFinder,
    only: Collection[str] | None,
    all_taught: bool,
) -> dict[str, _Use]:
    """The keywords and their levels by `word_key`, but for those that are plainly words of the lexicon."""
    uses: dict[str, _Use] = defaultdict(_Use)
    is_known = dict.fromkeys((own for word in fixed for own in (word.word, *word.forms)), True)
    for page in pages:
        levels = {level for record in page for own in record.keywords for level in (*own.ancestors, own.word)}
        new = [level for level in levels if level not in is_known]
        # Only a capital letter can make a name of `dogs` or `hound`.
        is_known |= {
            level: bool(rows) and level.islower() for level, rows in zip(new, finder.match(new), strict=True)
        }
        for record in page:
            vector, is_picked = record.vector.astype(np.float16), len(record.keywords) <= CROWDED
            met: dict[str, bool] = {}
            for keyword in record.keywords:
                path, last = (*keyword.ancestors, keyword.word), len(keyword.ancestors)
                for depth, (level, kind) in enumerate(zip(path, stated_kinds(keyword), strict=True)):
                    if not is_known[level] and ((key := word_key(level)) in (only or ()) or only is None):
                        use = uses[key]
                        use.spellings[level] += 1
                        use.parents.update(map(word_key, path[depth - 1 : depth] if depth else ()))
                        use.kind, use.is_heading = use.kind or kind, use.is_heading and depth < last
                        on_purpose = keyword.origin == "user" or (
                            is_picked and (all_taught or keyword.origin == "labels")
                        )
                        met[key] = met.get(key, False) or (depth == last and on_purpose)
            for key, is_taught in met.items():
                uses[key].keep(vector, record.occasion, is_taught)
                uses[key].faces[record.has_faces] += 1
    return uses


class _Judge:
    """Asks the encoder only about the keywords that could spread."""

    def __init__(self, reader: Reader, fixed: Sequence[Word], background: Sequence[Record]) -> None:
        self._encode_texts, self._profile, self._fixed = reader.encode_texts, reader.profile, fixed
        self._parents = {word.word: word.parents for word in fixed}
        self._background = [Photo(record.id, record.vector) for record in background[:_BACKGROUND]]

    def homograph(self, use: _Use, word: Word) -> Word | None:
        """The word for a keyword that is spelled like one of the lexicon, or None if it is that word.

        `Dogs` is `dog` whatever its photos show, unless they show another animal that could be called so.
        """
        spelling, photos = use.spelling, use.photos
        if word.kind == "person" and word_key(spelling) not in map(word_key, (word.word, *word.forms)):
            # The analyzer takes Andreas for the plural of Andrea.
            return Word(spelling, origin="keyword", is_name=True, kind="person")
        if use.is_heading or word.removed or word.kind or word.is_name:
            return None
        kind: WordKind | None = use.kind or ("place" if spelled_kind(spelling) == "place" else None)
        is_synonym = word_key(spelling) in map(word_key, word.forms)
        if self._fits is None and kind:
            return Word(spelling, origin="keyword", is_name=True, kind=kind)
        if self._fits is None:
            # With no way to tell whether `Biscuit` is a cookie or a cat, it keeps its spelling below that word.
            return Word(spelling, (word.word,), origin="keyword") if is_synonym and use.taught else None
        if not self._fits.looks_like_name(photos, self._encoded(word.texts or [word.word])[0]):
            return None
        subject, best = self._subject(photos)
        if kind or (subject == "people" and is_given_name(spelling)):
            return Word(spelling, origin="keyword", is_name=True, kind=kind or "person")
        is_akin = best in reach([word.word], self._parents) or word.word in reach([best], self._parents)
        # A plural is seldom a name, so one photo is not enough for it.
        is_pet = subject == "pet" and (
            len(photos) > 1 or is_synonym or word_key(spelling) == word_key(word.word)
        )
        if is_akin or not (is_pet or (subject == "thing" and len(use.taught) >= OCCASIONS)):
            return None
        # Until it is proven, a search for it finds the lexicon's word as well.
        is_proven = self._is_proven(use)
        return Word(spelling, origin="keyword", is_name=is_proven, kind=None if is_proven else "unproven")

    def new_words(self, uses: dict[str, _Use]) -> dict[str, Word]:
        words = {}
        for key, use in uses.items():
            kind = use.kind or ("person" if use.names_a_face else spelled_kind(use.spelling))
            words[key] = Word(
                use.spelling,
                origin="keyword",
                is_name=bool(kind) or not use.spelling.islower(),
                kind=kind or "unproven",
            )
        ranked = sorted(uses, key=lambda key: (not uses[key].taught, -uses[key].spellings.total(), key))
        proven = list(
            islice(
                (key for key in ranked if words[key].kind == "unproven" and self._is_proven(uses[key])),
                MAX_NEW_WORDS,
            )
        )
        # A person needs no proof by looks, since their faces give it.
        for key in sorted(uses.keys() - {*proven}):
            if words[key].kind == "unproven" and uses[key].shows_faces and self._is_person(uses[key]):
                words[key] = replace(words[key], is_name=True, kind="person")
        can_look = bool(proven) and self._fits is not None
        vectors = self._encoded([uses[key].spelling for key in proven]) if can_look else [None] * len(proven)
        return words | {
            key: self._proven_word(uses[key], vector) for key, vector in zip(proven, vectors, strict=True)
        }

    def _is_person(self, use: _Use) -> bool:
        """Whether a keyword reads like a person's name, and its photos show people."""
        if self._fits is None:
            return False
        likeness = self._fits.likeness(self._encoded([use.spelling])[0], self._names["person"])
        return likeness > self._profile.zero_shot.sounds_like[0] and self._subject(use.photos)[0] == "people"

    def _proven_word(self, use: _Use, vector: Floats | None) -> Word:
        """A word that spreads, unless it is the name of a person or a place after all."""
        spelling, photos = use.spelling, use.photos
        is_name = any(letter.isdigit() for letter in spelling)
        kind: WordKind | None = None
        if self._fits is None and use.shows_faces and (is_name or not spelling.islower()):
            return Word(spelling, origin="keyword", is_name=True, kind="person")
        if vector is None or self._fits is None:
            # Many towns are named by ordinary words, such as `green` and `spring`.
            is_place = is_town(spelling) and not spelling.islower()
            return Word(spelling, origin="keyword", is_name=is_name, kind="place" if is_place else None)
        is_name = is_name or self._fits.looks_like_name(photos, vector)
        likeness = {own: self._fits.likeness(vector, names) for own, names in self._names.items()}
        sounds = {
            own for own in likeness if likeness[own] > self._profile.zero_shot.sounds_like[own == "place"]
        }
        subject, _ = self._subject(photos, self._profile.zero_shot.clear_thing * ("person" in sounds))
        if subject == "people" and ("person" in sounds or (is_name and not spelling.islower())):
            kind = "person"
        if "place" in sounds and (
            "person" not in sounds or (subject != "pet" and likeness["place"] > likeness["person"])
        ):
            kind = "place"
        elif is_town(spelling) and subject != "pet" and (is_name or not spelling.islower()):
            kind = kind or "place"
        return Word(
            spelling, origin="keyword", is_name=is_name or bool(kind) or "person" in sounds, kind=kind
        )

    def _is_proven(self, use: _Use) -> bool:
        """Taught on purpose, or else its photos of most occasions are found by those of the other occasions."""
        if use.taught or len(use.occasions) < OCCASIONS:
            return bool(use.taught)
        occasions = np.repeat(np.arange(len(use.occasions)), [len(own) for own in use.occasions.values()])
        nearness = held_out_nearness(self._prepared(use.photos), occasions, *self._others)
        return bool(nearness <= np.interp(len(use.occasions), *_NEAR))

    def _subject(self, photos: Floats, handicap: float = 0) -> tuple[str, str]:
        """Whether most of the photos show people, a pet or a thing, and which."""
        assert self._fits is not None
        fits = {name: self._fits.of(photos, texts) for name, texts in self._subjects.items()}
        subject = max(fits, key=lambda name: np.median(fits[name].max(axis=1)) - handicap * (name == "thing"))
        return subject, self._texts(subject)[fits[subject].mean(axis=0).argmax()].removeprefix("a ")

    @cached_property
    def _others(self) -> tuple[Floats, Metric, float]:
        vectors = self._prepared(np.array([photo.vector for photo in self._background]))
        return vectors, self._profile.metric, usual_distance(self._background, self._profile)

    def _prepared(self, vectors: Floats) -> Floats:
        return np.asarray(unit(vectors) if self._profile.metric == "cosine" else vectors, np.float32)

    @cached_property
    def _fits(self) -> Fits | None:
        if self._encode_texts is None:
            return None
        words = [word for word in self._fixed if not (word.removed or word.kind)]
        return Fits(make_vocabulary(words, self._profile, self._encode_texts))

    @cached_property
    def _subjects(self) -> dict[str, Floats]:
        return {name: self._encoded(self._texts(name)) for name in ("people", "pet", "thing")}

    @cached_property
    def _names(self) -> dict[str, Floats]:
        prompts = self._profile.prompts
        names = {"person": prompts.personal_names, "place": prompts.place_names}
        return {kind: self._encoded(own) for kind, own in names.items()}

    def _texts(self, subject: str) -> tuple[str, ...]:
        prompts = self._profile.prompts
        return {"people": prompts.people, "pet": prompts.pets, "thing": prompts.things}[subject]

    def _encoded(self, words: Sequence[str]) -> Floats:
        assert self._encode_texts is not None
        return encode_words(words, self._encode_texts, self._profile.prompts)


def held_out_nearness(photos: Floats, occasions: Ints, others: Floats, metric: Metric, scale: float) -> float:
    """How far a keyword's photos lie from those of its other occasions, as a share of how far `others` lie.

    The distance is that of Eq. 7 under fixed α, and the result its median over the occasions.
    """
    own, rest = (
        image_similarity(distances(each, photos, metric) / scale, FIXED_SIGMA) for each in (photos, others)
    )
    shares = []
    for occasion in np.unique(occasions):
        held = occasions == occasion
        near, far = (-FIXED_SIGMA * np.log(each[:, ~held].mean(axis=1)) for each in (own[held], rest))
        # In a small collection the others may all be look-alikes.
        shares.append(near.mean() / ((np.median(far) * len(far) + 10) / (len(far) + 10)))
    return float(np.median(shares))
