"""Densities centred on zero. Each can be the noise or the prior that a loss comes from:

p(x) = exp(−loss(x)) / Z
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesnb._numeric import compute_median
from bayesnb._validation import (
    MAX_MAGNITUDE,
    NUMERIC_KINDS,
    check_integer,
    check_non_negative,
    convert_number,
)

MIN_SCALE = 1e-60  # products of a few such numbers do not underflow
NORMAL_QUARTILE = 0.6744897501960817  # the median of |x| under Gaussian(1)
SQRT_TWO_PI = math.sqrt(2 * math.pi)


class Density:
    """The base class of the densities. Methods take a number or an array, and return the same."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            label = f"{type(self).__name__}'s {name}"
            if not MIN_SCALE <= convert_number(value, label) <= MAX_MAGNITUDE:
                raise ValueError(f"{label} is {value!r}; it must be positive, from 1e-60 to 1e60")
            object.__setattr__(self, name, value if type(value) is int else float(value))

    @property
    def l1(self) -> float:
        """The weight on |x| in the loss: 1/b, or 0 for a density without b."""
        return 1 / getattr(self, "b", math.inf)

    @property
    def l2(self) -> float:
        """The weight on x²/2 in the loss (for Huber, near zero): 1/σ², or 0 without σ."""
        return getattr(self, "sigma", math.inf) ** -2.0

    def loss(self, x: Any) -> Any:
        """−log p(x), less the constant that makes loss(0) = 0."""
        size = np.abs(_convert_points(x))
        return size * (self.l1 + self.l2 / 2 * size)

    def influence(self, x: Any) -> Any:
        """The derivative of the loss, taken as 0 where the loss is not differentiable."""
        x = _convert_points(x)
        return self.l1 * np.sign(x) + self.l2 * x

    @property
    def normaliser(self) -> float:
        """Z, the area under exp(−loss). `Flat` has none, and raises an error."""
        raise ValueError(f"{self} is improper: its area is infinite, so it has no normaliser")

    def log_pdf(self, x: Any) -> Any:
        """log p(x) = −loss(x) − log Z."""
        return -self.loss(x) - math.log(self.normaliser)

    def pdf(self, x: Any) -> Any:
        """The density p(x)."""
        return np.exp(self.log_pdf(x))

    def sample(self, size: int, seed: int | None = None) -> np.ndarray:
        """`size` independent draws. `Flat` has none, and raises an error."""
        return self._draw_samples(np.random.default_rng(seed), check_integer(size, "size", 0))

    def _draw_samples(self, rng: "np.random.Generator", size: int) -> np.ndarray:
        raise ValueError(f"{self} is improper, so it has no samples; try a wide Gaussian")

    def with_strength(self, strength: float) -> "Density":
        """The prior whose loss is `strength` times this one's: p(x)^strength, normalised."""
        strength = float(check_non_negative(strength, "strength"))
        l1, l2 = strength * self.l1, strength * self.l2
        if l1 and l2:
            return ElasticNet(l2**-0.5, 1 / l1)
        return Laplace(1 / l1) if l1 else Gaussian(l2**-0.5) if l2 else Flat()

    def __repr__(self) -> str:
        params = ", ".join(f"{name}={value:.6g}" for name, value in vars(self).items())
        return f"{type(self).__name__}({params})"


@dataclass(frozen=True, repr=False)
class Flat(Density):
    """A uniform prior: loss 0 everywhere. Its area is infinite, so it is *improper*.

    It has no Z and no samples. `pdf` gives the unnormalised height 1, so that it can be drawn.

    >>> print(Flat().loss(3), Flat().pdf(3))
    0.0 1.0
    """

    def log_pdf(self, x: Any) -> Any:
        return self.loss(x)


@dataclass(frozen=True, repr=False)
class Gaussian(Density):
    """loss(x) = x²/2σ² and Z = σ√(2π). As noise it gives squared error; as a prior, ridge.

    >>> Gaussian(2).loss([0, 2, 4])
    array([0. , 0.5, 2. ])
    """

    sigma: float = 1

    @property
    def normaliser(self) -> float:
        return self.sigma * SQRT_TWO_PI

    def _draw_samples(self, rng: "np.random.Generator", size: int) -> np.ndarray:
        return rng.normal(0, self.sigma, size)

    def scale_of(self, residuals: Any, weights: Any = None) -> float:
        """The most likely σ: the root mean square."""
        return math.sqrt(np.average(_compute_magnitudes(residuals) ** 2, weights=weights))

    def with_scale(self, scale: float) -> "Gaussian":
        return Gaussian(scale)


@dataclass(frozen=True, repr=False)
class Laplace(Density):
    """loss(x) = |x|/b and Z = 2b. As noise it gives absolute error; as a prior, the lasso.

    >>> Laplace(2).influence([-9, 0, 1])
    array([-0.5,  0. ,  0.5])
    """

    b: float = 1

    @property
    def normaliser(self) -> float:
        return 2.0 * self.b

    def _draw_samples(self, rng: "np.random.Generator", size: int) -> np.ndarray:
        return rng.laplace(0, self.b, size)

    def scale_of(self, residuals: Any, weights: Any = None) -> float:
        """The most likely b: the mean absolute value."""
        return float(np.average(_compute_magnitudes(residuals), weights=weights))

    def with_scale(self, scale: float) -> "Laplace":
        return Laplace(scale)


@dataclass(frozen=True, repr=False)
class Huber(Density):
    """A Gaussian centre with Laplace tails, which meet in value and slope at z = x/σ = ±δ.

        loss(x) = z²/2 if |z| ≤ δ, else δ|z| − δ²/2
        Z = σ [√(2π)(2Φ(δ) − 1) + (2/δ) exp(−δ²/2)]

    >>> round(Huber(1.345).normaliser, 4)
    2.6607
    """

    delta: float = 1.345
    sigma: float = 1

    def loss(self, x: Any) -> Any:
        z = np.abs(_convert_points(x)) / self.sigma
        capped = np.minimum(z, self.delta)
        return capped * (z - capped / 2)

    def influence(self, x: Any) -> Any:
        return np.clip(_convert_points(x) / self.sigma, -self.delta, self.delta) / self.sigma

    def _compute_areas(self) -> tuple[float, float]:
        center = SQRT_TWO_PI * math.erf(self.delta / math.sqrt(2))
        return center, 2 / self.delta * math.exp(-(self.delta**2) / 2)

    @property
    def normaliser(self) -> float:
        return self.sigma * sum(self._compute_areas())

    def _draw_samples(self, rng: "np.random.Generator", size: int) -> np.ndarray:
        from scipy.stats import truncnorm

        center, tails = self._compute_areas()
        inside = truncnorm.rvs(0, self.delta, size=size, random_state=rng)
        outside = self.delta + rng.exponential(1 / self.delta, size)
        z = np.where(rng.random(size) < center / (center + tails), inside, outside)
        return self.sigma * z * rng.choice([-1, 1], size)

    def scale_of(self, residuals: Any, weights: Any = None) -> float:
        """σ = median|r| / 0.6745, which outliers cannot inflate. It is not the most likely σ."""
        return compute_median(_compute_magnitudes(residuals), weights) / NORMAL_QUARTILE

    def with_scale(self, scale: float) -> "Huber":
        return Huber(self.delta, scale)

    def with_strength(self, strength: float) -> Density:
        raise ValueError(f"{self} is a noise density; only a prior has a strength")


@dataclass(frozen=True, repr=False)
class ElasticNet(Density):
    """The product of Gaussian(σ) and Laplace(b), normalised again.

        loss(x) = x²/2σ² + |x|/b
        Z = σ√(2π) exp(a²) erfc(a), where a = σ/(b√2)

    >>> print(ElasticNet(1, 1).loss(2))
    4.0
    """

    sigma: float = 1
    b: float = 1

    @property
    def normaliser(self) -> float:
        from scipy.special import erfcx

        return self.sigma * SQRT_TWO_PI * float(erfcx(self.sigma / self.b / math.sqrt(2)))

    def _draw_samples(self, rng: "np.random.Generator", size: int) -> np.ndarray:
        # Rejection sampling: propose from the narrower factor, and accept by the wider one.
        factors = Gaussian(self.sigma), Laplace(self.b)
        narrow, wide = factors if self.sigma < self.b else factors[::-1]
        accepted = np.empty(0)
        while len(accepted) < size:
            x = narrow._draw_samples(rng, size)
            accepted = np.append(accepted, x[rng.random(size) < np.exp(-wide.loss(x))])
        return accepted[:size]


Noise = Gaussian | Laplace | Huber


def _compute_magnitudes(residuals: Any) -> np.ndarray:
    """The absolute values of one or more residuals, as a flat array."""
    if not np.size(residuals):
        raise ValueError("residuals is empty; a scale needs at least one")
    return np.abs(_convert_points(residuals)).ravel()


def _convert_points(x: Any) -> np.ndarray:
    """x as an array of finite floats, of any shape."""
    points = np.asarray(x)
    if points.dtype.kind not in NUMERIC_KINDS:
        points = np.vectorize(convert_number, otypes=[float])(points, "x")
    if not np.isfinite(points).all():
        raise ValueError(f"x holds {points[~np.isfinite(points)][0]}; it must be finite numbers")
    return points.astype(float, copy=False)
