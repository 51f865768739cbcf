"""Worked answers, hard cases and bad input."""

import math
import pickle
from fractions import Fraction as F

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from scipy import sparse

from bayesnb import datasets
from bayesnb.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MixedNB, MultinomialNB

ROWS = [("red", "S"), ("red", "S"), ("blue", "L"), ("blue", "L"), ("blue", "L")]
LABELS = list("AAABB")
MISSING = [None, math.nan, pd.NA, np.float32("nan")]
MODELS = [CategoricalNB, BernoulliNB, MultinomialNB, GaussianNB, lambda **k: MixedNB([], **k)]


def assert_posterior(model, row, label, expected):
    """The one-row path, the many-row path and the explanation all give the expected answer."""
    actual = model.posterior(row)[label]
    if isinstance(expected, F):
        assert actual == expected and isinstance(actual, F)
    approximate = approx(float(expected), abs=1e-6)
    assert actual == approximate
    assert model.predict_proba([row])[0, list(model.classes_).index(label)] == approximate
    assert 1 / (1 + math.exp(-model.explain(row, target=label).log_odds)) == approximate


@pytest.mark.parametrize(
    ("row", "alpha", "expected"),
    [
        (["overcast"], 0, F(1)),
        (["overcast"], 1, F(6, 7)),
        (["overcast", "mild"], 0, F(1)),
        (["overcast", "mild"], 1, F(20, 23)),
        (["overcast", "mild"], 1.0, 20 / 23),
    ],
)
def test_weather(row, alpha, expected):
    days = datasets.weather()
    model = CategoricalNB(alpha).fit(days.iloc[:, : len(row)], days.play)
    assert_posterior(model, row, "yes", expected)


def test_likelihood_table():
    days = datasets.weather()
    model = CategoricalNB(0).fit(days[["weather", "temperature"]], days.play)
    assert model.likelihoods("temperature")["yes"] == {
        "hot": F(2, 9),
        "mild": F(4, 9),
        "cool": F(3, 9),
    }


def test_unseen_value_is_no_evidence():
    model = CategoricalNB().fit(ROWS, LABELS)
    assert_posterior(model, ("green", "S"), "A", F(18, 23))
    explanation = model.explain(("green", "S"))
    assert explanation["note"][0] == "unseen in training: ignored"
    assert explanation["log odds"] == approx({"(prior)": math.log(1.5), 0: 0, 1: math.log(2.4)})


@pytest.mark.parametrize(
    ("known", "similar"),
    [
        ("red", "Red "),
        (1, "1"),
        (7, "007"),
        (2, "2.0"),
        ("1.50", 1.5),
        (0, 0.1 + 0.2 - 0.3),
        (1 / 3, np.float32(1 / 3)),
        ("é", b"\xe9"),
        ("a", "\ufeffa"),
    ],
)
def test_a_near_match_is_refused(known, similar):
    model = CategoricalNB().fit([[known], ["other"]], ["A", "B"])
    with pytest.raises(ValueError, match=f"did you mean {known!r}"):
        model.predict([[similar]])


@pytest.mark.parametrize("missing_value", MISSING)
@pytest.mark.parametrize("convert", [list, pd.DataFrame])
def test_a_missing_cell_is_omitted(missing_value, convert):
    y = [*LABELS, "B"]
    categorical = CategoricalNB().fit(convert([*ROWS, (missing_value, "S")]), y)
    bernoulli = BernoulliNB().fit(
        convert([(1, 1), (1, 1), (0, 0), (0, 0), (0, 0), (missing_value, 1)]), y
    )
    for model, red, small in [(categorical, "red", "S"), (bernoulli, 1, 1)]:
        assert_posterior(model, (red, small), "A", F(18, 23))
        assert_posterior(model, (red, missing_value), "A", F(12, 17))
        assert_posterior(model, (missing_value, missing_value), "A", F(1, 2))
    X = convert(
        [(0, 1), (2, 3), (missing_value, 2), (4, 5), (6, missing_value), (missing_value, 9)]
    )
    assert_posterior(GaussianNB().fit(X, y), (2, missing_value), "A", 0.982014)


def test_bernoulli_cases():
    wide = BernoulliNB().fit([[1] * 2001] * 2 + [[0] * 2001] * 2, list("AABB"))
    assert_posterior(wide, [1] * 1001 + [0] * 1000, "A", F(3, 4))
    prior = {"spam": 0.1, "ham": 0.9}
    spam = BernoulliNB(prior=prior).fit([[1], [1], [0], [0]], ["spam", "spam", "ham", "ham"])
    assert_posterior(spam, [1], "spam", 0.25)
    assert_posterior(BernoulliNB().fit([[1]] * 4, list("AAAB")), [0], "A", F(9, 14))
    unsmoothed = BernoulliNB(alpha=0).fit([[1]] * 4, list("AAAB"))
    for call, X in [
        (unsmoothed.predict, [[0]]),
        (unsmoothed.posterior, [0]),
        (unsmoothed.explain, [0]),
    ]:
        with pytest.raises(ValueError, match="impossible in every class"):
            call(X)


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-100, 0), (1e100, 0), (1, 1e12)])
def test_gaussian_ignores_units_and_origin(unit, origin):
    X = np.array([(0, -1e6), (2, 1e6), (4, -1e6), (6, 1e6)]) * [unit, 1] + [origin, 0]
    assert_posterior(GaussianNB().fit(X, list("AABB")), (2 * unit + origin, 0), "A", 0.982014)


@pytest.mark.parametrize("constant", [7, 0.1, None])
def test_a_constant_column_is_no_evidence(constant):
    model = GaussianNB().fit([(x, constant) for x in (0, 2, 0, 2, 4, 6, 4, 6)], list("AAAABBBB"))
    assert_posterior(model, (2, 10007), "A", 0.982014)


def test_a_class_with_no_spread_uses_the_column_variance():
    x = [0.1, 0.1, 0.1, 9, 4, 6, None]
    model = GaussianNB().fit([[v] for v in x], list("AAABCCD"))
    s2 = np.var(x[:-1])
    assert model.variance_[:, 0] == approx([s2 / 4, s2 / 2, 1, s2])
    assert model.predict([[0.2], [10], [5]]).tolist() == list("ABC")


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_spread_beyond_a_float_is_refused(unit):
    with pytest.raises(ValueError, match="change its units"):
        GaussianNB().fit(np.array([[0], [2], [4], [6]]) * unit, list("AABB"))


@pytest.mark.parametrize("make_model", MODELS)
def test_columns_are_matched_by_name(make_model):
    frame = pd.DataFrame({"u": [0, 1, 3, 4], "v": [1, 0, 0, 0]})
    model = pickle.loads(pickle.dumps(make_model().fit(frame, list("AABB"))))
    other = frame[["v", "u"]].assign(extra="x")
    assert model.predict_proba(other) == approx(model.predict_proba(frame.to_numpy()))
    for row in (other.iloc[0], other.iloc[[0]], {"v": 1, "u": 0}):
        assert model.posterior(row) == model.posterior([0, 1])
    with pytest.raises(ValueError, match="lacks the columns 'v'"):
        model.predict(frame[["u"]])


@pytest.mark.parametrize("labels", [[(1, 2), (0, 1)], [1, "1"], [True, False], [-5, 2**70]])
def test_any_hashable_is_a_label_or_category(labels):
    X = [[label] for label in labels]
    model = CategoricalNB().fit(X, labels)
    assert model.predict(X).tolist() == labels
    assert model.score(X, labels) == 1


@pytest.mark.parametrize("make_model", MODELS)
def test_bad_input(make_model):
    X, y = [[0, 1], [1, 0]], ["A", "B"]
    failed = make_model().fit(X, y)
    for message, call in [
        ("X has 2 rows, but y has 1", lambda: failed.fit(X, ["A"])),
        ("not fitted", lambda: failed.predict(X)),
        ("not fitted", lambda: make_model().posterior(X[0])),
        ("has 1 features", lambda: make_model().fit(X, y).predict([[0]])),
        ("row 1 is missing", lambda: make_model().fit(X, ["A", None])),
        ("row 1 has 1 values", lambda: make_model().fit([[0, 1], [1]], y)),
        ("list of values", lambda: make_model().fit(["ab", "cd"], y)),
        ("list of values", lambda: make_model().fit([], [])),
        ("prior names 'C'", lambda: make_model(prior={"C": 0.5, "B": 0.5}).fit(X, y)),
        (
            "no label 'C'; its labels are 'A'",
            lambda: make_model().fit(X, y).explain(X[0], "C"),
        ),
        ("one row, not 2", lambda: make_model().fit(X, y).posterior(np.array(X))),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("make_model", [BernoulliNB, MultinomialNB])
@pytest.mark.parametrize("convert", [np.array, sparse.csc_array])
@pytest.mark.parametrize("bad", [-1, math.inf])
def test_bad_count_is_named(make_model, convert, bad):
    with pytest.raises(ValueError, match=f"row 2, column 1 is {bad}"):
        make_model().fit(convert([[1, 0], [0, 0], [0, bad]]), list("ABB"))


@pytest.mark.parametrize("alpha", [-1, math.nan, math.inf, "1"])
def test_bad_alpha(alpha):
    with pytest.raises(ValueError, match="alpha is"):
        CategoricalNB(alpha).fit(ROWS, LABELS)


def test_text_among_measurements_is_named():
    with pytest.raises(ValueError, match="row 1, column 'mass' is 'heavy'"):
        GaussianNB().fit(pd.DataFrame({"mass": [1, "heavy"]}), ["A", "B"])


@pytest.mark.parametrize("make_model", [BernoulliNB, MultinomialNB])
def test_sparse_is_never_made_dense(make_model):
    n = 200_000  # 320 GB if dense
    X, y = sparse.eye_array(n, format="csr"), np.arange(n) % 2
    model = make_model().fit(X, y)
    assert model.score(X, y) == 1
    assert model.explain(X[[1]])["log odds"][1] == approx(math.log(2))


def test_cell_stored_twice_is_present_once_and_input_is_untouched():
    X = sparse.csr_array(([1, 1, 1], [0, 0, 1], [0, 2, 3]), shape=(2, 2))
    assert BernoulliNB().fit(X, [0, 1]).counts_.tolist() == [[1, 0], [0, 1]]
    assert X.nnz == 3


def test_huge_counts_are_answered_in_floats():
    model = MultinomialNB().fit([[2, 0], [0, 2]], ["A", "B"])
    assert_posterior(model, [10**7 + 1, 10**7], "A", 0.75)


def test_float_prior_with_a_likelihood_too_small_for_a_float():
    model = BernoulliNB(prior={"A": 0.25, "B": 0.75})
    model.fit([[1] * 2001] * 2 + [[0] * 2001] * 2, list("AABB"))
    assert_posterior(model, [1] * 1001 + [0] * 1000, "A", 0.5)


@pytest.mark.parametrize("make_model", MODELS)
def test_a_class_with_prior_zero_has_posterior_zero(make_model):
    model = make_model(prior={"B": 1, "A": 0}).fit([[5, 0], [0, 5]], ["A", "B"])
    assert model.predict_proba([[5, 0]]).tolist() == [[0, 1]]
    assert model.explain([5, 0]).log_odds == math.inf


@pytest.mark.parametrize("last_value", [3, 2.5, True, None, 2**70, F(1, 2), np.float32(2)])
@pytest.mark.parametrize("model", [GaussianNB, BernoulliNB, CategoricalNB])
def test_a_list_is_read_like_an_array_of_objects_whatever_its_first_row(model, last_value):
    rows, y = [[1, 0], [2, 4], [last_value, 1], [5, 0], [0, 2]], list("AAABB")
    cells = np.array(rows, object)
    expected = model().fit(cells, y).predict_proba(cells)
    assert model().fit(rows, y).predict_proba(rows) == approx(expected)


def test_integer_categories_stay_integers():
    model = CategoricalNB().fit([[1, 0.5], [2, 1.5]], ["A", "B"])
    assert list(map(repr, model.likelihoods(0).rows)) == ["1", "2"]


@pytest.mark.parametrize(
    ("value", "rounded"),
    [
        (0.3, 0.1 + 0.2),
        (0.3, float(np.float32(0.3))),
        (0, 0.1 + 0.2 - 0.3),
        (0, 1000.1 + 0.2 - 1000.3),
        (1, sum([0.1] * 10, 0j).real),
    ],
)
@pytest.mark.parametrize("unit", [1, 1e-50, 1e50])
def test_rounding_error_is_not_a_spread(value, rounded, unit):
    def compute_posterior(middle):
        X = np.array([[value], [middle], [value], [5], [6], [7]]) * unit
        return GaussianNB().fit(X, list("AAABBB")).posterior([(value + 0.01) * unit])["A"]

    assert compute_posterior(rounded) == approx(compute_posterior(value)) == approx(1)


def test_a_column_that_is_constant_up_to_rounding_is_no_evidence():
    X = [(0, 0.3), (2, 0.3), (4, 0.1 + 0.2), (6, 0.1 + 0.2)]
    assert_posterior(GaussianNB().fit(X, list("AABB")), (2, 0.31), "A", 0.982014)


def test_a_small_true_spread_is_kept():
    X = [[1e-6], [3e-6], [5e-6], [7e-6], [1e3], [3e3]]
    variances = GaussianNB().fit(X, list("AABBCC")).variance_[:, 0]
    assert variances == approx([1e-12, 1e-12, 1e6], rel=1e-9, abs=0)


def make_declared_frames():
    colors, sizes = zip(*ROWS)
    declared = ["red", "blue", "green"]
    frame = pd.DataFrame({"color": pd.Categorical(colors, declared), "size": sizes})
    return [
        frame,
        pa.table(frame),
        pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame({"color": pl.Series(colors, dtype=pl.Enum(declared)), "size": sizes}),
    ]


@pytest.mark.parametrize(
    "X", make_declared_frames(), ids=["pandas", "Arrow", "pandas Arrow", "polars"]
)
def test_declared_categories_count_in_smoothing(X):
    for model in (CategoricalNB(), MixedNB([])):
        assert_posterior(model.fit(X, LABELS), ("green", "S"), "A", F(3, 4))
    assert CategoricalNB(alpha=0).fit(X, LABELS).posterior(("green", "L"))["A"] == F(1, 3)


def test_a_declared_class_with_no_rows_is_not_a_class():
    y = pd.Categorical(LABELS, ["C", "B", "A"])
    assert CategoricalNB().fit(ROWS, y).classes_.tolist() == ["A", "B"]


def test_one_row_of_a_polars_frame():
    X = pl.DataFrame({"c": list("rrbb"), "d": list("SSLL")})
    model = CategoricalNB().fit(X, list("AABB"))
    for row in (X.head(1), X.row(0), X.row(0, named=True), X.select("d", "c").head(1)):
        assert model.posterior(row)["A"] == F(9, 10)


@pytest.mark.parametrize("make_model", MODELS)
def test_continuous_labels_are_refused(make_model):
    y = np.random.default_rng(0).normal(size=150)
    with pytest.raises(ValueError, match="150 distinct continuous values"):
        make_model().fit(np.ones((150, 1)), y)
    assert make_model().fit(np.ones((150, 1)), np.sign(y) / 2).classes_.tolist() == [-0.5, 0.5]


def test_integer_weights_stay_exact_and_others_give_floats():
    weighted = CategoricalNB().fit(ROWS[1:4], LABELS[1:4], sample_weight=[2, 1, 2])
    assert_posterior(
        weighted, ("red", "S"), "A", CategoricalNB().fit(ROWS, LABELS).posterior(ROWS[0])["A"]
    )
    halved = CategoricalNB(F(1, 2)).fit(ROWS, LABELS, sample_weight=[0.5] * 5)
    assert halved.posterior(ROWS[0])["A"] == approx(float(weighted.posterior(ROWS[0])["A"]))
    assert isinstance(halved.posterior(ROWS[0])["A"], float)


def test_a_column_named_words_is_not_a_vocabulary():
    X = pd.DataFrame({"words": [1, 2, 8, 9]})
    assert GaussianNB().fit(X, list("AABB")).explain(X.iloc[0]).corner == "feature"


@pytest.mark.parametrize("model_class", [CategoricalNB, BernoulliNB, MultinomialNB])
def test_the_largest_alpha_leaves_the_prior(model_class):
    model = model_class(alpha=1e308).fit([[1, 0], [1, 0], [0, 1]], ["A", "A", "B"])
    assert model.predict_proba([[0, 1]])[0].tolist() == pytest.approx([2 / 3, 1 / 3])
