"""A general engine for pairwise conditional random fields. Scores are maximised."""

from holistic.crf.beliefs import Marginals, marginals
from holistic.crf.examples import HIDDEN, Example
from holistic.crf.graph import Graph
from holistic.crf.learning import Learned, learn
from holistic.crf.search import Solution, solve
from holistic.crf.template import Template, TemplateBuilder

__all__ = [
    "HIDDEN",
    "Example",
    "Graph",
    "Learned",
    "Marginals",
    "Solution",
    "Template",
    "TemplateBuilder",
    "learn",
    "marginals",
    "solve",
]
