import copy
import math
import pickle
import random
import tracemalloc
from fractions import Fraction as F

import empiricaldist
import numpy as np
import pandas as pd
import pytest

from bayesnb import Distribution, Table, bayes_table


def make_binary_prior(p):
    return Distribution({"H": F(p), "other": 1 - F(p)})


@pytest.mark.parametrize(
    "prior, likelihood, evidence, posterior",
    [
        ("0.01", ["0.95", "0.05"], "59/1000", "19/118"),
        ("0.01", ["0.8", "0.096"], "322/3125", "25/322"),
        ("0.001", ["0.99", "0.02"], "2097/100000", "11/233"),
        ("0.5", ["0.03125", "0.59049"], "31087/100000", "3125/62174"),
        ("0.7", ["0.2", "0.6"], "0.32", "7/16"),
        ("0.3", ["0.99", "0.2"], "0.437", "297/437"),
        ("0.9999", ["0.2", "0.6"], "0.20004", "3333/3334"),
    ],
    ids=["rare disease", "mammogram", "flu", "ramen", "boxes", "white box", "rare box"],
)
def test_required_examples(prior, likelihood, evidence, posterior):
    likelihood = list(map(F, likelihood))
    assert make_binary_prior(prior).evidence(likelihood) == F(evidence)
    assert make_binary_prior(prior).update(likelihood)["H"] == F(posterior)
    table = bayes_table(make_binary_prior(prior), likelihood)
    assert (table["posterior"]["H"], table.totals["product"]) == (F(posterior), F(evidence))


@pytest.mark.parametrize("q", [0, F(1, 2), F(3, 4), 1])
def test_monty_hall(q):
    doors = Distribution.uniform([1, 2, 3])
    assert doors.update({1: q, 2: 1, 3: 0})[2] == F(1) / (1 + q)
    assert doors.update({1: F(1, 2), 2: F(1, 2), 3: 0})[2] == F(1, 2)


@pytest.mark.parametrize("seed", range(30))
def test_updates_agree_with_counting_and_with_a_peer(seed):
    rng = random.Random(seed)
    cases = [(rng.randrange(6), rng.random() < 0.6) for _ in range(80)]
    groups = {h: [is_observed for other, is_observed in cases if other == h] for h, _ in cases}
    prior = Distribution.from_weights({h: len(group) for h, group in groups.items()})
    likelihood = {h: F(sum(group), len(group)) for h, group in groups.items()}
    matching = [h for h, is_observed in cases if is_observed]
    assert prior.update(likelihood) == {h: F(matching.count(h), len(matching)) for h in groups}

    peer = empiricaldist.Pmf({h: float(p) for h, p in prior.items()})
    floats = [float(likelihood[h]) for h in peer.qs]
    peer *= floats
    peer.normalize()
    assert dict(prior.update(floats)) == pytest.approx(peer.to_dict())
    logs = [math.log(v) - 5000 if v else -math.inf for v in floats]
    assert dict(prior.update_log(logs)) == pytest.approx(peer.to_dict())


def test_a_weight_that_underflows_recovers():
    distribution = Distribution({0.25: 0.5, 0.75: 0.5})
    for likelihood in [lambda p: p] * 1000 + [lambda p: 1 - p] * 999:
        distribution = distribution.update(likelihood)
    assert distribution[0.75] == pytest.approx(0.75)


def test_an_exact_zero_stays_and_an_underflow_recovers():
    distribution = Distribution.uniform("abc").update([0.0, 1.0, 1e-200]).update([1.0, 1.0, 1e-200])
    distribution = distribution.update([1.0, 1e-200, 1.0]).update([1.0, 1e-200, 3.0])
    assert dict(distribution) == {"a": 0, "b": pytest.approx(0.25), "c": pytest.approx(0.75)}


def test_extreme_magnitudes():
    assert Distribution.from_weights({"a": 1e308, "b": 1e308})["a"] == pytest.approx(0.5)
    assert make_binary_prior("0.5").update([5e-324, 1e-323])["H"] == pytest.approx(1 / 3)
    tiny = Distribution.from_weights({"a": 1, "b": 10**400})
    assert tiny.update([1.0, 1e-200]).update([1.0, 1e-200])["a"] == pytest.approx(0.5)
    big = Distribution.from_weights({"a": np.int64(2**62), "b": np.int64(2**62)})
    assert big["a"] == F(1, 2)


def test_distributions_are_immutable():
    given = {"a": 0.5, "b": 0.5}
    prior = Distribution(given)
    first, second = prior.update([1, 3]), prior.update([3, 1])
    given["a"] = 0
    assert (prior["a"], first["a"], second["a"]) == (0.5, 0.25, 0.75)
    with pytest.raises(ValueError, match="read-only"):
        prior.probabilities[0] = 1


def test_any_float_makes_the_result_float():
    assert type(make_binary_prior("0.5").update([1, F(1, 2)])["H"]) is F
    assert type(make_binary_prior("0.5").update([1, 0.5])["H"]) is float
    assert type(Distribution.uniform("ab")["a"]) is F


def test_a_series_is_matched_by_label():
    assert make_binary_prior("0.5").update(pd.Series({"other": 1, "H": 3}))["H"] == F(3, 4)


@pytest.mark.parametrize(
    "given, total", [([0.5, 0.6], "1.1"), ([-0.5, 1.5], "1.0"), ([math.nan, 1], "nan"), ([], "0")]
)
def test_bad_probabilities_give_the_sum_and_the_remedy(given, total):
    with pytest.raises(ValueError, match=rf"sum (to|is) {total}.*from_weights"):
        Distribution(dict(enumerate(given)))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda d: d.update({"H": 1}), "lacks 'other'"),
        (lambda d: d.update({"H": 1, "othr": 1}), "names 'othr'"),
        (lambda d: d.update([0, 0]), "impossible"),
        (lambda d: d.update([0.0, 0.0]), "impossible"),
        (lambda d: d.update_log([-math.inf] * 2), "impossible"),
        (lambda d: d.update_log([0, math.nan]), "'other' is nan"),
        (lambda d: d.update([1, -1]), "'other' is -1"),
        (lambda d: d.update([1, math.inf]), "'other' is inf"),
        (lambda d: d.update([1, "0.5"]), "not a number"),
        (lambda d: d.update([1]), "each of the 2"),
        (lambda d: d["h"], "'h' is not one of 'H', 'other'"),
        (lambda d: d.probability(["H", "x"]), "'x' is not one of"),
        (lambda d: d.mean(), "needs numbers"),
        (lambda d: d.credible_interval(95), "such as 0.95"),
        (lambda d: d.sample(-1), "whole number"),
        (lambda d: d.uniform("aba"), "'a' is listed more than once"),
        (lambda d: d.from_weights({"a": 0}), "every weight is 0"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(make_binary_prior("0.5"))


def test_summaries():
    die = Distribution.from_weights({4: 1, 1: 1, 3: 6, 2: 2})
    assert (die.mean(), die.mode(), die.get(9)) == (F(27, 10), 3, None)
    assert die.probability({1, 2}) == die.probability(lambda h: h < 3) == F(3, 10)
    assert die.probability(lambda h: False) == 0
    for distribution in (die, die.update([1.0] * 4)):
        assert [distribution.credible_interval(m) for m in (0.8, 0.81, 1)] == [
            (2, 3),
            (1, 4),
            (1, 4),
        ]
    assert die.sample(5, seed=1) == die.sample(5, seed=1)
    assert die.sample(20_000, seed=1).count(3) == pytest.approx(12_000, abs=300)
    assert Distribution({(1, 2): 1}).sample(1) == [(1, 2)]


def test_labels_are_escaped_and_long_tables_are_truncated():
    assert "<b>" not in Distribution({"<b>": 1}, title="<b>")._repr_html_()
    assert "(990 more)" in repr(Distribution.uniform(range(1000)))


@pytest.mark.parametrize("convert", [list, np.array, lambda values: np.array(values)[::-1]])
def test_a_grid_is_the_same_in_any_form(convert):
    grid = convert([0, 1, 2, 5])
    prior = Distribution.uniform(grid)
    grid[0] = 99
    assert prior == dict.fromkeys([0, 1, 2, 5], F(1, 4))
    assert prior.mean() == 2 and isinstance(prior.mean(), F)
    posterior = prior.update({0: 0.0, 1: 0.1, 2: 0.2, 5: 0.7})
    assert posterior.mean() == pytest.approx(4)
    assert posterior.credible_interval(0.5) == (2, 5)
    assert type(posterior.mode()) is int and posterior.mode() == 5


def test_a_sorted_array_may_not_repeat():
    with pytest.raises(ValueError, match="2.0 is listed more than once"):
        Distribution.uniform(np.array([1.0, 2.0, 2.0]))


def test_integers_too_large_for_a_float_stay_exact():
    big = 10**400
    prior = Distribution.uniform([big + 1, big, big + 2])
    assert prior.mean() == big + 1
    assert prior.credible_interval() == (big, big + 2)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("number", [int, float])
def test_long_credible_intervals_match_counting(seed, number):
    rng = random.Random(seed)
    counts = {h: rng.choice([0, 0, 1, 3]) for h in range(4001)}
    observations = [h for h, count in counts.items() for _ in range(count)]
    order = rng.sample(list(counts), len(counts)) if seed % 2 else counts
    d = Distribution.from_weights({h: number(counts[h]) for h in order})
    for mass in (F(1), F(9, 10), F(1, 2), F(1, 100)):
        tail_count = int(len(observations) * (1 - mass) / 2)
        assert d.credible_interval(mass) == (
            observations[tail_count],
            observations[-1 - tail_count],
        )


def test_an_update_does_not_mutate_its_inputs():
    likelihood, prior = np.array([2.0, 6.0]), Distribution({0: 0.5, 1: 0.5})
    assert list(prior.update(likelihood).values()) == [0.25, 0.75]
    assert (likelihood.tolist(), list(prior.values())) == ([2, 6], [0.5, 0.5])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bad", [-1, -1e-320, math.inf, -math.inf, math.nan])
@pytest.mark.parametrize("log_prior", [0, -700, -5000, None])
def test_a_bad_likelihood_is_named_however_small_its_prior(bad, log_prior):
    prior = Distribution({"H": 1.0, "other": 0.0})
    if log_prior is not None:
        prior = make_binary_prior("0.5").update_log([0, log_prior])
    with pytest.raises(ValueError, match=f"likelihood of 'other' is {bad}"):
        prior.update([1, bad])


def test_showing_a_large_grid_does_not_list_it():
    grid = Distribution.uniform(np.arange(10**6) / 8)
    tracemalloc.start()
    text, html = repr(grid), grid._repr_html_()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6
    assert "(999990 more)" in text and ">0.125<" in html
    assert grid.table().rows == [k / 8 for k in range(10**6)]


def test_a_likelihood_that_underflows_points_to_update_log():
    prior = Distribution.uniform([0.25, 0.75])
    with pytest.raises(ValueError, match="underflowed, pass its log to update_log"):
        prior.update(lambda p: p**1000 * (1 - p) ** 999)
    with pytest.raises(ValueError, match="update_log"):
        Distribution.uniform(np.linspace(0.01, 0.99, 99)).update(lambda p: (p * (1 - p)) ** 537)
    posterior = prior.update_log(lambda p: 1000 * math.log(p) + 999 * math.log(1 - p))
    assert posterior[0.75] == pytest.approx(0.75)
    with pytest.raises(ValueError, match="^the evidence is impossible"):
        prior.update([0, 0])


def test_a_fraction_too_long_to_print_stays_exact_and_prints_as_a_decimal():
    likelihood = [F(1, 3), F(2, 3) + F(1, 10**5000)]
    prior = Distribution.uniform([0, 1])
    posterior, table = prior.update(likelihood), bayes_table(prior, likelihood)
    p = posterior[0]
    assert p == likelihood[0] / sum(likelihood)
    for number, expected in [
        (p, 1 / 3),
        (1 - p, 2 / 3),
        (abs(-p) ** 2, 1 / 9),
        (p / (1 - p), 1 / 2),
        (posterior.mean(), 2 / 3),
        (posterior.probability([0]), 1 / 3),
        (posterior.probabilities[0], 1 / 3),
        (prior.evidence(likelihood), 1 / 2),
        (table["product"][1], 1 / 3),
        (pickle.loads(pickle.dumps(p)), 1 / 3),
    ]:
        for text in (str(number), repr(number), f"{number}", f"{number:.9f}", f"{number:>30.9e}"):
            assert float(text) == pytest.approx(expected)
    assert "0.3333" in repr(table) and "0.3333" in repr(posterior)
    assert f"{prior.update([1, 10**5000])[0]:.2e}" == "1.00e-5000"


def test_results_convert_to_pandas():
    prior = Distribution({"old": 0.2, "new": 0.8})
    table = bayes_table(prior, [0.12, 0.02])
    columns = ["prior", "likelihood", "product", "posterior"]
    rows = [[0.2, 0.12, 0.024, 0.6], [0.8, 0.02, 0.016, 0.4]]
    for frame in (pd.DataFrame(table), table.to_frame(), pd.DataFrame(copy.deepcopy(table))):
        expected = pd.DataFrame(rows, ["old", "new"], columns)
        pd.testing.assert_frame_equal(frame, expected, check_names=False)
    assert prior.to_frame()["probability"].to_dict() == pd.Series(prior).to_dict() == dict(prior)
    with pytest.raises(TypeError, match="read-only"):
        table["prior"] = {}


def test_a_likelihood_may_name_equal_hypotheses_that_are_stored_differently():
    prior = Distribution.uniform([0.3, "é"])
    assert prior.update({0.1 + 0.2: 1, "e\u0301": 3}) == {0.3: F(1, 4), "é": F(3, 4)}
    with pytest.raises(ValueError, match="names 0.30000000000000004"):
        prior.update({0.3: 1, 0.1 + 0.2: 2, "é": 3})


def test_an_exact_number_beyond_floats_prints_and_is_refused_among_floats():
    likelihood = [10**400, 3 * 10**400]
    table = bayes_table(Distribution.uniform("ab"), likelihood)
    assert table["posterior"]["b"] == F(3, 4)
    assert "3.333e+399" in repr(Table("", ["a"], {"x": [F(10**400, 3)]}))
    with pytest.raises(ValueError, match="too large for a float"):
        Distribution({"a": 0.5, "b": 0.5}).update(likelihood)
    with pytest.raises(ValueError, match="too large for a float"):
        Distribution.from_weights({"a": 10**400, "b": 0.5})


def test_a_table_refuses_every_change_and_uneven_columns():
    table = Table("", ["a"], {"x": [1]})
    for method, *arguments in ("pop", "x"), ("update", {"z": {}}), ("clear",), ("__delitem__", "x"):
        with pytest.raises(TypeError, match="read-only"):
            getattr(table, method)(*arguments)
    assert table == {"x": {"a": 1}}
    with pytest.raises(ValueError, match="'x' need 2 cells"):
        Table("", ["a", "b"], {"x": [1]})
