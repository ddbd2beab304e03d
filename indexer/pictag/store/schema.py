"""The bodies that make a collection's indices, from the files in `mappings/`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from dcmrm.engine.analysis import ANALYZER, PLAIN_ANALYZER
from dcmrm.engine.client import Json
from dcmrm.engine.dialect import Dialect, read_analysis, read_mapping

FORMAT = 2
PARTS = ("photos", "texts", "lexicon", "state")
# The parts whose text is analysed, which have to be rebuilt when the analyzer changes.
ANALYSED_PARTS = ("photos", "texts")
# Fields of a photo that differ between the engines. No copy needs them, since writing a photo derives them again.
ENGINES_OWN = ("nearest", "weights", "text")


@dataclass(frozen=True)
class IndexSettings:
    """What an index remembers, so that later commands need no options."""

    encoder: str
    recipe: str
    """Says how the vectors were made. Vectors of different recipes are not comparable."""
    dimensions: int
    metric: str
    top: int | None = None
    """The number of tags for every photo, or None for those that clear their thresholds."""
    shards: int = 1
    replicas: int | None = None
    """None gives one replica where the cluster has a second node."""
    forms: Mapping[str, str] = field(default_factory=dict)
    """The analyzer's own rules, as `analysis.form_rules` gives them."""
    extractors: Sequence[str] = field(default_factory=list)
    """The names of the slow extractors that `index` runs. A list, as it comes back from JSON."""
    extractor_options: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By an extractor's name. That of faces is here from when they are first asked for until they are erased."""
    closed: bool = False
    """Whether the lexicon is a controlled vocabulary, which no keyword and no extension adds to."""
    exclusions: Sequence[Sequence[str]] = field(default_factory=list)
    """Pairs of a stored path and a pattern that the last run over it left out. A scan from the gallery does too."""


def index_meta(name: str, part: str, settings: IndexSettings) -> Json:
    """The mark by which pictag knows its own indices. The photos' index also holds the settings."""
    mark = {"format": FORMAT, "name": name, "part": part}
    return {"pictag": (mark | asdict(settings)) if part == "photos" else mark}


def index_body(name: str, part: str, settings: IndexSettings, dialect: Dialect) -> Json:
    """The request that creates one part's index."""
    mappings = read_mapping(part)["mappings"] | {"_meta": index_meta(name, part, settings)}
    index: Json = {"number_of_shards": settings.shards if part in ANALYSED_PARTS else 1}
    if settings.replicas is None:
        index["auto_expand_replicas"] = "0-1"
    else:
        index["number_of_replicas"] = settings.replicas
    if part in ANALYSED_PARTS:
        index["analysis"] = _analysis(settings.forms, dialect)
    if part == "photos":
        # Every job refreshes when it ends. The default of a second doubles the engine's work in a retag.
        index["refresh_interval"] = "15s"
        mappings["properties"] |= read_mapping(f"optional/{dialect.weights}")["properties"]
        mappings["properties"] |= dialect.nearest_mapping(settings.dimensions)
        if dialect.nearest == "knn_vector":
            index["knn"] = True
        mappings["_meta"]["pictag"]["dialect"] = asdict(dialect)
    return {"settings": index, "mappings": mappings}


def _analysis(forms: Mapping[str, str], dialect: Dialect) -> Json:
    if not dialect.has_filters:
        bare = {"tokenizer": "standard", "filter": ["lowercase"]}
        return {"analyzer": {ANALYZER: bare, PLAIN_ANALYZER: bare}}
    analysis: Json = read_analysis()
    plain = analysis["analyzer"][PLAIN_ANALYZER] = analysis["analyzer"][ANALYZER]
    if forms:
        rules = [f"{form} => {term}" for form, term in sorted(forms.items())]
        analysis["filter"]["forms"] = {"type": "stemmer_override", "rules": rules}
        analysis["analyzer"][ANALYZER] = plain | {"filter": [*plain["filter"], "forms"]}
    return analysis
