"""Choosing the regularisation strength, the factor that multiplies the prior's loss."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesnb._validation import InputTable, check_column, check_integer, check_table
from bayesnb.densities import Flat, Gaussian, Laplace
from bayesnb.regression.model import Regression, name_features, read_samples
from bayesnb.regression.posterior import MIN_DEGREES_OF_FREEDOM, Evidence, check_degrees_of_freedom
from bayesnb.regression.solvers import ConvergenceError, ZeroScaleError
from bayesnb.regression.solvers.design import Design
from bayesnb.tables import Table, TableDisplayMixin

GRID_SIZE = 50


@dataclass(frozen=True, repr=False, eq=False)
class RegularisationPath(TableDisplayMixin):
    """The fit at each strength: row i of `coefs` and `intercepts` belongs to `strengths[i]`."""

    strengths: np.ndarray
    coefs: np.ndarray
    intercepts: np.ndarray
    names: list[Any]

    def table(self) -> Table:
        return Table("strength", list(self.strengths), dict(zip(self.names, self.coefs.T)))


@dataclass(frozen=True, repr=False, eq=False)
class StrengthChoice(TableDisplayMixin):
    """Each strength's score, the best `strength`, and the `model` fitted with it on all rows."""

    strengths: np.ndarray
    scores: np.ndarray
    measure: str
    strength: float
    model: Regression
    standard_errors: np.ndarray | None = None

    def table(self) -> Table:
        title = f"Best strength {self.strength:.4g}: the prior {self.model.prior}"
        if self.strength in (self.strengths.min(), self.strengths.max()):
            title += ", at the end of the range tried"
        return Table("strength", list(self.strengths), {self.measure: self.scores}, title)


def regularisation_path(
    model: Regression, X: Any, y: Any, strengths: Any = None
) -> RegularisationPath:
    """Fit at each strength of the model's prior; by default up to 50, from strong to weak.

    >>> lasso = Regression(Gaussian(1), Laplace(1))
    >>> regularisation_path(lasso, [-1, 0, 1], [-2, 0, 2], [5, 2, 0]).coefs.ravel().round(6)
    array([0., 1., 2.])
    """
    table = check_table(X, allow_1d=True)
    design = model._build_design(table, y)
    grid = _make_grid(model, design, strengths)
    coefs, intercepts = _fit_path(model, design, grid, can_truncate=strengths is None)
    if not len(coefs):  # the scale collapsed even at the strongest default strength
        return regularisation_path(model, table, y, [100 * grid[0]])
    names = name_features(table.column_names, design.p)
    return RegularisationPath(grid[: len(coefs)], coefs, intercepts, names)


def choose_by_cross_validation(
    model: Regression, X: Any, y: Any, strengths: Any = None, folds: int = 5, seed: int | None = 0
) -> StrengthChoice:
    """The strength with the lowest mean noise loss on held-out rows, in random folds.

    >>> ridge = Regression(Gaussian(1), Gaussian(1))
    >>> choose_by_cross_validation(ridge, range(5), [0, 2, 4, 6, 9], [0.01, 100]).strength
    0.01
    """
    table = check_table(X, allow_1d=True)
    try:
        return _cross_validate(model, table, y, strengths, folds, seed)[0]
    except (ZeroScaleError, ConvergenceError):
        if strengths is not None or not model.estimate_scale:
            raise
    # Training residuals are too small to estimate the scale, so use held-out residuals instead.
    noise = model._copy_with(prior=Flat()).fit(np.zeros(table.shape[0]), y).noise_
    model = model._copy_with(noise=noise, estimate_scale=False)
    residuals = _cross_validate(model, table, y, None, folds, seed)[1]
    model.set_params(noise=noise.with_scale(noise.scale_of(residuals)))
    return _cross_validate(model, table, y, None, folds, seed)[0]


def _cross_validate(
    model: Regression, table: InputTable, y: Any, strengths: Any, folds: int, seed: int | None
) -> tuple[StrengthChoice, np.ndarray]:
    """The best strength, and each row's held-out residual at that strength."""
    design = model._build_design(table, y)
    grid = _make_grid(model, design, strengths)
    X, y, weights = read_samples(table, y)
    check_integer(folds, "folds", minimum=2, maximum=design.n)
    fold_indices = np.random.default_rng(seed).permutation(design.n) % folds
    # Scores are comparable only if every strength is scored with the same noise density.
    noise = model._find_mode(design, model.prior.with_strength(grid.max()))[1]
    residuals, losses = np.empty((design.n, len(grid))), np.empty((folds, len(grid)))
    for fold in range(folds):
        test = fold_indices == fold
        training = Design(X[~test], y[~test], weights[~test], design.has_intercept)
        coefs, intercepts = _fit_path(model, training, grid)
        residuals[test] = y[test, None] - X[test] @ coefs.T - intercepts
        losses[fold] = noise.loss(residuals[test]).mean(axis=0)
    scores = np.average(losses, axis=0, weights=np.bincount(fold_indices))
    best = np.lexsort((-grid, scores))[0]  # a tie goes to the stronger prior
    best_model = model._copy_with(prior=model.prior.with_strength(grid[best])).fit(table, y)
    standard_errors = losses.std(axis=0, ddof=1) / math.sqrt(folds)
    choice = StrengthChoice(
        grid, scores, "held-out loss", float(grid[best]), best_model, standard_errors
    )
    return choice, residuals[:, best]


def log_evidence(model: Regression, X: Any, y: Any) -> float:
    """log p(y | X) = log ∫ likelihood × prior, for Gaussian noise and a Gaussian prior.

    The intercept's flat prior counts as height 1, so compare only models that agree on having one.

    >>> round(log_evidence(Regression(Gaussian(3), Gaussian(4), fit_intercept=False), [1], [0]), 4)
    -2.5284
    """
    return float(choose_by_evidence(model, X, y, [1]).scores[0])


def choose_by_evidence(model: Regression, X: Any, y: Any, strengths: Any = None) -> StrengthChoice:
    """The strength with the highest evidence. An unknown σ is also chosen by the evidence.

    >>> ridge = Regression(Gaussian(1), Gaussian(1))
    >>> choose_by_evidence(ridge, [-1, 0, 1], [-2, 0, 2], [0.01, 0.25, 9]).model.prior
    Gaussian(sigma=2)
    """
    noise, prior = model.noise, model.prior
    if not (isinstance(noise, Gaussian | None) and isinstance(prior, Gaussian)):
        raise ValueError(
            f"the evidence needs Gaussian noise and a Gaussian prior, not noise={noise} and "
            f"prior={prior}; try choose_by_cross_validation"
        )
    table = check_table(X, allow_1d=True)
    design = model._build_design(table, y)
    known_sigma = noise.sigma if noise and not model.estimate_scale else None
    grid = _make_grid(model._copy_with(estimate_scale=not known_sigma), design, strengths)
    if not grid.all():
        raise ValueError("strengths holds 0, the flat prior, which is improper and has no evidence")
    evidence, precisions = Evidence(design), grid * prior.l2
    sigmas = [known_sigma or evidence.estimate_sigma(precision) for precision in precisions]
    scores = np.array(list(map(evidence.compute_log_evidence, sigmas, precisions)))
    degrees_of_freedom = np.array(list(map(evidence.count_degrees_of_freedom, sigmas, precisions)))
    if strengths is None and not known_sigma:  # end the default grid where σ reaches 0
        count = max(
            1, np.logical_and.accumulate(degrees_of_freedom >= MIN_DEGREES_OF_FREEDOM).sum()
        )
        grid, scores = grid[:count], scores[:count]
    best = int(scores.argmax())
    if not known_sigma:
        check_degrees_of_freedom(degrees_of_freedom[best])
    best_model = Regression(Gaussian(sigmas[best]), prior.with_strength(grid[best]))
    best_model.set_params(fit_intercept=model.fit_intercept).fit(table, y)
    return StrengthChoice(grid, scores, "log evidence", float(grid[best]), best_model)


def _fit_path(
    model: Regression, design: Design, strengths: np.ndarray, can_truncate: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and intercept at each strength, each warm-started from a stronger one.

    With `can_truncate`, the strengths are decreasing, and the path ends at the first failed fit.
    """
    path, w = np.empty((len(strengths), design.parameter_count)), None
    for index in np.argsort(-strengths, kind="stable"):
        try:
            w = model._find_mode(design, model.prior.with_strength(strengths[index]), w)[0]
        except (ZeroScaleError, ConvergenceError):
            if not can_truncate:
                raise
            return design.split_parameters(path[:index])
        path[index] = w
    return design.split_parameters(path)


def _make_grid(model: Regression, design: Design, strengths: Any = None) -> np.ndarray:
    """The given strengths, or a decreasing grid whose first fit has coefficients at or near 0."""
    prior = model.prior
    if isinstance(prior, Flat):
        raise ValueError("Flat() has no strength; use a Gaussian, Laplace or ElasticNet prior")
    if strengths is not None:
        strengths = strengths if np.iterable(strengths) else [strengths]
        grid = check_column(strengths, "strengths").to_finite_floats().flatten()
        prior.with_strength(float(grid.min()))  # refuses a negative strength
        return grid
    # The factors below set the grid's range. The null model's only feature is 0 throughout.
    null_model = model._copy_with(prior=Flat()).fit(np.zeros(design.n), design.y)
    noise, r = null_model.noise_, design.y - null_model.intercept_
    influence = noise.influence(r)
    # A Gaussian prior halves a coefficient when its curvature equals the loss's.
    curvature = influence @ r / (r @ r) if r.any() else 1
    halving_strengths = design.norms[design.norms > 0] ** 2 * curvature / (prior.l2 or 1)
    if prior.l1:
        # A coefficient is 0 while the loss's gradient is below the prior's l1. At a zero residual,
        # Laplace's subgradient may have either sign.
        is_zero = (np.abs(r) <= 1e-9 * np.median(np.abs(r))) & isinstance(noise, Laplace)
        gradient = np.abs(np.where(is_zero, 0, influence) @ design.X)
        gradient += noise.l1 * np.abs(design.X[is_zero]).sum(axis=0)
        max_strength = gradient.max() / prior.l1 * (1 + 1e-9) or 1
        min_strength = max_strength * (1e-2 if design.is_wide else 1e-4)
        if prior.l2:  # an elastic net's grid must weaken its Gaussian part too
            min_strength = min(min_strength, 1e-2 * halving_strengths.min(initial=math.inf))
        return np.geomspace(max_strength, min_strength, GRID_SIZE)
    if not len(halving_strengths):
        return np.ones(1)
    # On wide data, an estimated scale is 0 unless the prior's curvature exceeds all the features'.
    max_strength = (
        halving_strengths.sum()
        if model.estimate_scale and design.is_wide
        else halving_strengths.max()
    )
    return np.geomspace(100 * max_strength, 1e-5 * halving_strengths.min(), GRID_SIZE)
