"""The two generations of SigLIP, and the ways in which each is run, from exact to fast."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dcmrm.profile import SIGLIP, SIGLIP2, Profile

# Raise it with any change to the graphs that moves vectors. It is part of every recipe and cache name.
GRAPH_VERSION = 1
PATCH = 16
WEIGHTS_FILE = "model.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    """One published model."""

    name: str
    repository: str
    revision: str
    sizes: Mapping[str, int]
    """In bytes, of its weights and its tokenizer."""
    tokenizer: str
    vocabulary: int
    rounds_table: bool
    """Whether int8 applies to the table of tokens too."""
    resample: str
    profile: Profile
    room: str
    """What the download and the int8 models take on the disk."""


@dataclass(frozen=True)
class Variant:
    name: str
    checkpoint: Checkpoint
    int8: bool
    side: int = 224
    # A layer's number, from 0, and how many tokens go on from it once similar ones are merged.
    merges: Mapping[int, int] = field(default_factory=dict)

    @property
    def precision(self) -> str:
        return "int8" if self.int8 else "fp32"

    @property
    def recipe(self) -> str:
        merges = "".join(f"-{layer}t{tokens}" for layer, tokens in self.merges.items())
        return f"{self.checkpoint.name}-{GRAPH_VERSION}-{self.precision}-{self.side}px{merges}"

    @property
    def text_recipe(self) -> str:
        return f"{self.checkpoint.name}-{GRAPH_VERSION}-{self.precision}-text"


FIRST = Checkpoint(
    "siglip",
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    {WEIGHTS_FILE: 812_672_320, "tokenizer.json": 2_399_357},
    tokenizer="tokenizer.json",
    vocabulary=32_000,
    rounds_table=False,
    resample="BICUBIC",
    profile=SIGLIP,
    room="1.5 GB",
)
SECOND = Checkpoint(
    "siglip2",
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    {WEIGHTS_FILE: 1_500_800_904, "tokenizer.model": 4_241_003},
    # Its tokenizer.json takes 330 MB and two seconds to load.
    tokenizer="tokenizer.model",
    vocabulary=256_000,
    rounds_table=True,
    resample="BILINEAR",
    profile=SIGLIP2,
    room="2 GB",
)

# Chosen on Corel5k's training photos, by cosine to fp32 and untaught F1, and on a few pictures of print.
# Merging costs several times as much before layer 5 as after; at layer 6 it still blurs printed text.
# Dropping the tokens that get least attention, or a side of 144, went much further from fp32 for little time.
# On COCO's training photos, SigLIP 2's regions lost nothing to the same merges. Merging from layer 3 down to 64
# tokens saves 15% of a scan, but put the right photo first for 85% of captions instead of 88%.
VARIANTS = {
    variant.name: variant
    for variant in (
        Variant("siglip", FIRST, int8=True, merges={7: 128, 9: 96}),
        Variant("siglip-fast", FIRST, int8=True, side=160, merges={6: 64, 8: 44}),
        Variant("siglip-fp32", FIRST, int8=False),
        Variant("siglip2", SECOND, int8=True, merges={7: 128, 9: 96}),
        Variant("siglip2-fast", SECOND, int8=True, side=160, merges={6: 64, 8: 44}),
        Variant("siglip2-fp32", SECOND, int8=False),
    )
}
