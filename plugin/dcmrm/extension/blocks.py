"""Cutting the paper's D into blocks, and accepting or rejecting each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import cast

from dcmrm.extension.lttr import MIN_RECALL, Portion, compare, recall
from dcmrm.extension.passages import Passage
from dcmrm.extension.reference import Reference, Verdict
from dcmrm.extension.terms import Tagged

# The F of fewer words than this share of a block is mostly chance.
_SCRAP = 0.2


@dataclass(frozen=True)
class Block:
    passages: tuple[Tagged, ...]
    verdict: Verdict
    portion: Portion | None = None
    """Set when the block is the full text of one of the reference's summaries."""


def judge_blocks(passages: Iterable[Passage], reference: Reference) -> Iterator[Block]:
    """Blocks of whole passages, in order. Named entities are sought in accepted blocks only."""
    for block in _blocks(reference.lemmatiser.tag(passages), reference):
        yield (
            replace(block, passages=reference.lemmatiser.with_entities(block.passages))
            if block.verdict.accepted
            else block
        )


def cut(passages: Iterable[Tagged], size: int) -> Iterator[tuple[Tagged, ...]]:
    """Runs of passages that come as near to `size` words as they can, and end with their source.

    A scrap at the end of a source joins the block before it. A source that is only a scrap joins the next.
    """
    held: list[Tagged] = []
    words = 0
    for _, source in groupby(passages, lambda tagged: tagged.passage.source):
        full: list[Tagged] = []
        for tagged in source:
            if held and words + len(tagged.terms) / 2 > size:
                full, held, words = held, [], 0
            held.append(tagged)
            words += len(tagged.terms)
            if full and words >= _SCRAP * size:
                yield tuple(full)
                full = []
        if full or words >= _SCRAP * size:
            yield (*full, *held)
            held, words = [], 0
    if held:
        yield tuple(held)


def _blocks(passages: Iterable[Tagged], reference: Reference) -> Iterator[Block]:
    for is_block, group in groupby(_completions(passages, reference), lambda part: isinstance(part, Block)):
        if is_block:
            yield from cast(Iterator[Block], group)
        else:
            for block in cut(cast(Iterator[Tagged], group), reference.block_size):
                yield Block(block, reference.judge([term for tagged in block for term in tagged.terms]))


def _completions(passages: Iterable[Tagged], reference: Reference) -> Iterator[Block | Tagged]:
    """The passages, with each full text of one of the reference's summaries as an accepted block."""
    for summary, group in groupby(passages, lambda tagged: tagged.passage.completes):
        if not summary:
            yield from group
            continue
        full_text = tuple(group)
        (tagged_summary,) = reference.lemmatiser.tag([Passage(summary)])
        # Ids such as 1, 2, 3 meet by chance, so the text must also say what its summary says.
        verdict = Verdict(recall(tagged_summary, full_text), MIN_RECALL, "summary")
        if verdict.accepted:
            first, text = full_text[0].passage, " ".join(tagged.passage.text for tagged in full_text)
            yield Block(full_text, verdict, compare(summary, text, first.source, first.line))
        else:
            yield from full_text
