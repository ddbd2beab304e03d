"""What sets one text apart from others. Most of a raw cosine is what all texts share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dcmrm.arrays import Floats, unit
from dcmrm.profile import Profile, Prompts
from dcmrm.words import Word, word_key

EncodeTexts = Callable[[Sequence[str]], Floats]

FRAME_DOUBT = 0.3
"""What a clip loses with the logarithm of its number of frames, as the best of many chance fits rises."""

# The spread of fewer words than this says little, so it is evened out less.
_DAMPING_WORDS = 500
# Common words' translations into eight languages mostly have 0.45 to 0.7, and so have near relations.
_TRANSLATION = 0.4
# From the least to the most like an activity: about the tenth of the default lexicon at either end.
_ACTIVITY = (-0.1, 0.25)


def encode_words(words: Sequence[str], encode_texts: EncodeTexts, prompts: Prompts) -> Floats:
    """A unit vector for each word or short phrase (n, d)."""
    vectors = encode_texts([prompts.of(word) for word in words])
    return np.asarray(unit(vectors + encode_texts(words) if prompts.also_bare else vectors), np.float32)


@dataclass(frozen=True, eq=False)
class TextSpace:
    """Made of the profile's own texts, so that a word's score does not depend on the lexicon around it."""

    profile: Profile
    reference: Floats
    """(n, d): the vectors of the common words, or else of any that are spread over what photos show."""
    probes: Mapping[str, Floats] = field(default_factory=dict)
    """The vectors of the profile's lists of prompts, by their names."""

    @classmethod
    def of(cls, encode_texts: EncodeTexts, profile: Profile) -> "TextSpace":
        prompts = profile.prompts
        looks = [thing.replace("{}", look) for look in prompts.looks for thing in prompts.looks_of]
        probes = {
            "blanks": encode_texts(prompts.blanks),
            "subjects": encode_texts(prompts.subjects),
            "looks": encode_texts([prompts.of(text) for text in looks]),
        }
        for name in ("people", "pets", "things", "activities", "nonsense", "common_words"):
            probes[name] = encode_words(list(getattr(prompts, name)), encode_texts, prompts)
        # These are read within the prompt for a word, which so drops out with their centre.
        names = ["common_words"] if prompts.common_words else ["people", "pets", "things"]
        return cls(profile, np.vstack([probes[name] for name in names]), probes)

    def probe(self, name: str) -> Floats:
        return self.probes.get(name, self.reference[:0])

    def directions(self, texts: Floats) -> Floats:
        """The unit vectors (n, d) along which photos are scored."""
        return np.asarray(unit(self._distinct(texts)), np.float32)

    def log_prior(self, texts: Floats, shares: Floats) -> Floats:
        """P(v) of Eq. 4 as log-odds (n,), for words that so many photos show. A distinct word is surer."""
        fit, lengths = self.profile.zero_shot, np.linalg.norm(self._distinct(texts), axis=-1)
        distinctness = np.log(np.clip(lengths / self._usual_length, 0.7, 1.4))
        return np.asarray(
            fit.offset + fit.prior_weight * np.log(shares) + fit.distinctness * distinctness, "f"
        )

    def is_nonsense(self, text: Floats) -> bool:
        """Whether a text (d,) is much like the profile's made-up words."""
        made_up = unit(self.probe("nonsense").mean(axis=0) - self.centre)
        return bool(unit(text - self.centre) @ made_up > self.profile.search.nonsense_likeness)

    def borrowed_share(self, direction: Floats) -> float:
        """The share of photos that show the common word which a text may be a translation of, or zero."""
        likeness, shares = self.common_directions @ direction, [*self.profile.prompts.common_words.values()]
        return shares[likeness.argmax()] if likeness.max(initial=0) >= _TRANSLATION else 0.0

    def region_shares(self, directions: Floats) -> Floats:
        """(n,): how much a region counts for each text, beside the whole photo."""
        shares = self.profile.zero_shot.region_shares
        return np.asarray(np.interp(directions @ self._activity, _ACTIVITY, shares), np.float32)

    def shares_of(self, words: Sequence[Word], vectors: Floats) -> Floats:
        """The share of photos (V,) that show each word, or zero.

        A common word that the lexicon lacks gives its share to the word that means the same, such as `Hund`.
        """
        common = {word_key(word): share for word, share in self.profile.prompts.common_words.items()}
        keys = [[word_key(own) for own in word.means or (word.word, *word.forms)] for word in words]
        shares = np.array([max(common.get(key, 0) for key in own) for own in keys], np.float32)
        spelled = {key for own in keys for key in own}
        lacking, unknown = np.array([key not in spelled for key in common]), np.flatnonzero(shares == 0)
        if lacking.any() and len(unknown):
            likeness = self.directions(vectors[unknown]) @ self.common_directions.T
            nearest = likeness.argmax(axis=1)
            is_mutual = likeness.argmax(axis=0)[nearest] == np.arange(len(unknown))
            borrows = is_mutual & lacking[nearest] & (likeness.max(axis=1) >= _TRANSLATION)
            shares[unknown] = np.array(list(common.values()))[nearest] * borrows
        return shares

    @cached_property
    def common_directions(self) -> Floats:
        return self.directions(self.probe("common_words"))

    @cached_property
    def centre(self) -> Floats:
        # Without the profile's texts, a handful of words has no centre to speak of.
        return np.asarray(self.reference.sum(axis=0) / (len(self.reference) + (not self.probes)), np.float32)

    @cached_property
    def spread(self) -> tuple[Floats, Floats]:
        """The axes (k, d) along which words vary, the widest first, and the variance along each (k,)."""
        return principal_axes(self.reference - self.centre, len(self.reference) + _DAMPING_WORDS)

    def _distinct(self, texts: Floats) -> Floats:
        (axes, variances), own = self.spread, texts - self.centre
        damping = 1 - 1 / np.sqrt(1 + variances / self.profile.zero_shot.shared_variance)
        return np.asarray(own - (own @ axes.T * damping) @ axes, np.float32)

    @cached_property
    def _usual_length(self) -> float:
        return float(np.median(np.linalg.norm(self._distinct(self.reference), axis=1))) or 1.0

    @cached_property
    def _activity(self) -> Floats:
        activities, things = self.probe("activities"), np.vstack([self.probe("pets"), self.probe("things")])
        if not len(activities):
            return np.zeros_like(self.centre)
        apart = self.directions(activities).mean(axis=0) - self.directions(things).mean(axis=0)
        return np.asarray(unit(apart), np.float32)


def principal_axes(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """Of centred rows (n, d): the axes (k, d), the widest first, and their sums of squares over `count` (k,)."""
    wide = rows.astype(np.float64)
    if len(rows) >= rows.shape[1]:
        squares, columns = np.linalg.eigh(wide.T @ wide)
        axes = columns.T
    else:
        # The smaller of the two products has the same eigenvalues.
        squares, columns = np.linalg.eigh(wide @ wide.T)
        axes = unit(columns.T @ wide)
    kept = np.flatnonzero(squares > 1e-9)[::-1]
    return axes[kept].astype(np.float32), (squares[kept] / count).astype(np.float32)
