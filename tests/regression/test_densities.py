from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate, stats

from bayesnb.densities import ElasticNet, Flat, Gaussian, Huber, Laplace

PROPER = [Gaussian(2), Laplace(0.5), Huber(1.345, 2), Huber(0.3, 0.5)]
PROPER += [ElasticNet(1, 2), ElasticNet(50, 0.5)]


@pytest.mark.parametrize("density", PROPER, ids=repr)
def test_normalization_influence_and_samples_match_the_pdf(density):
    x = np.linspace(-60, 60, 240_001)
    cdf = integrate.cumulative_simpson(density.pdf(x), x=x, initial=0)
    assert cdf[-1] == pytest.approx(1, abs=1e-8)
    points = np.array([-7, -0.1, 0, 0.4, 3])
    derivative = (density.log_pdf(points - 1e-6) - density.log_pdf(points + 1e-6)) / 2e-6
    assert density.influence(points) == pytest.approx(derivative, abs=1e-6)
    draws = density.sample(20_000, seed=1)
    assert stats.kstest(draws, lambda v: np.interp(v, x, cdf)).pvalue > 0.001
    assert (draws == density.sample(20_000, seed=1)).all()


@pytest.mark.parametrize("prior", [Flat(), Gaussian(2), Laplace(Fraction(1, 3)), ElasticNet(2, 3)])
def test_strength_multiplies_the_loss(prior):
    assert prior.with_strength(7).loss([1, -4]) == pytest.approx(7 * prior.loss([1, -4]))
    assert prior.with_strength(0) == Flat()


@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf, "1", None])
def test_a_scale_must_be_a_positive_number(value):
    with pytest.raises(ValueError, match="Huber's sigma is .*(positive|not a number)"):
        Huber(1, value)


def test_flat_is_improper_and_nan_is_refused():
    with pytest.raises(ValueError, match="improper"):
        Flat().sample(1)
    with pytest.raises(ValueError, match="nan"):
        Gaussian().pdf([0, np.nan])


def test_points_may_be_any_numbers_but_not_text():
    assert Laplace(Decimal("0.5")).loss([[Fraction(1, 2)], [True]]).tolist() == [[1], [2]]
    assert Gaussian().loss(np.int8(-128)) == 8192
    assert Gaussian().pdf(1) == pytest.approx(stats.norm.pdf(1))
    with pytest.raises(ValueError, match="x is '3', which is not a number"):
        Gaussian().loss(["3"])


@pytest.mark.parametrize("noise", [Gaussian(), Laplace(), Huber()], ids=repr)
def test_scale_of_takes_a_list_of_weights_and_refuses_no_residuals(noise):
    assert noise.scale_of([1, -2, 3], [1, 1, 2]) == pytest.approx(noise.scale_of([1, -2, 3, 3]))
    with pytest.raises(ValueError, match="residuals is empty"):
        noise.scale_of([])
