"""An encoder's profile: every prompt and fitted constant that is true of one model and not of the next.

No constant has a default, so a new model has to say what it takes over. Figures that are measured in a collection's
own units, such as σ of Eq. 7, suit any encoder and stay with their equations.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from dcmrm.commonness import COMMON_WORDS

Metric = Literal["cosine", "l1"]


@dataclass(frozen=True)
class Prompts:
    """The texts that the encoder reads. A similarity means little by itself, so a word has foils to beat."""

    word: str
    """Stands in for a word's exemplars. `{}` is the word."""
    blanks: tuple[str, ...]
    """Frames that show nothing."""
    subjects: tuple[str, ...]
    """Spread over what people photograph, so that one of them fits most photos."""
    nonsense: tuple[str, ...]
    """Made-up words. They all get much the same vector, and that fits some photo of any collection."""
    people: tuple[str, ...]
    pets: tuple[str, ...]
    things: tuple[str, ...]
    """The nearest of these three lists says what a keyword's photos show. Each entry goes into `word`."""
    personal_names: tuple[str, ...]
    place_names: tuple[str, ...]
    """A keyword that reads like these is a name of that kind."""
    also_bare: bool = False
    """Whether a word is also read alone. Within an English prompt, `Hund` is taken for an English word."""
    common_words: Mapping[str, float] = field(default_factory=dict)
    """The share of photos that show each. Without them, all words are equally rare."""
    activities: tuple[str, ...] = ()
    """Words like these are judged by the whole photo: a patch of snow is no skiing."""
    looks: tuple[str, ...] = ()
    looks_of: tuple[str, ...] = ()
    """What tells two pets apart, and a few things to say it of, as in `a black dog`."""

    def of(self, word: str) -> str:
        return self.word.replace("{}", word)


@dataclass(frozen=True)
class ZeroShotConstants:
    """From the cosine of a photo and a word to log-odds."""

    slope: float
    offset: float
    prior_weight: float
    """Of the logarithm of a word's share of photos."""
    distinctness: float
    """What a word gains for lying far from the centre of all words."""
    region_shares: tuple[float, float]
    """How much a region counts beside the whole photo, for a thing and for an activity."""
    without_regions: float
    """What a photo that has no regions gains instead."""
    rivalry: float
    """1 makes alike words exclude each other within a region, and 0 leaves them alone."""
    kinds_weight: float
    """1 adds the odds of a word's kinds to its own, and 0 leaves them out."""
    shared_variance: float
    """A direction along which the words vary by this much is halved in variance."""
    blank_lead: float
    """A photo is blank if its best subject leads its best blank by less than this."""
    name_fits: tuple[float, float]
    """A keyword that fits its photos by less than the first is a name, and from the second it is none."""
    sounds_like: tuple[float, float]
    """From these likenesses a keyword reads like a person's name, and like a place's."""
    clear_thing: float
    """How far a thing has to lead the people on a photo for a person's name to be the thing's."""
    plausible: float
    """A caption's word below these log-odds is not in the picture."""
    same_thing: tuple[float, float]
    """The likeness from which two words say one thing, for an improbable and for a certain word."""


@dataclass(frozen=True)
class TeachingConstants:
    """From the distance to a word's exemplars to log-odds."""

    usual_distance: float
    """Between two photos, for a tiny collection. Under L1 it is a share of the vectors' length."""
    name_offset: float
    name_distance: float
    name_spread: float
    name_scarcity: float
    word_offset: float
    word_distance: float
    word_zero_shot: float
    rival_leads: tuple[float, float]
    """Between these leads of another name's exemplars, a name comes to lose `rival_loss`."""
    rival_loss: float
    typed_weights: tuple[float, ...]
    """Of the chance that the owner types a word, where they have few keywords."""
    subject_from: float
    """From this cosine to a pet or a thing, a name's photos share a subject."""
    same_kind: tuple[float, float, float]
    """The weights of a region's likeness to a pet, of the exemplars' own likeness, and an offset."""
    same_looks: tuple[float, float, float]
    """The same for its colours and coat."""
    same_thing: tuple[float, float, float]
    """The same for a subject that is no pet."""


@dataclass(frozen=True)
class SearchConstants:
    """From a photo's vectors to the log-odds that it shows a text which is no word of the lexicon."""

    asked_word: float
    """What a single word gains over one of the lexicon, which has its kinds to help it."""
    phrase: tuple[float, float, float, float, float, float]
    """The weights of its direction, its plain vector, its best region, best rival and weakest word, and an offset."""
    sentence: tuple[float, float]
    """A slope and an offset."""
    sentence_centring: float
    """How much of the words' centre is taken from a sentence's vector."""
    nonsense_likeness: float
    """From here a text counts as made up."""
    like_regions: float
    """How much of the likeness of two photos is that of their regions."""


@dataclass(frozen=True)
class MeaningConstants:
    """Cosines between centred word vectors, for corpus extension."""

    ridge: float
    visible_from: float
    """On a scale where the examples of what can and cannot be seen are 1 and -1."""
    sensitive_from: float
    kind_from: float
    """A phrase this near its head is a kind of it: a grey heron is a heron, a sea lion is no lion."""
    related: float
    """A synonym, a sibling, a kind or a part."""
    close_meaning: float
    """About half such pairs are synonyms, so the corpus has to agree."""
    same_meaning: float
    same_phrase: float
    """`tennis racket` and `racket` are above it, `city street` and `street` below."""


@dataclass(frozen=True)
class PrintConstants:
    """Which photos are worth reading for printed text. Without prompts, all are."""

    prompts: tuple[str, ...]
    foils: tuple[str, ...]
    least_lead: float
    """By how much a photo's three best regions have to fit the prompts' mean better than the foils'."""
    least_whole_lead: float
    """The same for a video's frame, and for a photo without regions."""


@dataclass(frozen=True)
class Profile:
    """What tagging, search and extension have to know of the model that made the vectors."""

    metric: Metric
    prompts: Prompts
    zero_shot: ZeroShotConstants
    teaching: TeachingConstants
    search: SearchConstants
    meaning: MeaningConstants
    printed: PrintConstants
    people_lead: float
    """A photo is searched for faces if people lead the other subjects by so many deviations in one of its regions."""
    edit_cosines: tuple[float, float]
    """A file saved again with a vector this close is an edit: with the same capture time, and with none."""
    duplicate_cosines: tuple[float, float]
    """Two photos this close are near-identical: if they are laid out alike, and if their layout is unknown."""


_SUBJECTS = """
    people, a man, a woman, a child, a baby, a crowd, a face, a party, a concert, a sport, a ball game,
    a dog, a cat, a bird, a horse, a farm animal, a wild animal, a fish, an insect, a reptile,
    a flower, a tree, a plant, a forest, a garden, a field, a mountain, a desert, a beach, the sea, a river,
    snow, the sky, a sunset, the night, underwater life, a city, a street, a house, a building, a church,
    ruins, a bridge, a statue, a room, a kitchen, an office, a shop, furniture, a car, a bicycle, a boat,
    a train, an aircraft, a meal, fruit, a dessert, a drink, clothes, a toy, a tool, a machine,
    an electronic device, a document, a sign, a painting, a screenshot, a pattern
"""
_NONSENSE = "xkcdqz flurbnix zzzz qwrtpsd blahblah aaaaaa mxyzptlk hjkl grobnak testword"


def _list(text: str) -> tuple[str, ...]:
    return tuple(entry.strip() for entry in text.split(","))


ENGLISH = Prompts(
    word="a photo of {}.",
    blanks=(
        "a blank black image.",
        "a blank white image.",
        "a blank grey image.",
        "a plain solid colour background.",
        "random noise.",
    ),
    subjects=tuple(f"a photo of {subject}." for subject in _list(_SUBJECTS)),
    nonsense=tuple(_NONSENSE.split()),
    people=_list(
        "people, a man, a woman, a child, a baby, a crowd, a face, a party, a concert, a sport, a ball game"
    ),
    pets=_list("a dog, a cat, a bird, a horse, a farm animal"),
    things=_list(
        "a wild animal, a fish, a reptile, a flower, a plant, a house, a building, a statue, furniture, a car, "
        "a bicycle, a boat, a train, an aircraft, a toy, a machine, a meal, a painting"
    ),
    personal_names=_list(
        "Maria, John, Emily, Ahmed, Sophie Martin, David Miller, Yuki, Olga, Carlos, Grandma, Uncle Tom, Priya"
    ),
    place_names=_list(
        "Provence, Bavaria, Cornwall, Sicily, Patagonia, Hokkaido, Yellowstone, Bali, Queensland, Lapland, "
        "Amsterdam, Morocco"
    ),
    also_bare=True,
    common_words=COMMON_WORDS,
    activities=_list(
        "running, cooking, dancing, shopping, skiing, gardening, laughing, swimming, a party, a festival, "
        "a concert, tennis, camping, eating"
    ),
    looks=_list(
        "black, white, brown, tan, golden, grey, ginger, black and white, black and tan, brown and white, "
        "spotted, striped, fluffy, short-haired, tiny, huge, red, blue, green, yellow"
    ),
    looks_of=_list("a {} dog, a {} cat, a {} horse, a {} bird, a {} car"),
)

_PRINTED = """
    text, a sign, a logo, a label, a document, a screen, an advertisement, a number plate, a book cover, packaging,
    a shop front, a city street, a bus, a truck, an airliner, a stadium, a sports jersey, a bottle, a keyboard,
    a poster, a menu, a t-shirt with a slogan, a man with text, a street with a sign, a kitchen with a logo,
    a bus with lettering, a dog with a brand name, a room with writing, a child with a caption, food with a label,
    a ball game with advertising, a desk with a watermark
"""
_UNPRINTED = """
    nature, an animal, a landscape, food, a person, furniture, a meal, a portrait, a beach, a bathroom, grass,
    a bedroom, a man, a street, a kitchen, a bus, a dog, a room, a child, a ball game, a desk
"""
ALL_PRINTED = PrintConstants((), (), 0.0, 0.0)

SIGLIP = Profile(
    metric="cosine",
    prompts=ENGLISH,
    # By `benchmarks.calibration`, down to `kinds_weight`.
    zero_shot=ZeroShotConstants(
        slope=40.9,
        offset=-1.69,
        prior_weight=1.05,
        distinctness=7.43,
        region_shares=(0.71, 0.64),
        without_regions=1.8,
        rivalry=0.25,
        kinds_weight=0.44,
        shared_variance=0.002,
        # Blank frames fit a blank better than any subject by at least 0.05, and pages and textures by at most 0.02.
        blank_lead=-0.03,
        # Pets fit names such as `Tiger` by up to 6.6, and three in four subjects their own words by more than 5.7.
        name_fits=(3.1, 6.9),
        # Ten people's names had 0.3 to 0.68, and 99% of the default lexicon under 0.2. Regions mostly have over 0.39.
        sounds_like=(0.25, 0.3),
        clear_thing=1.0,
        plausible=-3.5,
        # Man and woman have 0.33, beach and sea 0.48, sunrise and sunset 0.79.
        same_thing=(0.4, 0.75),
    ),
    # From 1, 3 and 8 exemplars among Corel5k's training photos. Names were fitted on the 24 words that name one
    # kind of thing, and rivals on pairs of similar animals.
    teaching=TeachingConstants(
        usual_distance=0.4,
        name_offset=6.7,
        name_distance=18.0,
        name_spread=9.0,
        name_scarcity=1.5,
        word_offset=0.5,
        word_distance=5.0,
        word_zero_shot=0.8,
        rival_leads=(0.02, 0.1),
        rival_loss=4.0,
        typed_weights=(1.5, 2.3, 0.35, 0.2),
        subject_from=0.14,
        same_kind=(24.4, -10.2, -8.4),
        same_looks=(23.2, -9.5, -9.8),
        same_thing=(27.7, -18.9, -5.6),
    ),
    # By `benchmarks.calibration`, down to `sentence`.
    search=SearchConstants(
        asked_word=0.3,
        phrase=(49.3, 30.7, 34.9, 13.9, 0.8, -6.28),
        sentence=(100.0, -7.2),
        sentence_centring=0.5,
        # With SigLIP 2, 13 of 15 made-up texts are above it, and none of 1,200 words and captions in seven languages.
        nonsense_likeness=0.42,
        # On COCO's training photos, half made the five nearest photos share the most things.
        like_regions=0.5,
    ),
    # Read off the nearest neighbours of 1,500 words of the default lexicon, captions and three other texts.
    meaning=MeaningConstants(
        ridge=0.1,
        visible_from=0.15,
        sensitive_from=0.45,
        kind_from=0.6,
        related=0.7,
        close_meaning=0.78,
        same_meaning=0.85,
        same_phrase=0.95,
    ),
    # On 126 COCO training photos, so that the chosen ones hold 85 to 93% of the words that RapidOCR reads in all.
    printed=PrintConstants(
        prompts=tuple(map(ENGLISH.of, _list(_PRINTED))),
        foils=tuple(map(ENGLISH.of, _list(_UNPRINTED))),
        least_lead=-0.0117,
        least_whole_lead=-0.033,
    ),
    # On the photos for tuning, those with a human face lead by over 1, and by over 1.6 with SigLIP 2.
    people_lead=0.9,
    # On 24 everyday photos, crops and most brightenings are near or above the second, and 99% of unrelated pairs
    # below it.
    edit_cosines=(0.75, 0.87),
    # Most slight crops of 42 photos are above the first, and no two different Corel photos of 300 above the second.
    duplicate_cosines=(0.93, 0.95),
)
"""For `google/siglip-base-patch16-224`. It is the library's default for cosine vectors."""

# Beside what `benchmarks.calibration` fits, each limit has the same rank among this model's cosines as SigLIP's has
# among its own, on the photos for tuning and the default lexicon. What is not named here was not measured again.
SIGLIP2 = replace(
    SIGLIP,
    # Blank frames lead by -0.043 or less, and photos and textures by -0.012 or more.
    zero_shot=replace(
        SIGLIP.zero_shot,
        slope=42.9,
        offset=-3.52,
        prior_weight=0.73,
        distinctness=3.87,
        region_shares=(0.64, 0.23),
        without_regions=2.16,
        rivalry=0.29,
        kinds_weight=0.63,
        blank_lead=-0.028,
        same_thing=(0.38, 0.73),
    ),
    teaching=replace(SIGLIP.teaching, usual_distance=0.37),
    search=replace(
        SIGLIP.search,
        phrase=(49.9, 58.4, 35.5, 21.5, 1.07, -8.73),
    ),
    meaning=replace(
        SIGLIP.meaning, sensitive_from=0.44, kind_from=0.61, close_meaning=0.77, same_meaning=0.844
    ),
    printed=replace(SIGLIP.printed, least_lead=-0.0018, least_whole_lead=-0.019),
    people_lead=1.4,
    edit_cosines=(0.76, 0.88),
    duplicate_cosines=(0.94, 0.965),
)
"""For `google/siglip2-base-patch16-224`."""

CLASSIC = replace(
    SIGLIP,
    metric="l1",
    teaching=replace(SIGLIP.teaching, usual_distance=0.55, name_offset=3.7),
    printed=ALL_PRINTED,
    edit_cosines=(0.94, 0.97),
    duplicate_cosines=(0.994, 0.997),
)
"""For the paper's colour and texture features, which go with no text. It is the default under L1."""
