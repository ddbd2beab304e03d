"""Every difference between the engines' fields and queries."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Literal

import numpy as np
import orjson
from numpy.typing import NDArray

from dcmrm.arrays import Floats
from dcmrm.engine.client import Json

_KEY_ESCAPES = str.maketrans({"%": "%25", ".": "%2E", "*": "%2A", "^": "%5E"})


@dataclass(frozen=True)
class Dialect:
    """What an engine can do. The defaults are the first guess, which `without` corrects."""

    weights: Literal["sparse_vector", "rank_features"] = "sparse_vector"
    nearest: Literal["dense_vector", "knn_vector"] | None = "dense_vector"
    """The field for nearest-neighbour search. Without one, vectors are searched by an exact scan."""
    has_filters: bool = True
    """Whether the module `analysis-common` is there. Without it the client applies the same filters."""

    def without(self, complaint: str) -> "Dialect | None":
        """The next dialect to try, given why the engine refused an index. None if that is not the cause."""
        if self.has_filters and ("pattern_replace" in complaint or "stemmer_override" in complaint):
            return replace(self, has_filters=False)
        if self.weights == "sparse_vector" and "sparse_vector" in complaint:
            return replace(self, weights="rank_features")
        if self.nearest == "dense_vector" and "dense_vector" in complaint:
            return replace(self, nearest="knn_vector")
        if self.nearest == "knn_vector" and "knn" in complaint:
            return replace(self, nearest=None)
        return None

    def weight_query(self, field: str, word: str, boost: float = 1.0) -> Json:
        """Matches the photos that have a weight for the word, and scores `boost` times that weight."""
        if self.weights == "sparse_vector":
            return {"term": {field: {"value": weight_key(word), "boost": boost}}}
        return {"rank_feature": {"field": f"{field}.{weight_key(word)}", "linear": {}, "boost": boost}}

    def nearest_search(self, field: str, vector: Floats, count: int, within: Json) -> Json:
        """The request for the `count` nearest to a vector among those that match. A hit scores (1 + cosine) / 2."""
        values = byte_vector(vector).tolist()
        if self.nearest == "dense_vector":
            # Every Elasticsearch that has this field takes the option `knn`. The query of that name needs 8.12.
            knn = {"field": field, "query_vector": values, "k": count, "num_candidates": count}
            return {"knn": knn | {"filter": within}, "size": count}
        return {"query": {"knn": {field: {"vector": values, "k": count, "filter": within}}}, "size": count}

    def nearest_mapping(self, dimensions: int) -> Json:
        """The field `nearest`, or none."""
        if not self.nearest:
            return {}
        field = read_mapping(f"optional/{self.nearest}")["properties"]["nearest"]
        return {"nearest": field | {"dims" if self.nearest == "dense_vector" else "dimension": dimensions}}


def read_mapping(name: str) -> Json:
    """A file of `mappings/`."""
    body: Json = orjson.loads(files("dcmrm_mappings").joinpath(f"{name}.json").read_bytes())
    return body


def read_analysis() -> Json:
    """The settings of the analyzer `words`."""
    analysis: Json = read_mapping("photos")["settings"]["analysis"]
    return analysis


def byte_vector(vector: Floats) -> NDArray[np.int8]:
    """A vector as the nearest-neighbour fields take it. Its length is lost, which a cosine does not need."""
    return np.asarray(np.rint(vector * (127 / np.abs(vector).max())), np.int8)


def weight_key(word: str) -> str:
    """A word as the key of a weight, in which a dot would open an object and a star match any field."""
    return word.translate(_KEY_ESCAPES)


def weights_source(weights: Mapping[str, float]) -> dict[str, float]:
    """Weights as either engine takes them: above zero, under escaped keys."""
    return {weight_key(word): max(weight, 1e-4) for word, weight in weights.items()}
