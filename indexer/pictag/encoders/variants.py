"""The ways in which SigLIP is run, from exact to fast."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# Raise it with any change to the graphs that moves vectors. It is part of every recipe and cache name.
GRAPH_VERSION = 1


@dataclass(frozen=True)
class Variant:
    name: str
    int8: bool
    side: int = 224
    # A layer's number, from 0, and how many tokens go on from it once similar ones are merged.
    merges: Mapping[int, int] = field(default_factory=dict)
    quick: bool = False

    @property
    def precision(self) -> str:
        return "int8" if self.int8 else "fp32"

    @property
    def recipe(self) -> str:
        merges = "".join(f"-{layer}t{tokens}" for layer, tokens in self.merges.items())
        return f"siglip-{GRAPH_VERSION}-{self.precision}-{self.side}px{merges}"

    @property
    def text_recipe(self) -> str:
        return f"siglip-{GRAPH_VERSION}-{self.precision}-text"


# Chosen on Corel5k's training photos, by cosine to fp32 and untaught F1, and on a few pictures of print.
# Merging costs several times as much before layer 5 as after; at layer 6 it still blurs printed text.
VARIANTS = {
    variant.name: variant
    for variant in (
        Variant("siglip", int8=True, merges={7: 128, 9: 96}),
        Variant("siglip-fast", int8=True, side=160, merges={6: 64, 8: 44}, quick=True),
        Variant("siglip-fp32", int8=False),
    )
}
