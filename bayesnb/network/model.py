"""A Bayesian network, and the queries that it answers."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import product
from sys import float_info
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnb._numeric import Number, to_python_scalar
from bayesnb._validation import UNSEEN, check_table, make_key, match_categories
from bayesnb.discrete import Distribution
from bayesnb.network.factors import LogFactor, Scope
from bayesnb.network.graph import Graph
from bayesnb.network.inference import ExactInference, FactorTooLargeError
from bayesnb.network.learning import Dataset, fit_nodes, search_structure
from bayesnb.network.node import Node, find_state, format_assignment, format_title
from bayesnb.network.ordering import Step, choose_order, trace_elimination
from bayesnb.network.sampling import Columns, Seed, sample_by_rejection, sample_forward
from bayesnb.tables import Table, format_values

if TYPE_CHECKING:
    from pandas import DataFrame

type Given = Mapping[Any, Any] | None
MAX_COMBINATIONS = 10**6


class BayesNet(Graph):
    """A graph with a CPT at each node: P(x₁, …, xₙ) = Π P(xᵢ | parents of xᵢ).

    >>> net = BayesNet(
    ...     Node("Rain", {"yes": 0.2, "no": 0.8}),
    ...     Node("Grass", {"yes": {"wet": 1, "dry": 0}, "no": {"wet": 0.25, "dry": 0.75}}, "Rain"),
    ... )
    >>> net.query("Rain", given={"Grass": "wet"})
    P(Rain | Grass = wet)
         probability
    yes          0.5
    no           0.5
    """

    def __init__(self, *nodes: Node) -> None:
        if not nodes or not all(isinstance(node, Node) for node in nodes):
            raise ValueError("give one or more nodes: BayesNet(a, b), or BayesNet(*list_of_nodes)")
        by_name, keys = {node.name: node for node in nodes}, [make_key(node.name) for node in nodes]
        if len(set(keys)) < len(nodes):
            raise ValueError(f"more than one node is named {max(keys, key=keys.count)!r}")
        self.nodes = {v: node.aligned(by_name) for v, node in by_name.items()}
        edges = [(parent, v) for v, node in self.nodes.items() for parent in node.parents]
        super().__init__(edges, self.nodes)
        self._inference = ExactInference(self.nodes)

    @classmethod
    def from_data(
        cls, frame: Any, edges: Any, alpha: Any = 1, intervened: Any = None
    ) -> "BayesNet":
        """Estimate a CPT for every column, adding `alpha` to each count. The column named by
        `intervened` says which variable, if any, was set by intervention in each row."""
        return cls(*fit_nodes(Dataset(frame, intervened), edges, alpha))

    @classmethod
    def learn(
        cls, frame: Any, alpha: Any = 1.0, intervened: Any = None, max_parents: int | None = None
    ) -> "BayesNet":
        """Find edges by hill climbing on BIC, then estimate the CPTs as `from_data` does."""
        data = Dataset(frame, intervened)
        return cls(*fit_nodes(data, search_structure(data, max_parents), alpha))

    def query(self, variables: Any, given: Given = None) -> Distribution:
        """P(variables | given). A list of variables gives a distribution over tuples."""
        targets, states = self._read_targets(variables)
        posterior = self._inference.compute_posterior(targets, self._encode_evidence(given))
        if not posterior.any():
            raise ValueError(_format_impossible(given))
        return Distribution._from_arrays(states, posterior, format_title(targets, given))

    def marginals(self, given: Given = None) -> dict[Any, Distribution]:
        """P(v | given) for every variable v that is not observed."""
        if (marginals := self._inference.compute_marginals(self._encode_evidence(given))) is None:
            raise ValueError(_format_impossible(given))
        return {
            v: Distribution._from_arrays(node.states, marginals[v], format_title([v], given))
            for v, node in self.nodes.items()
            if v in marginals
        }

    def query_rows(self, variables: Any, frame: Any) -> "DataFrame":
        """One posterior, in floats, for each row of evidence. A missing cell is unobserved."""
        import pandas

        targets, states = self._read_targets(variables)
        table, columns = check_table(frame, "frame", allow_empty=True), {}
        for index, name in enumerate(self._resolve_observed_variables(table.column_labels)):
            node, column = self[name], table.get_column(index)
            codes = columns[name] = match_categories(column, node.states, f"column {name!r}")
            if UNSEEN in codes:  # raise the error that lists the states
                find_state(name, node.states, to_python_scalar(list(column)[codes.argmin()]))
        posteriors = self._inference.compute_posteriors(targets, columns, table.shape[0])
        if not (is_possible := posteriors.any(1)).all():
            row = int(is_possible.argmin())
            evidence = {v: self[v].states[c[row]] for v, c in columns.items() if c[row] >= 0}
            raise ValueError(f"row {table.row_labels[row]}: {_format_impossible(evidence)}")
        return pandas.DataFrame(posteriors, table.row_labels, pandas.Index(states), copy=False)

    def probability(self, event: Mapping[Any, Any]) -> Number:
        """The probability that all these variables are in these states."""
        is_exact = self._inference.is_exact
        result = self._inference.compute_probability(self._encode_evidence(event), is_exact)
        value = to_python_scalar(result.values.item())
        if not isinstance(result, LogFactor):
            return value if is_exact else min(value, 1.0)
        if -math.inf < value < math.log(float_info.min):
            raise ValueError(f"exp({value:.6g}) is too small for a float; use log_probability")
        return math.exp(value)

    def log_probability(self, event: Mapping[Any, Any]) -> float:
        """The natural logarithm of `probability`, which cannot underflow."""
        result = self._inference.compute_probability(self._encode_evidence(event), exact=False)
        return float(result.values) if isinstance(result, LogFactor) else math.log(result.values)

    def elimination_steps(self, variables: Any, given: Any = (), order: Any = None) -> list[Step]:
        """The steps that answer a query, in the default order or in yours, with their sizes.

        Factors are conditioned on the observed variables first. Variables that are not ancestors
        of the query or the evidence are dropped, unless `order` names them or their descendants.
        """
        targets = self._resolve_variables(variables)
        observed = self._resolve_optional_variables(given)
        chosen = self._resolve_optional_variables(order)
        ancestors = self.ancestors(targets + observed + chosen)
        relevant, fixed = [v for v in self if v in ancestors], set(observed) - set(targets)
        scopes = [tuple(u for u in (*self.parents[v], v) if u not in fixed) for v in relevant]
        hidden = [v for v in relevant if v not in targets and v not in fixed]
        if order is None:
            chosen = list(choose_order(scopes, hidden, self._inference.state_counts))
        elif set(chosen) != set(hidden):
            raise ValueError(f"order is {order!r}; it must list exactly {format_values(hidden)}")
        return trace_elimination(scopes, chosen, self._inference.state_counts)

    def do(self, settings: Mapping[Any, Any]) -> "BayesNet":
        """The network after an intervention: each set variable loses its incoming edges."""
        nodes, one = dict(self.nodes), 1 if self._inference.is_exact else 1.0
        for v, index in self._encode_evidence(settings).items():
            nodes[v] = Node(v, {s: one if i == index else 0 for i, s in enumerate(self[v].states)})
        return BayesNet(*nodes.values())

    def sample(self, n: int, seed: Seed = None, given: Given = None) -> "DataFrame":
        """n independent samples. With evidence, those that disagree are rejected and redrawn."""
        nodes = [self.nodes[v] for v in self.order]
        if not (evidence := self._encode_evidence(given)):
            return self._make_frame(sample_forward(nodes, n, seed, {})[0])
        self._check_possible(given)
        return self._make_frame(sample_by_rejection(nodes, n, seed, evidence))

    def weighted_sample(
        self, n: int, given: Given = None, seed: Seed = None
    ) -> tuple["DataFrame", np.ndarray]:
        """Likelihood weighting: n samples with the evidence fixed, and weights that sum to 1."""
        columns, weights = self._sample_weighted(self.nodes, n, given, seed)
        return self._make_frame(columns), weights

    def estimate(
        self, variables: Any, given: Given = None, n: int = 10_000, seed: Seed = None
    ) -> Distribution:
        """`query` by likelihood weighting. The title gives the effective sample size, 1 / Σ w²."""
        targets, states = self._read_targets(variables)
        relevant = self.ancestors([*targets, *self._encode_evidence(given)])
        columns, weights = self._sample_weighted(relevant, n, given, seed)
        shape = [len(self[v].states) for v in targets]
        cells = np.ravel_multi_index([columns[v] for v in targets], shape)
        p = np.bincount(cells, weights, len(states))
        suffix = f", from {n:,} samples worth {1 / (weights @ weights):,.0f}"
        return Distribution._from_arrays(states, p / p.sum(), format_title(targets, given) + suffix)

    def _sample_weighted(
        self, variables: Any, n: int, given: Given, seed: Seed
    ) -> tuple[Columns, np.ndarray]:
        nodes = [self.nodes[v] for v in self.order if v in variables]
        columns, log_weights = sample_forward(nodes, n, seed, self._encode_evidence(given))
        if not (log_weights > -math.inf).any():
            self._check_possible(given)
            raise ValueError(f"none of the {n} samples allows the evidence; raise n, or use query")
        weights = np.exp(log_weights - log_weights.max())
        return columns, weights / weights.sum()

    def _check_possible(self, given: Given) -> None:
        with suppress(FactorTooLargeError):
            if given and self.log_probability(given) == -math.inf:
                raise ValueError(_format_impossible(given))

    def _make_frame(self, columns: Columns) -> "DataFrame":
        from pandas import Categorical, DataFrame, Index

        states = {v: Index(node.states, tupleize_cols=False) for v, node in self.nodes.items()}
        return DataFrame({v: Categorical.from_codes(columns[v], states[v]) for v in self})

    def _read_targets(self, variables: Any) -> tuple[Scope, list[Any]]:
        """The query's variables, and their states or, for a list, their tuples of states."""
        if not isinstance(variables, list | tuple):
            return (self[variables].name,), list(self[variables].states)
        targets = tuple(self._resolve_variables(variables))
        if not targets or len(targets) < len(variables):
            raise ValueError(f"variables is {variables!r}; list one or more, each once")
        states = [self.nodes[v].states for v in targets]
        if (count := math.prod(map(len, states))) > MAX_COMBINATIONS:
            raise ValueError(
                f"these variables have {count:,} combinations of states, and the limit is "
                f"{MAX_COMBINATIONS:,}; use marginals, or sampling"
            )
        return targets, list(product(*states))

    def _encode_evidence(self, given: Given) -> dict[Any, int]:
        """The state index of each observed variable."""
        if not isinstance(given, Mapping | None):
            raise ValueError(f"give a dict from variable to state, not a {type(given).__name__}")
        given = given or {}
        pairs = zip(self._resolve_observed_variables(given), given.values())
        return {v: find_state(v, self.nodes[v].states, state) for v, state in pairs}

    def _resolve_observed_variables(self, names: Collection[Any]) -> list[Any]:
        """The network's own name for each of `names`, no two of which may be one variable."""
        if len(variables := self._resolve_variables(names)) < len(names):
            raise ValueError(f"a variable is given more than once in {format_values(names)}")
        return variables

    def __getitem__(self, variable: Any) -> Node:
        return self.nodes[self._resolve_variable(variable)]

    def __iter__(self) -> Any:
        return iter(self.variables)

    def table(self) -> Table:
        states = [node.states for node in self.nodes.values()]
        columns = {"states": states, "parents": list(self.parents.values())}
        title = f"Bayesian network (variables: {len(self.nodes)}, arrows: {len(self.edges)})"
        return Table("variable", self.variables, columns, title)

    def __repr__(self) -> str:
        return repr(self.table())


def _format_impossible(given: Any) -> str:
    return f"the evidence is impossible: the network gives {format_assignment(given)} probability 0"
