"""Indices that pictag did not make, whose products have vectors of three kinds."""

import numpy as np

from dcmrm.engine.bulk import Action, bulk
from dcmrm.errors import EngineError

KINDS = ("beagle", "cat", "hot dog")
VECTOR_FIELDS = (
    {"type": "dense_vector", "dims": 8, "similarity": "cosine"},
    # The plugin's zip lacks the native library of its default, Faiss.
    {"type": "knn_vector", "dimension": 8, "method": {"name": "hnsw", "engine": "lucene"}},
    {"type": "float"},
)


def vector(kind, seed=0):
    """In sixty-fourths, which every engine gives back exactly."""
    noise = np.random.default_rng(seed).integers(1, 9, 8) / 64
    return (np.eye(8)[KINDS.index(kind)] + noise).tolist()


def product(number):
    """The first fifteen have a label."""
    kind = KINDS[number % 3]
    return {
        "price": number,
        "media": {"vector": vector(kind, number)},
        "labels": [kind] if number < 15 else [],
    }


class Shop:
    def __init__(self, engine, name):
        self.engine, self.name, self.made = engine, name, []

    def create(self, suffix="", mappings=None, **body):
        """With the engine's own vector field, unless `mappings` is given."""
        self.made.append(name := self.name + suffix)
        for field in VECTOR_FIELDS:
            own = {"properties": {"labels": {"type": "keyword"}, "media": {"properties": {"vector": field}}}}
            whole = {"mappings": mappings or own, **body}
            if field["type"] == "knn_vector" and not mappings:
                whole["settings"] = {"knn": True, **body.get("settings", {})}
            try:
                return self.engine.request("PUT", f"/{name}", whole)
            except EngineError as error:
                if field["type"].removesuffix("_vector") not in str(error):
                    raise
        raise AssertionError

    def put(self, sources, suffix="", **options):
        actions = [Action("index", identifier, source, options) for identifier, source in sources.items()]
        bulk(self.engine, self.name + suffix, actions, {"refresh": "true"}).raise_failures()

    def stock(self, count=30):
        self.create()
        self.put({str(number): product(number) for number in range(count)})
        return self

    def hits(self, query=None):
        """Elasticsearch 9 gives vectors only to a search that names them."""
        self.engine.request("POST", f"/{self.name}/_refresh")
        body = {"size": 1000, "query": query or {"match_all": {}}, "_source": ["*", "media.vector"]}
        return self.engine.request("POST", f"/{self.name}/_search", body)["hits"]["hits"]

    def sources(self):
        return {hit["_id"]: hit["_source"] for hit in self.hits()}

    def tags(self):
        return {key: (source.get("dcmrm") or {}).get("tags") for key, source in self.sources().items()}

    def mapped(self):
        return set(self.engine.request("GET", f"/{self.name}/_mapping")[self.name]["mappings"]["properties"])

    def kept(self):
        """The hidden indices beside it."""
        path = f"/dcmrm-{self.name[:30]}*/_alias"
        return sorted(self.engine.request("GET", path, None, {"expand_wildcards": "all"}))

    def change(self, identifier, **source):
        self.engine.request("POST", f"/{self.name}/_update/{identifier}", {"doc": source})

    def close(self):
        for name in [*self.made, *self.kept()]:
            self.engine.request("DELETE", f"/{name}", None, {"ignore_unavailable": "true"})
