"""Finding photos (docs/search.md)."""

from pictag.jobs.search.appearance import NoSuchPhoto
from pictag.jobs.search.results import Completion, Facet, Hit, Results
from pictag.jobs.search.searcher import Searcher, search

__all__ = ["Completion", "Facet", "Hit", "NoSuchPhoto", "Results", "Searcher", "search"]
