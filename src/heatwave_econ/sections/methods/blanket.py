"""Find the outcome's Markov blanket: the few variables given which no other tells of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT_Base, register_ci_test
from scipy.special import stdtr

from heatwave_econ.sections.methods.result import Edge, Graph
from heatwave_econ.stats.resampling import sums_by
from heatwave_econ.study.design import Design
from heatwave_econ.study.results.assessment import BY_YEAR

MAX_MEMBERS = 8
_NEAR_MISSES = 3


class YearClusteredTest(CIT_Base):
    """Test partial correlation by yearly scores; Fisher's z would count neighbours as evidence."""

    def __init__(self, data: np.ndarray, year: np.ndarray, **kwargs: Any) -> None:
        super().__init__(data[:2], **kwargs)  # It would check and hash every row.
        self.method, self.n_years = "year_clustered", year.max() + 1
        self._squares = np.einsum("ij,ij->j", data, data)
        # Sum by year, and only for the few columns that are tested against the rest or given.
        self._products = cache(lambda column: sums_by(year, data[:, column], data))

    def _net(self, a: int, b: int, given: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Sum a times b by year, and their squares overall, net of the given columns."""
        products = np.stack([self._products(j)[:, [a, b, *given]] for j in (a, *given)], axis=1)
        with_given = products[:, 1:].sum(axis=0)
        fitted = np.linalg.lstsq(with_given[:, 2:], with_given[:, :2])[0]
        scores = products @ np.append([0, 1], -fitted[:, 1]) @ np.append(1, -fitted[:, 0])
        return scores, self._squares[[a, b]] - (fitted * with_given[:, :2]).sum(axis=0)

    def t(self, a: int, b: int, given: Sequence[int]) -> float:
        scores, squares = self._net(a, b, given)
        if (squares < 1e-9 * self._squares[[a, b]]).any():
            return 0.0  # One of them is a combination of those given.
        return float(abs(scores.mean()) / scores.std(ddof=1) * np.sqrt(len(scores)))

    def correlation(self, a: int, b: int, given: Sequence[int]) -> float:
        scores, squares = self._net(a, b, given)
        return float(abs(scores.sum()) / np.sqrt(squares.prod()))

    def __call__(self, a: int, b: int, given: Sequence[int] | None = None) -> float:
        return float(2 * stdtr(self.n_years - 1, -self.t(a, b, given or [])))


register_ci_test("year_clustered", YearClusteredTest)


@dataclass(frozen=True)
class Blanket:
    members: dict[str, float]
    """Each member maps to the size of its partial correlation with the outcome."""
    graph: Graph


def find_blanket(design: Design, features: list[str], level: float) -> Blanket:
    """Grow and shrink (IAMB) at a Bonferroni level, then link the result by the PC algorithm."""
    names = [design.outcome, *design.controls, *features]
    values, year = design.columns(names), design.clusters[BY_YEAR]
    test, strict = YearClusteredTest(values, year), level / (len(names) - 1)

    members: list[int] = []
    while True:
        outside = {j: test(0, j, members) for j in range(1, len(names)) if j not in members}
        dependent = [j for j, p in outside.items() if p <= strict]
        if not dependent or len(members) == MAX_MEMBERS:
            break
        members.append(max(dependent, key=lambda j: test.correlation(0, j, members)))
    for j in members[::-1]:
        if test(0, j, [k for k in members if k != j]) > strict:
            members.remove(j)

    shown = [0, *members, *sorted(outside, key=outside.__getitem__)[:_NEAR_MISSES]]
    skeleton = pc(values[:, shown], level, "year_clustered", show_progress=False, year=year).G.graph
    # Weather and the past cannot be caused by the outcome, which settles those arrows.
    edges = [Edge(tail=names[j], head=design.outcome, directed=True) for j in members]
    for a, b in np.argwhere(np.triu(skeleton[1:, 1:] != 0)) + 1:
        tail, head = (b, a) if skeleton[a, b] == 1 else (a, b)
        is_directed = bool(skeleton[a, b] != skeleton[b, a])
        edges.append(Edge(tail=names[shown[tail]], head=names[shown[head]], directed=is_directed))
    return Blanket(
        {names[j]: test.correlation(0, j, [k for k in members if k != j]) for j in members},
        Graph(nodes=[names[j] for j in shown], members=[names[j] for j in members], edges=edges),
    )
