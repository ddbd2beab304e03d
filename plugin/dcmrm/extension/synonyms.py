"""Level 3: whether two terms that are close in meaning are one word to someone who searches."""

from dcmrm.extension.usage import Usage
from dcmrm.profile import MeaningConstants

# The cosine of the words around each, from which the corpus agrees that two terms are one.
SAME_USAGE = 0.1
# An agent, an activity and its gear: `skier`, `skiing` and `ski`.
_DERIVING = ("er", "ers", "ing", "ist", "eur", "euse", "ess")


def rapprochement(
    term: str, target: str, cosine: float, usage: Usage, limits: MeaningConstants
) -> str | None:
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
        return "meaning" if shorter < longer and cosine >= limits.same_phrase else None
    if _differ_by_form(term, target):
        return None
    if cosine >= limits.same_meaning:
        return "meaning"
    return (
        "usage" if cosine >= limits.close_meaning and usage.similarity(term, target) >= SAME_USAGE else None
    )


def _differ_by_form(first: str, second: str) -> bool:
    """Whether the spellings show a kind of the other, as `sailboat` does, or a derived word."""
    shorter, longer = sorted((first, second), key=len)
    if longer.endswith(shorter):
        return True
    endings = {next((end for end in _DERIVING if word.endswith(end)), "") for word in (first, second)}
    return first[:3] == second[:3] and len(endings) == 2


def _unspaced(term: str) -> str:
    return term.replace(" ", "").replace("-", "")
