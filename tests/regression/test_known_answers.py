"""Cases solved by hand, and the figures of scikit-learn and statsmodels on the book's data."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bayesnb import datasets
from bayesnb.densities import ElasticNet, Flat, Gaussian, Huber, Laplace
from bayesnb.regression import ConvergenceError, Regression
from bayesnb.regression.solvers import interior_point

parametrize_noise = pytest.mark.parametrize("noise", [Gaussian(), Laplace(), Huber()], ids=repr)


@pytest.mark.parametrize(
    "name, noise, expected, scale",
    [
        ("phones", Gaussian(), [-260.0592, 5.0415], None),
        ("phones", Huber(), [-102.5302, 2.0396], 9.0093),
        ("stars", Gaussian(), [6.7935, -0.4133], None),
        ("stars", Laplace(), [8.1492, -0.6932], None),
        ("stars", Huber(), [6.8659, -0.4285], 0.7026),
        ("stack_loss", Gaussian(), [-39.9197, 0.7156, 1.2953, -0.1521], None),
        ("stack_loss", Laplace(), [-39.6899, 0.8319, 0.5739, -0.0609], None),
        ("stack_loss", Huber(), [-41.0265, 0.8294, 0.9261, -0.1278], None),
    ],
)
@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_robust_lines_in_any_units(name, noise, expected, scale, unit):
    data = getattr(datasets, name)()
    model = Regression(noise, estimate_scale=True).fit(data.iloc[:, :-1], data.iloc[:, -1] * unit)
    assert np.append(model.intercept_, model.coef_) / unit == approx(expected, abs=5e-5)
    assert scale is None or model.noise_.sigma / unit == approx(scale, abs=5e-5)


def test_one_of_the_many_median_lines_for_phones():
    data = datasets.phones()
    model = Regression(Laplace()).fit(data.year, data.calls)
    assert model.objective(data.year, data.calls) == approx(844, rel=1e-12)


@pytest.mark.parametrize(
    "prior, objective, bmi, s1, zeros",
    [
        (Flat(), 1429.8482, 24.7265, -37.6800, []),
        (Gaussian(10**0.5), 1517.5402, 23.2924, -3.9701, []),
        (Laplace(1), 1533.7687, 24.8315, -4.8389, ["age", "s2", "s4"]),
        (ElasticNet(10**0.5, 1), 1607.5457, 23.0367, -1.7933, ["age"]),
    ],
)
def test_diabetes_fit_matches_reference(prior, objective, bmi, s1, zeros):
    X = datasets.diabetes()
    y = X.pop("y")
    X = (X - X.mean()) / X.std(ddof=0)
    model = Regression(Gaussian(442**0.5), prior).fit(X, y)
    fit = model.table()["estimate"]
    actual = model.objective(X, y), fit["intercept"], fit["bmi"], fit["s1"]
    assert actual == approx((objective, 152.1335, bmi, s1), abs=5e-5)
    assert [name for name in fit if fit[name] == 0] == zeros


@pytest.mark.parametrize(
    "prior, slope", [(Flat(), 2), (Gaussian(), 8 / 5), (Laplace(), 7 / 4), (ElasticNet(), 7 / 5)]
)
def test_slopes_match_closed_form(prior, slope):
    assert Regression(prior=prior).fit([-1, -1, 1, 1], [-3, -1, 1, 3]).coef_ == approx([slope])


@parametrize_noise
def test_a_cubic_far_from_the_origin(noise):
    X = np.arange(1000.0, 1008)[:, None] ** [1, 2, 3]
    model = Regression(noise).fit(X[:7], (X[:7, 0] - 1003) ** 3)
    assert model.predict(X[7:]) == approx([64], rel=1e-6)


@pytest.mark.parametrize("second", [[5, 6, 7], [0.1] * 3, [0.3, 0.1 + 0.2, 0.3], [0, 1e9, 2e9]])
def test_redundant_column_leaves_predictions_unchanged(second):
    X = np.c_[[0, 1, 2], second]
    model = Regression().fit(X, [1, 2, 6])
    assert model.predict(X) == approx([1 / 2, 3, 11 / 2])
    assert np.abs(model.coef_).max() < 2.51


def test_a_weak_ridge_shares_equally_between_copies_in_large_units():
    x, z, y = np.random.default_rng(0).normal(size=(3, 30))
    coef = Regression(prior=Gaussian(100)).fit(np.c_[1e8 * x, 1e8 * x, z], y).coef_
    assert coef[0] == approx(coef[1], rel=1e-9, abs=0)


@pytest.mark.parametrize("outlier", [25, 1e6, 1e15])
def test_the_median_line_ignores_an_outlier(outlier):
    model = Regression(Laplace()).fit(range(5), [1, 3, outlier, 7, 9])
    assert (model.intercept_, *model.coef_) == approx((1, 2))


def test_medians_of_two_groups():
    g = np.repeat([0, 1], 3)
    model = Regression(Laplace()).fit(np.c_[g, 1 - g], [1, 2, 9, 4, 5, 30])
    assert model.predict([[0, 1], [1, 0]]) == approx([2, 5])


@parametrize_noise
@pytest.mark.parametrize("y", [[1, 3, 5, 7], [4] * 4, [0] * 4])
@pytest.mark.parametrize("estimate_scale", [False, True])
def test_a_perfect_fit(noise, y, estimate_scale):
    model = Regression(noise, estimate_scale=estimate_scale).fit(range(4), y)
    assert model.predict(range(4)) == approx(y)


def test_columns_are_matched_by_name():
    model = Regression().fit(pd.DataFrame({"u": [0, 1, 0, 1], "v": [0, 0, 1, 1]}), [1, 3, 11, 13])
    assert model.predict(pd.DataFrame({"v": [0], "u": [2]})) == approx([5])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 2e60, -1e308])
@pytest.mark.parametrize("shape", [(3, 8), (3000, 2)])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_error_locates_an_invalid_cell(value, shape, fit_intercept):
    for rows, first in (0, 0), (1, 1), (slice(None), 0):
        X = np.random.default_rng(0).normal(size=shape)
        X[rows, 1] = value
        with pytest.raises(ValueError, match=f"X, row {first}, column 1 is"):
            Regression(fit_intercept=fit_intercept).fit(X, X[:, 0])


@pytest.mark.parametrize(
    "X, y, message",
    [
        ([[1, 2], [3, np.nan]], [1, 2], "row 1, column 1 is missing"),
        ([[1, 2], ["3", 4]], [1, 2], "row 1, column 0 is '3'"),
        ([[1, None], [3, 4]], [1, 2], "row 0, column 1 is missing"),
        ([1, 2], [1, np.inf], "y, row 1 is inf"),
        ([1, 1e200], [1, 2], "row 1 is 1e.200"),
        ([1e-200, 3e-200], [1, 2], "column 0 .* rescale"),
        (pd.DataFrame({"a": pd.array([1, None])}, ["p", "q"]), [1, 2], "row 'q', column 'a'"),
        (pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), [1, 2], "row 0, column 'b' is 'x'"),
        (pd.Series(pd.to_datetime(["2020", "2021"])), [1, 2], "row 0 is .*2020"),
        (np.ma.array([1, 2], mask=[0, 1]), [1, 2], "row 1"),
        (pd.Series([1, 2]), pd.Series([1, 2], [1, 0]), "different indexes"),
        ([[1, 2], [3]], [1, 2], "row 1 has 1 values"),
        ([1, 2, 3], [1, 2], "3 rows, but y has 2"),
        ([], [], "X is empty"),
    ],
)
def test_invalid_data_raises(X, y, message):
    with pytest.raises(ValueError, match=message):
        Regression().fit(X, y)


def test_invalid_usage_raises():
    with pytest.raises(ValueError, match="noise is Flat"):
        Regression(Flat()).fit([1], [1])
    with pytest.raises(ValueError, match="prior is Huber"):
        Regression(prior=Huber()).fit([1], [1])
    with pytest.raises(ValueError, match="not fitted"):
        Regression().predict([1])
    with pytest.raises(ValueError, match="2 features"):
        Regression().fit([1, 2], [1, 2]).predict([[1, 2]])
    with pytest.raises(ValueError, match="no noise to measure"):
        Regression(prior=Gaussian(100), estimate_scale=True).fit(np.eye(3), [1, 2, 4])


def test_unconverged_solver_raises(monkeypatch):
    monkeypatch.setattr(interior_point, "MAX_ITERATIONS", 3)
    with pytest.raises(ConvergenceError):
        Regression(Laplace()).fit(range(5), [1, 3, 25, 7, 9])


@pytest.mark.parametrize("sigma", [0.7, 1, 1.251614937826622, 2, 3])
def test_huber_fit_has_zero_gradient(sigma):
    data = datasets.stack_loss()
    X, y = data.iloc[:, :-1], data.iloc[:, -1]
    model = Regression(Huber(1.345, sigma)).fit(X, y)
    assert model.noise.influence(model.residuals(X, y)) @ X.to_numpy() == approx(0, abs=1e-8)


def test_pipeline_and_grid_search_match_scikit_learn():
    X = datasets.diabetes()
    y = X.pop("y")
    model = make_pipeline(StandardScaler(), clone(Regression(Gaussian(6), Gaussian(2))))
    peer = make_pipeline(StandardScaler(), Ridge(9))
    assert cross_val_score(model, X, y) == approx(cross_val_score(peer, X, y))
    search = GridSearchCV(model, {"regression__prior": [Laplace(1e-9), Laplace(1)]}).fit(X, y)
    assert search.best_params_ == {"regression__prior": Laplace(1)}


def test_a_feature_named_intercept_keeps_its_own_row():
    table = Regression().fit({"intercept": [1, 2, 3]}, [3, 5, 7]).table()
    assert table["estimate"] == approx({"(intercept)": 1, "intercept": 2})
