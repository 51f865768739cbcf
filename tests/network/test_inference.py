import json
import math
import tracemalloc
from fractions import Fraction as F
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from bayesnb import datasets
from bayesnb.network import BayesNet, Node, inference, read_bif
from bayesnb.network.factors import Factor, LogFactor

COIN = {0: 0.5, 1: 0.5}
NOISY_COPY = {0: {0: 0.9, 1: 0.1}, 1: {0: 0.1, 1: 0.9}}
COPY = {0: {0: 1, 1: 0}, 1: {0: 0, 1: 1}}


def test_sprinkler_queries_are_exact(sprinkler):
    assert sprinkler.probability({"Grass": "wet"}) == F(22419, 50000)
    assert sprinkler.probability({}) == 1
    posterior = sprinkler.query("Rain", given={"Grass": "wet"})
    assert (posterior["yes"], posterior.title) == (F(891, 2491), "P(Rain | Grass = wet)")
    assert sprinkler.query("Rain", {"Sprinkler": "on"})["yes"] == F(1, 161)
    intervened = sprinkler.do({"Sprinkler": "on"})
    assert intervened.query("Rain", {"Sprinkler": "on"})["yes"] == F(1, 5)
    assert intervened.query("Grass")["wet"] == F(918, 1000)
    assert (intervened.parents["Sprinkler"], sprinkler.parents["Sprinkler"]) == ((), ("Rain",))


def test_tables_display_and_escape_names(sprinkler):
    assert "Sprinkler, Rain" in repr(sprinkler)
    assert "P(Grass | Sprinkler, Rain)" in sprinkler["Grass"]._repr_html_()
    assert sprinkler["Grass"]["off", "yes"]["wet"] == F(4, 5)
    assert "<b>" not in BayesNet(Node("<b>", {"<b>": 1})).table()._repr_html_()


@pytest.mark.parametrize("direction", [1, -1])
def test_parents_in_either_order(direction):
    yes = dict(zip(product(["a0", "a1"], ["b0", "b1"]), [1, 2, 7, 9]))
    table = {key[::direction]: {"yes": F(p, 10), "no": 1 - F(p, 10)} for key, p in yes.items()}
    net = BayesNet(
        Node("A", {"a0": F(3, 4), "a1": F(1, 4)}),
        Node("B", {"b0": F(2, 5), "b1": F(3, 5)}),
        Node("C", table, ["A", "B"][::direction]),
    )
    assert net.query("C")["yes"] == F(13, 40)
    assert net.query("A", {"C": "yes"})["a1"] == F(41, 65)
    assert net.query("A", {"A": "a1"}) == {"a0": 0, "a1": 1}


@pytest.mark.parametrize("coin", [COIN, {0: F(1, 2), 1: F(1, 2)}])
def test_impossible_evidence_in_a_disconnected_component(coin):
    net = BayesNet(Node("switch", coin), Node("lamp", COPY, ["switch"]), Node("coin", coin))
    given = {"switch": 0, "lamp": 1}
    assert (net.probability(given), net.log_probability(given)) == (0, -math.inf)
    for call in (
        lambda: net.query("coin", given),
        lambda: net.marginals(given),
        lambda: net.marginals(given | {"coin": 0}),
        lambda: net.query_rows("coin", pd.DataFrame([{"switch": 1, "lamp": 1}, given])),
        lambda: net.sample(10, given=given),
        lambda: net.weighted_sample(10, given),
        lambda: net.estimate("coin", given),
    ):
        with pytest.raises(ValueError, match="evidence is impossible.*switch = 0, lamp = 1"):
            call()


def test_800_observed_children_do_not_underflow():
    children = (Node(i, NOISY_COPY, ["cause"]) for i in range(801))
    net = BayesNet(Node("cause", {0: 0.3, 1: 0.7}), *children)
    given = {i: int(i < 400) for i in range(800)}
    assert net.query("cause", given)[0] == pytest.approx(0.3)
    assert net.marginals(given)[800][0] == pytest.approx(0.34)
    assert net.marginals()[5][0] == pytest.approx(0.34)
    assert net.estimate("cause", given, seed=0)[0] == pytest.approx(0.3, abs=0.02)
    rows = pd.DataFrame([given, dict.fromkeys(given, 1)])
    assert net.query_rows("cause", rows)[0].tolist() == pytest.approx([0.3, 0])
    assert net.log_probability(given) == pytest.approx(400 * math.log(0.09))
    with pytest.raises(ValueError, match="log_probability"):
        net.probability(given)


def test_states_are_names_not_positions():
    y = {1: {2: F(1, 10), 1: F(9, 10)}, 0: {2: F(4, 5), 1: F(1, 5)}}
    net = BayesNet(Node("X", {1: F(1, 4), 0: F(3, 4)}), Node("Y", y, ["X"]))
    assert net.query("X", {"Y": 1})[1] == F(3, 5)
    assert net.query_rows("X", pd.DataFrame({"Y": [1]}))[1][0] == pytest.approx(0.6)
    for call, given in ((net.query, {"Y": 0}), (net.query_rows, pd.DataFrame({"Y": [0]}))):
        with pytest.raises(ValueError, match="no state 0; its states are 2, 1"):
            call("X", given)


@pytest.mark.parametrize(
    "nodes, message",
    [
        ([("A", COPY, ["B"]), ("B", COPY, ["A"])], "cycle: A → B → A"),
        ([("A", COPY, ["A"])], "cycle: A → A"),
        ([("A", COPY, ["Z"])], "CPT of 'A'.*no variable 'Z'"),
        ([("A", COIN), ("B", {0: COIN}, ["A"])], "no row for A = 1"),
        ([("A", COIN), ("B", COPY | {2: COIN}, ["A"])], "CPT of 'B': 'A' has no state 2"),
        ([("C", {(0, 0): COIN, (1, 1): COIN}, ["A", "B"])], "no row for A = 0, B = 1"),
        ([("B", {0: {0: 0.7, 1: 0.7}}, ["A"])], r"P\(B \| A = 0\).*1\.4"),
        ([("B", {0: COIN, 1: {0: 0.5, 2: 0.5}}, ["A"])], r"P\(B \| A = 1\).*no state 1"),
        ([("B", {0: COIN, 1: COIN | {2: 0}}, ["A"])], "every row needs the same states"),
        ([("B", {0: COIN, (0,): COIN}, ["A"])], "duplicate row"),
        ([("C", COPY, ["A", "B"])], "one state for each parent"),
        ([("C", COPY, ["A", "A"])], "list each once"),
        ([("A", COIN), ("A", COIN)], "more than one node"),
        ([], "one or more nodes"),
    ],
)
def test_invalid_networks_name_the_cause(nodes, message):
    with pytest.raises(ValueError, match=message):
        BayesNet(*(Node(*node) for node in nodes))


def test_chain_of_5000():
    net = BayesNet(Node(0, COIN), *(Node(i, NOISY_COPY, [i - 1]) for i in range(1, 5000)))
    assert net.query(4999, {0: 1})[1] == pytest.approx(0.5)
    assert net.marginals({4999: 1})[4997][1] == pytest.approx(0.82)
    assert net.independent(0, 4999, [2500])


def make_dense_network(*other_nodes):
    """40 coins with an observed child for every pair, so that a product has 2**40 entries."""
    pairs = list(combinations(range(40), 2))
    table = {key: NOISY_COPY[key[0] ^ key[1]] for key in product([0, 1], repeat=2)}
    nodes = [*(Node(i, COIN) for i in range(40)), *(Node(str(p), table, p) for p in pairs)]
    return BayesNet(*nodes, *other_nodes), {str(pair): 0 for pair in pairs}


def test_evidence_that_separates_the_target_from_a_dense_component_is_answered():
    net, given = make_dense_network(Node("target", NOISY_COPY, [0]))
    assert dict(net.query("target", given | {0: 1})) == pytest.approx(NOISY_COPY[1])


def test_too_large_is_refused_before_allocating():
    net, given = make_dense_network()
    tracemalloc.start()
    for call in (lambda: net.query(0, given), lambda: net.marginals(given)):
        with pytest.raises(ValueError, match=r"at least [\d,]{11,} entries.*sampling"):
            call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e7
    assert net.marginals()["(0, 1)"][0] == pytest.approx(0.5)


@pytest.mark.parametrize("number", [F, float])
@pytest.mark.parametrize(
    "limits",
    [
        {},
        {"UNDERFLOW_THRESHOLD": 2},
        {"BATCH_ENTRIES": 1},
        {"SPLIT_THRESHOLD": 0, "FACTOR_OVERHEAD": -1000},
    ],
    ids=["defaults", "log space", "one row per batch", "one plan per leaf"],
)
def test_queries_match_enumeration(make_random_network, monkeypatch, limits, number):
    for name, value in limits.items():
        monkeypatch.setattr(inference, name, value)

    def assert_same(actual, expected):
        assert isinstance(actual, (number, dict))
        assert actual == (expected if number is F else pytest.approx(expected, abs=1e-12))

    for seed in range(80):
        net, compute_probability, rng = make_random_network(seed, number)
        observed = rng.sample(net.variables, rng.randint(0, len(net.variables)))
        a, b = rng.sample(net.variables, 2)
        rows = []
        for _ in range(3):
            given = {v: rng.choice(net[v].states) for v in rng.sample(observed, len(observed))}
            assert_same(net.probability(given), compute_probability(given))
            if not compute_probability(given):
                for call, arguments in ((net.query, [a]), (net.marginals, [])):
                    with pytest.raises(ValueError, match="impossible"):
                        call(*arguments, given)
                continue
            for (x, y), p in net.query([a, b], given).items():
                assert_same(
                    p, compute_probability({a: x, b: y}, given) / compute_probability(given)
                )
            marginals = net.marginals(given)
            assert set(marginals) == set(net.variables) - set(given)
            for v, posterior in (*marginals.items(), (a, net.query(a, given))):
                assert_same(
                    dict(posterior),
                    {
                        s: compute_probability({v: s}, given) / compute_probability(given)
                        for s in net[v].states
                    },
                )
            rows += [given, {v: s for v, s in given.items() if rng.random() < 0.8}]
        expected = [
            [
                float(compute_probability({a: s}, row) / compute_probability(row))
                for s in net[a].states
            ]
            for row in rows
        ]
        posteriors = net.query_rows(a, pd.DataFrame(rows, columns=observed))
        np.testing.assert_allclose(posteriors.to_numpy().ravel(), np.ravel(expected), atol=1e-12)


def test_elimination_steps():
    net = BayesNet(Node("hub", COIN), *(Node(v, NOISY_COPY, ["hub"]) for v in "abcd"))
    steps = net.elimination_steps("a", order=["hub", "b", "c", "d"])
    assert [step.size for step in steps] == [32, 16, 8, 4]
    assert [step.size for step in net.elimination_steps("a", order=[*"bcd", "hub"])] == [4] * 4
    [step] = net.elimination_steps("a", given={"b": 1})
    assert repr(step) == "Σ_hub f(hub) f(hub, a) f(hub) = f(a)  [4 entries]"
    for order, expected in ((["b"], "'hub', 'b'"), (["hub", "a"], "'hub'")):
        with pytest.raises(ValueError, match=f"must list exactly {expected}$"):
            net.elimination_steps("a", order=order)


def test_sampling_against_enumeration(make_random_network):
    for seed in range(15):
        net, compute_probability, rng = make_random_network(seed, float)
        frame = net.sample(4000, seed=seed)
        assert frame.equals(net.sample(4000, seed=seed))
        for assignment, count in frame.value_counts().items():
            p = compute_probability(dict(zip(frame, assignment)))
            assert abs(count - 4000 * p) <= (5 * math.sqrt(4000 * p) + 2 if p else 0)
        a, b = rng.sample(net.variables, 2)
        given, state = {b: frame[b].mode()[0]}, net[a].states[0]
        expected = pytest.approx(
            compute_probability({a: state}, given) / compute_probability(given), abs=0.04
        )
        weighted, weights = net.weighted_sample(8000, given, seed)
        assert weights @ (weighted[a] == state) == expected
        assert net.estimate(a, given, seed=seed)[state] == expected
        accepted = net.sample(4000, seed, given)
        assert (len(accepted), (accepted[a] == state).mean()) == (4000, expected)


def test_rare_evidence_is_not_called_impossible():
    net = BayesNet(Node("A", {0: 1 - 1e-12, 1: 1e-12}), Node("B", COPY, ["A"]))
    with pytest.raises(ValueError, match="too rare"):
        net.sample(1000, 0, {"B": 1})
    with pytest.raises(ValueError, match="none of the 100 samples"):
        net.estimate("A", {"B": 1}, 100, 0)


@pytest.mark.slow
def test_queries_match_published_references(shared_networks):
    cases = json.loads((shared_networks / "answers.json").read_text())
    nets = {name: read_bif(shared_networks / name) for name in {case["network"] for case in cases}}
    assert (len(cases), len(nets)) == (180, 18)
    for i, case in enumerate(cases):
        net, expected = nets[case["network"]], pytest.approx(case["posterior"], abs=1e-6)
        posterior = net.query(case["target"], case["given"])
        assert (list(posterior), dict(posterior)) == (list(case["posterior"]), expected)
        frame = pd.DataFrame([case["given"]] * 2)
        assert dict(net.query_rows(case["target"], frame).iloc[1]) == expected
        if i % 5 == 0:
            assert dict(net.marginals(case["given"])[case["target"]]) == expected


@pytest.mark.slow
def test_link_with_every_leaf_observed_fits_in_a_gigabyte(shared_networks):
    net = read_bif(shared_networks / "link.bif")
    assignment = net.sample(1, seed=0).iloc[0]
    given = {v: assignment[v] for v in net.variables if not net.children[v]}
    tracemalloc.start()
    marginals = net.marginals(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e9
    v = next(iter(marginals))
    assert dict(marginals[v]) == pytest.approx(dict(net.query(v, given)))


def test_results_share_no_mutable_state(sprinkler):
    sprinkler.marginals().clear()
    assert sprinkler.marginals()["Grass"]["wet"] == F(22419, 50000)
    assert sprinkler.query("Rain", {"Grass": "wet"})["yes"] == F(891, 2491)
    assert sprinkler.query("Rain") == {"yes": F(1, 5), "no": F(4, 5)}
    assert sprinkler.query(["Rain"]) == {("yes",): F(1, 5), ("no",): F(4, 5)}
    assert sprinkler.do({"Rain": "yes"}).query("Rain")["yes"] == 1


def test_single_state_variables_do_not_exhaust_axes():
    chain = [Node(i + 1, {0: {0: 1.0}}, [i]) for i in range(80)]
    net = BayesNet(Node(0, {0: 1.0}), *chain, Node("coin", {0: COIN}, [80]))
    assert net.query("coin")[0] == net.marginals()["coin"][0] == 0.5


def test_factor_operations_match_einsum():
    rng = np.random.default_rng(0)
    f, g = rng.random((2, 3, 4)), rng.random((5, 4, 2))
    expected = np.einsum("abc,dca->db", f, g)
    for factor_type, convert in ((Factor, np.asarray), (LogFactor, np.log)):
        joint = factor_type(tuple("abc"), convert(f)).multiply(
            factor_type(tuple("dca"), convert(g))
        )
        np.testing.assert_allclose(joint.marginalize("ac").align(("d", "b")), convert(expected))
    conditioned = Factor(tuple("abc"), f).condition({"c": 3, "a": 1})
    assert (conditioned.variables, conditioned.values.tolist()) == (("b",), f[1, :, 3].tolist())


def test_seeded_samples_do_not_change_between_releases():
    alarm, given = read_bif(datasets.path("alarm.bif")), {"BP": "LOW", "CVP": "LOW", "HRBP": "HIGH"}
    samples = alarm.sample(20_000, seed=0)
    assert (samples[list(given)] == pd.Series(given)).all(axis=1).sum() == 896  # as in chapter 15
