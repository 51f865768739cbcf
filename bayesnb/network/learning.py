"""Parameter learning by counting, and structure learning by hill climbing on BIC.

Source: the notes of Stanford's CS228, "Structure learning for Bayesian networks".
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from bayesnb import _validation
from bayesnb._numeric import smooth_counts
from bayesnb.network.graph import Edge, Graph, find_reachable
from bayesnb.network.node import MAX_CPT_ENTRIES, MAX_PARENTS, Node, make_node
from bayesnb.tables import format_values

MAX_STATES = 200
MAX_STALLED_MOVES = 20  # moves without a new best score before the search stops

type Parents = dict[int, frozenset[int]]  # a graph over column indices


class SearchLimitError(ValueError):
    """Scoring one more parent would need more memory than the limit allows."""


class Dataset:
    """A table of data, encoded as state indices. A row in which a variable was set by
    intervention is left out of that variable's CPT, and counts in all the others."""

    def __init__(self, frame: Any, intervened: Any = None) -> None:
        """Fill in `states` and `codes` (−1 if missing) for each column of `frame`, except the
        column `intervened`, whose cells name the variable that was set in each row."""
        table = _validation.check_table(frame, "frame")
        self.row_count = table.shape[0]
        columns = {name: table.get_column(j) for j, name in enumerate(table.column_labels)}
        self.intervened_rows = {}
        if intervened is not None:
            targets = columns.pop(_validation.match_label(intervened, columns, "frame", "column"))
            if "none" in columns:
                raise ValueError(f"in {intervened!r}, 'none' means no variable; rename that column")
            codes = _validation.match_categories(targets, ["none", *columns], repr(intervened))
            if (codes == _validation.UNSEEN).any():
                raise ValueError(
                    f"the column {intervened!r} holds {list(targets)[codes.argmin()]!r}; each cell "
                    f"must be missing, 'none' or one of the variables {format_values(columns)}"
                )
            self.intervened_rows = {v: codes == j for j, v in enumerate(columns, 1) if j in codes}
        if not columns:
            raise ValueError(f"frame needs at least one column besides {intervened!r}")
        self.codes, self.states = {}, {}
        for v, column in columns.items():
            self.codes[v], states = _validation.encode_categories(column, f"the column {v!r}")
            self.states[v] = tuple(states)
            if not states:
                raise ValueError(f"every cell of the column {v!r} is missing; drop that column")
            is_fractional = any(isinstance(s, float) and not s.is_integer() for s in states)
            limit = _validation.MAX_FRACTIONAL_CATEGORIES if is_fractional else MAX_STATES
            if len(states) > limit and _validation.get_declared_categories(column) is None:
                raise ValueError(
                    f"the column {v!r} has {len(states)} distinct values; the limit is {limit}. "
                    "Bin it with pandas.qcut, drop it, or declare states with .astype('category')"
                )
        self.missing_rows = {v: codes < 0 for v, codes in self.codes.items() if codes.min() < 0}

    def check_complete(self) -> None:
        if self.missing_rows:
            raise ValueError(
                f"cells are missing in {format_values(self.missing_rows)}, and BIC compares graphs "
                "only on the same rows. Use frame.dropna(), or add a state with frame.fillna"
            )

    def read_parents(self, edges: Any) -> dict[Any, tuple[Any, ...]]:
        """The parents of each column, from a Graph or (parent, child) pairs. A cycle, or a
        variable that is not a column, is an error."""
        graph = Graph(edges.edges if isinstance(edges, Graph) else edges, self.states)
        for variable in graph.variables:
            _validation.match_label(variable, self.states, "frame", "column")
        return graph.parents

    def count_family(self, child: Any, parents: Sequence[Any]) -> np.ndarray:
        """N(parents, child), with a row for each combination of the parents' states."""
        family = (*parents, child)
        shape = [len(self.states[v]) for v in family]
        if math.prod(shape) > MAX_CPT_ENTRIES or len(parents) > MAX_PARENTS:
            raise ValueError(
                f"{child!r} has {len(parents)} parents and a CPT of {math.prod(shape):,} "
                f"entries; the limits are {MAX_PARENTS} and {MAX_CPT_ENTRIES:,}"
            )
        # "clip" accepts the code −1 of a missing cell, whose row is excluded below.
        cells = np.ravel_multi_index([self.codes[v] for v in family], shape, mode="clip")
        excluded = [self.missing_rows[v] for v in family if v in self.missing_rows]
        if child in self.intervened_rows:
            excluded.append(self.intervened_rows[child])
        if excluded:
            cells = cells[~np.any(excluded, axis=0)]
        return np.bincount(cells, minlength=math.prod(shape)).reshape(-1, shape[-1])


def fit_nodes(data: Dataset, edges: Any, alpha: Any) -> Iterator[Node]:
    """P(x | parents) = (N(x, parents) + α) / (N(parents) + α × number of states)."""
    alpha = _validation.check_non_negative(alpha, "alpha")
    for child, parents in data.read_parents(edges).items():
        counts = data.count_family(child, parents)
        cpt = smooth_counts(counts, counts.sum(1, keepdims=True), counts.shape[1], alpha)
        yield make_node(child, data.states[child], {v: data.states[v] for v in parents}, cpt)


def bic(frame: Any, edges: Any, intervened: Any = None) -> float:
    """Log likelihood − (parameters / 2) log N, for a graph or a list of edges. Higher is better.

    >>> twins = {"A": [0, 1] * 10, "B": [0, 1] * 10}
    >>> round(bic(twins, []), 2), round(bic(twins, [("A", "B")]), 2)
    (-30.72, -18.36)
    """
    data = Dataset(frame, intervened)
    data.check_complete()
    families = (data.count_family(v, parents) for v, parents in data.read_parents(edges).items())
    return sum(_score_counts(counts[..., None], data.row_count).item() for counts in families)


def _score_counts(counts: np.ndarray, row_count: int) -> np.ndarray:
    """A family's term of the BIC, for each slice of counts[parent states..., state, slice]."""
    counts = counts.reshape(-1, *counts.shape[-2:])
    totals = counts.sum(1, keepdims=True)
    log_likelihoods = (counts * np.log(np.maximum(counts, 1) / np.maximum(totals, 1))).sum((0, 1))
    return log_likelihoods - math.log(row_count) / 2 * len(counts) * (counts.shape[1] - 1)


def search_structure(data: Dataset, max_parents: int | None) -> list[Edge]:
    """Hill climbing from the empty graph: add, remove or reverse the edge that gains most.

    At a local maximum the search continues without revisiting a graph (tabu search), because
    a reversal that gains nothing often allows a later gain.
    """
    data.check_complete()
    names = list(data.states)
    limit = len(names) - 1 if max_parents is None else max_parents
    _validation.check_integer(limit, "max_parents", 0)
    state_counts = np.array([len(states) for states in data.states.values()])
    offsets, total_states = state_counts.cumsum() - state_counts, int(state_counts.sum())
    # The states of all variables share one numbering, so one bincount scores every new parent.
    global_codes = np.column_stack(list(data.codes.values())) + offsets

    @cache
    def compute_gains(child: int, parents: frozenset[int]) -> np.ndarray:
        """The change in BIC when each variable is added to, or removed from, `parents`."""
        family = [*sorted(parents), child]
        shape = state_counts[family].tolist()
        scores = np.full(len(names), -math.inf)
        if len(parents) < limit and shape[-1] > 1:
            if (size := math.prod(shape) * total_states) > 10 * MAX_CPT_ENTRIES:
                raise SearchLimitError(f"{names[child]!r} has too many states; merge some")
            cells = np.ravel_multi_index([data.codes[names[v]] for v in family], shape)
            cells = global_codes + cells[:, None] * total_states
            if names[child] in data.intervened_rows:
                cells = cells[~data.intervened_rows[names[child]]]
            counts = np.bincount(cells.ravel(), minlength=size).reshape(*shape, total_states)
            scores = np.add.reduceat(_score_counts(counts, data.row_count), offsets)
            scores[state_counts == 1] = scores[child] = -math.inf
        counts = data.count_family(names[child], [names[v] for v in family[:-1]]).reshape(*shape, 1)
        for axis, parent in enumerate(family[:-1]):
            scores[parent] = _score_counts(counts.sum(axis), data.row_count).item()
        return scores - _score_counts(counts, data.row_count)

    best = graph = dict.fromkeys(range(len(names)), frozenset[int]())
    visited = {tuple(graph.values())}
    gain_since_best, stalled_count = 0.0, 0
    while stalled_count < MAX_STALLED_MOVES:
        try:
            moves = _iterate_moves(graph, np.array([compute_gains(v, graph[v]) for v in graph]))
        except SearchLimitError:
            if graph is best:
                raise
            break  # only the search beyond a local maximum is too large
        move = next(((gain, g) for gain, g in moves if tuple(g.values()) not in visited), None)
        if move is None:
            break
        gain, graph = move
        visited.add(tuple(graph.values()))
        gain_since_best, stalled_count = gain_since_best + gain, stalled_count + 1
        if gain_since_best > 1e-4:
            best, gain_since_best, stalled_count = graph, 0.0, 0
    return [(names[parent], names[child]) for child in best for parent in sorted(best[child])]


def _iterate_moves(graph: Parents, toggle_gains: np.ndarray) -> Iterator[tuple[float, Parents]]:
    """(gain, graph) for each acyclic graph one move away, best first. `toggle_gains[child,
    parent]` is the gain from adding that edge, or from removing it if it is present."""
    reversal_gains = np.full(toggle_gains.shape, -math.inf)
    edges = [c for c in graph for _ in graph[c]], [p for c in graph for p in graph[c]]
    reversal_gains[edges] = (toggle_gains + toggle_gains.T)[edges]
    gains = np.stack([toggle_gains, reversal_gains]).round(6)  # so that equal gains tie exactly
    while gains.flat[move := gains.argmax()] > -math.inf:
        gain, gains.flat[move] = float(gains.flat[move]), -math.inf
        is_reversal, edge = divmod(int(move), toggle_gains.size)
        child, parent = divmod(edge, len(graph))
        parents = graph[child] ^ {parent}
        if is_reversal and parent not in find_reachable(parents, graph):
            yield gain, graph | {child: parents, parent: graph[parent] | {child}}
        elif not is_reversal and child not in find_reachable([parent], graph):
            yield gain, graph | {child: parents}
