"""The ways in which SigLIP is run, from exact to fast."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Variant:
    name: str
    recipe: str
    int8: bool
    side: int = 224


VARIANTS = {
    variant.name: variant
    for variant in (
        Variant("siglip", "siglip-int8-0", int8=True),
        Variant("siglip-fast", "siglip-fast-0", int8=True, side=160),
        Variant("siglip-fp32", "siglip-fp32-1", int8=False),
    )
}
