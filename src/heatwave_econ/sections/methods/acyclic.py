"""Learn a directed acyclic graph by continuous optimisation (NOTEARS), with linear links."""

import numpy as np
from scipy.linalg import expm
from scipy.optimize import minimize

from heatwave_econ.stats.resampling import sums_by
from heatwave_econ.stats.sparse_fits import noise_of_means

_NODES = 12  # The outcome is one more. The work grows as their cube.
_ACYCLIC, _LARGEST_WEIGHT, _NO_LINK = 1e-6, 1e9, 5e-3


def outcome_links(
    y: np.ndarray, x: np.ndarray, year: np.ndarray, critical_values: np.ndarray
) -> np.ndarray:
    """Give each standardised column's link with y, in a graph of those most correlated.

    `critical_values` are the penalties on those links; the others' are as many standard errors.
    A link counts whichever way it points: standardised data do not settle that, and y cannot
    cause the weather.
    """
    nodes = np.argsort(-abs(y @ x) / critical_values, kind="stable")[:_NODES]
    values = np.column_stack([y, x[:, nodes]])
    noise = np.array([noise_of_means(sums_by(year, one, values), year) for one in values.T])
    penalties = noise * np.median(critical_values[nodes] / noise[0, 1:])
    graph = learn_graph(values.T @ values / len(y), penalties)
    links = np.zeros(x.shape[1])
    links[nodes] = graph[1:, 0] + graph[0, 1:]
    return links


def learn_graph(gram: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Fit the weights `[cause, effect]` by penalised least squares and an augmented Lagrangian.

    W has no cycle exactly if the trace of exp(W∘W), a sum over closed walks, is its size.
    """
    n, identity = len(gram), np.eye(len(gram))

    def graph_of(parts: np.ndarray) -> np.ndarray:
        return np.subtract(*parts.reshape(2, n, n))  # Two parts make |W| smooth.

    def objective(parts: np.ndarray, weight: float, price: float) -> tuple[float, np.ndarray]:
        graph = graph_of(parts)
        walks, loss_gradient = expm(graph**2), gram @ (graph - identity)
        cycles = walks.trace() - n
        loss = ((graph - identity) * loss_gradient).sum() / 2 + (
            penalties * parts.reshape(2, n, n)
        ).sum()
        slope = loss_gradient + (weight * cycles + price) * 2 * walks.T * graph
        gradient = np.append(penalties + slope, penalties - slope)
        return loss + weight * cycles**2 / 2 + price * cycles, gradient

    bounds = [(0, 0 if is_loop else 3) for is_loop in np.tile(identity.ravel(), 2)]
    parts, weight, price, cycles = np.zeros(2 * n * n), 1.0, 0.0, np.inf
    while cycles > _ACYCLIC and weight <= _LARGEST_WEIGHT:
        parts = minimize(
            objective, parts, (weight, price), "L-BFGS-B", True, bounds=bounds, tol=1e-7
        ).x
        cycles = expm(graph_of(parts) ** 2).trace() - n
        price, weight = price + weight * cycles, 10 * weight
    graph = graph_of(parts)
    return np.where((abs(graph) > _NO_LINK) & (abs(graph) >= abs(graph.T)), graph, 0)
