"""Normalizing URLs, so that two spellings of one address become one node of the graph."""

from warcgraph.urls.normalizer import Normalizer
from warcgraph.urls.replacement import Replacement
from warcgraph.urls.rules import DEFAULT_RULES, RULES

__all__ = ["DEFAULT_RULES", "RULES", "Normalizer", "Replacement"]
