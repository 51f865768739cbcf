"""Frequency weights, against repeated rows and against scikit-learn."""

import numpy as np
import pytest
from pytest import approx
from sklearn import linear_model

from bayesnb import ElasticNet, Flat, Gaussian, Huber, Laplace, Regression

parametrize_noise = pytest.mark.parametrize("noise", [Gaussian(2), Laplace(), Huber()], ids=repr)
parametrize_prior = pytest.mark.parametrize(
    "prior", [Flat(), Gaussian(0.5), Laplace(0.5), ElasticNet(0.5, 20)], ids=repr
)


def simulate_data(shape, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(3, 1, shape)
    return X, X[:, :3].sum(axis=1) + rng.standard_t(3, len(X)), rng.integers(0, 4, len(X))


@parametrize_noise
@parametrize_prior
@pytest.mark.parametrize(
    "shape, estimate_scale", [((40, 3), False), ((40, 3), True), ((14, 90), False)]
)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_integer_weights_equal_repeated_rows(noise, prior, shape, estimate_scale, fit_intercept):
    X, y, weights = simulate_data(shape, seed=0)
    repeated = X.repeat(weights, axis=0), y.repeat(weights)
    expected = Regression(noise, prior, fit_intercept, estimate_scale).fit(*repeated)
    actual = Regression(noise, prior, fit_intercept, estimate_scale).fit(X, y, weights)
    assert actual.predict(X) == approx(expected.predict(X), rel=1e-7)
    assert actual.coef_ == approx(expected.coef_, rel=1e-6, abs=0)
    assert actual.noise_.normaliser == approx(expected.noise_.normaliser)
    assert actual.score(X, y, weights) == approx(expected.score(*repeated))


@pytest.mark.parametrize("shape", [(60, 5), (20, 80)])
def test_fractional_weights_match_scikit_learn(shape):
    X, y, _ = simulate_data(shape, seed=1)
    weights = 10 ** np.random.default_rng(1).uniform(-3, 2, len(y))
    total = weights.sum()
    pairs = [
        (Gaussian(), Gaussian(0.5), linear_model.Ridge(4)),
        (Gaussian(), Laplace(0.2), linear_model.Lasso(5 / total, tol=1e-13, max_iter=10**6)),
        (Laplace(2), Laplace(0.2), linear_model.QuantileRegressor(alpha=5 / total)),
    ]
    for noise, prior, peer in pairs:
        model = Regression(noise, prior).fit(X, y, sample_weight=weights)
        assert model.coef_ == approx(peer.fit(X, y, weights).coef_, rel=1e-6, abs=1e-8)
        assert model.score(X, y, weights) == approx(peer.score(X, y, weights))


@pytest.mark.parametrize(
    "weights, message",
    [([1, -1], "row 1 is -1"), ([1, np.nan], "row 1"), ([0, 0], "zero"), ([1], "has 1")],
)
def test_invalid_weights_raise(weights, message):
    with pytest.raises(ValueError, match=message):
        Regression().fit([1, 2], [1, 2], weights)


def test_a_row_of_weight_zero_may_hold_a_missing_value():
    X, y, weights = [0, 1, np.nan, 2, 3], [1, 3, 0, 5, None], [1, 1, 0, 1, 0]
    model = Regression().fit(X, y, weights)
    assert [model.intercept_, *model.coef_, model.score(X, y, weights)] == approx([1, 2, 1])
    with pytest.raises(ValueError, match="y, row 4 is missing"):
        Regression().fit(X, y, [1, 1, 0, 1, 1])
