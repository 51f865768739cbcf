"""Linear regression as Bayes' theorem: a noise density, a prior density and the posterior mode."""

from html import escape
from typing import Any, Self

import numpy as np

from bayesnb._validation import InputTable, check_table, check_training_data
from bayesnb.base import Estimator
from bayesnb.densities import Density, ElasticNet, Flat, Gaussian, Laplace, Noise
from bayesnb.regression.solvers.design import Design
from bayesnb.regression.solvers.dispatch import find_mode
from bayesnb.regression.solvers.scale import find_mode_and_scale
from bayesnb.tables import Table, TableDisplayMixin

FLAT_PRIOR = Flat()


class Regression(Estimator, TableDisplayMixin):
    """y = intercept + Xw + noise. `fit` finds the most probable w (the MAP) by minimising

        −log posterior = Σᵢ noise.loss(yᵢ − intercept − xᵢ·w) + Σⱼ prior.loss(wⱼ) + constant.

    The intercept has a flat prior. `noise=None` is Gaussian noise of unknown σ: `fit` weighs the
    prior as if σ = 1, and the posterior and the evidence estimate σ. With `estimate_scale`, `fit`
    takes the noise's σ or b from the residuals. `noise_` is the density that was used.

    >>> Regression(Gaussian(1), Laplace(1)).fit([[-1], [0], [1]], [-2, 0, 2]).coef_.round(6)
    array([1.5])
    """

    _estimator_role = "regressor"

    def __init__(
        self,
        noise: Noise | None = None,
        prior: Density = FLAT_PRIOR,
        fit_intercept: bool = True,
        estimate_scale: bool = False,
    ) -> None:
        self.noise, self.prior = noise, prior
        self.fit_intercept, self.estimate_scale = fit_intercept, estimate_scale

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find `coef_` and `intercept_`. A `sample_weight` of k counts as k copies of the row."""
        with self._reset_fitted_state():
            table = check_table(X, allow_1d=True)
            design = self._build_design(table, y, sample_weight)
            w, self.noise_ = self._find_mode(design, self.prior)
            self.coef_, intercept = design.split_parameters(w)
            self.intercept_, self.prior_ = float(intercept), self.prior
            self._record_features(table)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """intercept + Xw, for each row of X."""
        X = self._match_features(X, allow_1d=True).to_finite_floats()
        return X @ self.coef_ + self.intercept_

    def residuals(self, X: Any, y: Any) -> np.ndarray:
        """y minus the predictions."""
        X, y, _ = read_samples(self._match_features(X, allow_1d=True), y)
        return y - self.predict(X)

    def objective(self, X: Any, y: Any) -> float:
        """What `fit` minimises: the noise's loss over the rows, plus the prior's over `coef_`."""
        data_loss = self.noise_.loss(self.residuals(X, y)).sum()
        return float(data_loss + self.prior_.loss(self.coef_).sum())

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² = 1 − Σ residual² / Σ (y − mean y)². For constant y it is 1 if exact, otherwise 0."""
        X, y, weights = read_samples(self._match_features(X, allow_1d=True), y, sample_weight)
        residuals, rounding_error = y - self.predict(X), 1e-15 * np.abs(y).max()
        if np.ptp(y) <= rounding_error:
            return float(np.abs(residuals).max() <= rounding_error)
        deviations = y - np.average(y, weights=weights)
        return float(1 - weights @ residuals**2 / (weights @ deviations**2))

    def table(self) -> Table:
        """The intercept and the coefficients, by name."""
        names = name_features(self._get_feature_names(), self.n_features_in_)
        terms = ["(intercept)" if "intercept" in names else "intercept", *names]
        title = f"{self.noise_} noise, {self.prior_} prior"
        return Table("term", terms, {"estimate": [self.intercept_, *self.coef_]}, title)

    def __str__(self) -> str:
        return repr(self.table() if self.__sklearn_is_fitted__() else self)

    def _repr_html_(self) -> str:
        if self.__sklearn_is_fitted__():
            return self.table()._repr_html_()
        return f"<code>{escape(repr(self))}</code>"

    def _build_design(self, table: InputTable, y: Any, sample_weight: Any = None) -> Design:
        """Validate the parameters and the data, and centre the data."""
        if not isinstance(self.noise, Noise | None):
            raise ValueError(f"noise is {self.noise!r}; it must be a Gaussian, Laplace or Huber")
        if not isinstance(self.prior, Flat | Gaussian | Laplace | ElasticNet):
            raise ValueError(
                f"prior is {self.prior!r}; it must be a Flat, Gaussian, Laplace or ElasticNet"
            )
        for name in ("fit_intercept", "estimate_scale"):
            if getattr(self, name) not in (True, False):
                raise ValueError(f"{name} is {getattr(self, name)!r}; it must be True or False")
        return Design(*read_samples(table, y, sample_weight), bool(self.fit_intercept))

    def _find_mode(
        self, design: Design, prior: Density, start: np.ndarray | None = None
    ) -> tuple[np.ndarray, Noise]:
        """The parameters at the posterior mode under `prior`, and the noise density used."""
        noise = self.noise or Gaussian(1)
        if self.estimate_scale:
            return find_mode_and_scale(design, noise, prior)
        return find_mode(design, noise, prior, start), noise

    def _copy_with(self, **params: Any) -> "Regression":
        """An unfitted copy, with some parameters replaced."""
        return Regression(**self.get_params() | params)


def read_samples(
    table: InputTable, y: Any, sample_weight: Any = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """X, y and the weights as float arrays, without the rows of weight 0."""
    table, targets, weights = check_training_data(table, y, sample_weight)
    return table.to_finite_floats(), targets.to_finite_floats()[:, 0], weights


def name_features(names: list[Any] | None, feature_count: int) -> list[Any]:
    """`names`, or x0, x1, ... for unnamed features."""
    return names or [f"x{j}" for j in range(feature_count)]
