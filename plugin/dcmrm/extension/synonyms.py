"""Level 3: whether two terms that are close in meaning are one word to someone who searches.

The cosines are those of `Meanings`. They were read off the nearest neighbours of 1,500 words: a quarter of the
default lexicon, and the nouns of 1,500 captions and of three other texts.
"""

from dcmrm.extension.usage import Usage

# From here nearly every pair is a synonym or is caught by `_differ_by_form`.
SAME_MEANING = 0.85
# From here about half are, so the corpus has to agree.
CLOSE_MEANING = 0.78
SAME_USAGE = 0.1
# `tennis racket` and `racket` are above it, `city street` and `street` below.
SAME_PHRASE = 0.95
# From here a pair is related: a synonym, a sibling, a kind or a part.
RELATED = 0.7

# An agent, an activity and its gear: `skier`, `skiing` and `ski`.
_DERIVING = ("er", "ers", "ing", "ist", "eur", "euse", "ess")


def rapprochement(term: str, target: str, cosine: float, usage: Usage) -> str | None:
    """What makes `term` a synonym of `target`: `meaning`, `usage`, or None."""
    if target in usage.aliases.get(term, ()):
        return "usage"
    if _unspaced(term) == _unspaced(target):
        return "meaning"
    if usage.are_contrasted(term, target):
        return None
    # A shared word brings two phrases close by itself, be they `male duck` and `female duck`.
    shorter, longer = sorted((set(term.split()), set(target.split())), key=len)
    if shorter & longer:
        return "meaning" if shorter < longer and cosine >= SAME_PHRASE else None
    if _differ_by_form(term, target):
        return None
    if cosine >= SAME_MEANING:
        return "meaning"
    return "usage" if cosine >= CLOSE_MEANING and usage.similarity(term, target) >= SAME_USAGE else None


def _differ_by_form(first: str, second: str) -> bool:
    """Whether the spellings show a kind of the other, as `sailboat` does, or a derived word."""
    shorter, longer = sorted((first, second), key=len)
    if longer.endswith(shorter):
        return True
    endings = {next((end for end in _DERIVING if word.endswith(end)), "") for word in (first, second)}
    return first[:3] == second[:3] and len(endings) == 2


def _unspaced(term: str) -> str:
    return term.replace(" ", "").replace("-", "")
