"""methods.json holds the other selectors' picks, and effects.json the other estimates."""

from heatwave_econ.core.records import Number, Record
from heatwave_econ.study.results.estimates import Estimate


class SelectorResult(Record):
    definition: str | None
    feature: str | None
    definitions: dict[str, float]
    """Each definition kept maps to its share of the weight."""


class Edge(Record):
    tail: str
    head: str
    directed: bool


class Graph(Record):
    """The first node is the outcome. The others are its Markov blanket and the nearest misses."""

    nodes: list[str]
    members: list[str]
    edges: list[Edge]


class SelectorResults(Record):
    picks: dict[str, SelectorResult]
    blanket: Graph


class Debiased(Record):
    least_squares: Estimate
    double_selection: Estimate | None = None
    """This and the next are None if there are no controls to choose among."""
    double_ml: Estimate | None = None
    controls_kept: list[str] = []
    n_candidates: int
    n_obs: int
    rows_without_covariates: int


class Forest(Record):
    p: Number
    years_tested: int
    importance: dict[str, Number]
    """The keys are the traits, in words."""
    effects: dict[str, Number]
    """The keys are the regions' ids."""


class Climates(Record):
    """Regions are grouped by their monthly normals, and numbered from the coolest."""

    effects: dict[str, Estimate]
    p_equal: Number | None
    usual_degc: dict[str, Number]
    of_county: dict[str, int]


class HeterogeneousEffects(Record):
    feature: str
    counties_without_traits: int
    forest: Forest
    regions: Climates


class OtherEffects(HeterogeneousEffects):
    debiased: Debiased
