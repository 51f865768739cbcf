import math
from fractions import Fraction as F
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from bayesnb import datasets
from bayesnb.network import BayesNet, Graph, Node, bic, read_bif

ROWS = ["a0 b0 yes", "a0 b0 yes", "a0 b0 no", "a0 b1 no", "a1 b0 yes"]
FRAME = pd.DataFrame([row.split() for row in ROWS], columns=[*"ABC"])
EDGES = [("A", "C"), ("B", "C")]


@pytest.mark.parametrize(
    "alpha, expected",
    [(1, "3/5 1/3 2/3 1/2"), (0, "2/3 0 1 1/2"), (F(1, 2), "5/8 1/4 3/4 1/2")],
)
def test_cpts_match_smoothed_counts(alpha, expected):
    expected = list(map(F, expected.split()))
    assert list(BayesNet.from_data(FRAME, EDGES, alpha)["C"].table()["yes"].values()) == expected
    floats = BayesNet.from_data(FRAME, EDGES, float(alpha))["C"].table()["yes"]
    assert list(floats.values()) == pytest.approx(expected)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_cell_affects_only_its_families(missing, dtype):
    frame = pd.DataFrame([*FRAME.to_numpy().tolist(), ["a1", missing, "no"]], columns=[*"ABC"])
    net = BayesNet.from_data(frame.astype(dtype), EDGES, alpha=0)
    assert (net["A"][()]["a1"], net["B"][()]["b1"]) == (F(2, 6), F(1, 5))
    assert net["C"]["a1", "b0"]["yes"] == 1


@pytest.mark.parametrize("dtype", [int, float, "Int64", bool, "boolean", "category"])
def test_columns_of_any_type(dtype):
    net = BayesNet.from_data(pd.DataFrame({"A": [1, 0, 1]}).astype(dtype), [], alpha=0)
    assert net.query("A") == {0: F(1, 3), 1: F(2, 3)}


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: BayesNet.from_data(FRAME, [("A", "Z")]), "no column 'Z'"),
        (lambda: BayesNet.from_data(FRAME, ("AB", "BC")), "not a .parent, child. pair"),
        (lambda: BayesNet.from_data(FRAME, EDGES, -1), "alpha is -1"),
        (lambda: BayesNet.from_data(FRAME, [], intervened="C"), "holds 'yes'"),
        (lambda: BayesNet.from_data(FRAME[["A", "A"]], []), "more than one column"),
        (lambda: BayesNet.from_data(FRAME.assign(D=None), []), "every cell"),
        (lambda: BayesNet.learn(FRAME[:0]), "0 row"),
        (lambda: BayesNet.learn(ROWS), "each row must be a list"),
        (lambda: BayesNet.learn(FRAME, max_parents=-1), "max_parents"),
        (lambda: BayesNet.learn(datasets.diabetes()), "qcut"),
        (lambda: BayesNet.learn(datasets.house_votes()), "dropna"),
    ],
)
def test_invalid_data_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_bic_is_log_likelihood_less_a_penalty():
    net = BayesNet.from_data(FRAME, EDGES, alpha=0)
    log_likelihood = sum(math.log(net.probability(row)) for row in FRAME.to_dict("records"))
    assert (
        bic(FRAME, net) == bic(FRAME, EDGES) == pytest.approx(log_likelihood - 6 / 2 * math.log(5))
    )


def test_no_single_change_improves_a_learned_graph():
    frame = read_bif(datasets.path("asia.bif")).sample(2000, seed=0)
    edges = set(BayesNet.learn(frame).edges)
    score = bic(frame, edges)
    assert score > bic(frame, []) + 1000
    for edge in permutations(frame, 2):
        changed = (edges ^ {edge}) - {edge[::-1]}
        try:
            Graph(changed)
        except ValueError:  # a cycle
            continue
        assert bic(frame, changed) <= score + 1e-4
    assert max(map(len, BayesNet.learn(frame, max_parents=1).parents.values())) == 1


@pytest.mark.parametrize("cause, effect", ["AB", "BA"])
def test_only_an_intervention_orients_a_single_edge(cause, effect):
    table = {0: {0: 0.9, 1: 0.1}, 1: {0: 0.2, 1: 0.8}}
    net = BayesNet(Node(cause, {0: 0.5, 1: 0.5}), Node(effect, table, [cause]))
    observed = net.sample(2000, seed=0)[["A", "B"]]
    assert bic(observed, [("A", "B")]) == pytest.approx(bic(observed, [("B", "A")]))
    intervened = net.do({"A": 1}).sample(2000, seed=1).assign(target="A")
    learned = BayesNet.learn(pd.concat([observed, intervened]), intervened="target")
    assert learned.edges == [(cause, effect)]
    assert learned.probability({"A": 1}) == pytest.approx(net.probability({"A": 1}), abs=0.03)


def test_sachs_interventions():
    frame = datasets.sachs_interventions()
    net = BayesNet.from_data(frame, [], alpha=0, intervened="target")
    not_intervened = frame[frame.target != "PKC"]
    assert net["PKC"][()]["high"] == F(
        int((not_intervened.PKC == "high").sum()), len(not_intervened)
    )
    learned = BayesNet.learn(frame, intervened="target")
    reference = datasets.sachs_edges()
    assert bic(frame, learned, "target") > bic(frame, reference, "target")


def test_search_beyond_the_best_graph_stops_at_the_size_limit():
    rng = np.random.default_rng(0)
    independent = {name: rng.integers(100, size=2000) for name in "abc"}
    assert BayesNet.learn(independent).edges == []
