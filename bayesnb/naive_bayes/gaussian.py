"""Naive Bayes for measurements."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayesnb._validation import InputTable
from bayesnb.naive_bayes.base import NaiveBayes
from bayesnb.naive_bayes.explanation import Term

MIN_VARIANCE, MAX_VARIANCE = 1e-260, 1e300
DOUBLE_ROUNDING, SINGLE_ROUNDING = 1e-15, 1e-7  # relative errors of 64-bit and 32-bit floats
NEGLIGIBLE_FRACTION = 1e-11  # of the column's spread; covers cancellation in a value near 0
BLOCK_CELLS = 2**16  # a block of this size stays in the processor's cache


class GaussianNB(NaiveBayes):
    """p(xⱼ | c) = exp(−(xⱼ − μ)² / 2σ²) / √(2πσ²), with class c's own mean μ and variance σ².

    A class with no spread would have an infinite density. It gets σ² = s² / (n + 1), as if one
    more row lay at the whole column's standard deviation s from its n rows.

    >>> model = GaussianNB().fit([[0], [2], [4], [6]], ["A", "A", "B", "B"])
    >>> round(model.posterior([2])["A"], 6)
    0.982014
    """

    _input_tags = {"allow_nan": True}

    def __init__(self, prior: Mapping[Any, Any] | None = None) -> None:
        self.prior = prior

    @np.errstate(over="ignore", invalid="ignore")  # such columns are refused below
    def _fit_likelihood(self, X: InputTable, labels: np.ndarray, weights: np.ndarray) -> None:
        x = _check_measurements(X)
        class_rows = [np.flatnonzero(labels == c) for c in range(len(self.classes_))]
        moments = [_compute_moments(x.take(rows, axis=0), weights[rows]) for rows in class_rows]
        count, mean, variance = map(np.array, zip(*moments))
        # The law of total variance: the variance within the classes plus that between them.
        _, column_mean, between = _compute_moments(np.where(count > 0, mean, np.nan), count)
        column_variance = between + (count * variance).sum(axis=0) / _replace_zeros(count.sum(0))
        for j in np.flatnonzero(
            ~(column_variance < MAX_VARIANCE) | (column_variance < MIN_VARIANCE)
        ):
            if np.fmax.reduce(x[:, j]) > np.fmin.reduce(x[:, j]):
                raise ValueError(
                    f"the spread of column {X.column_labels[int(j)]!r} is too large or too "
                    "small to square in a float; change its units"
                )
        # A spread that is only rounding error, such as that of 0.3 and 0.1 + 0.2, counts as none.
        column_sd, magnitude = np.sqrt(column_variance), np.abs(mean)
        tolerance = DOUBLE_ROUNDING * magnitude + NEGLIGIBLE_FRACTION * column_sd
        tolerance += SINGLE_ROUNDING * np.minimum(magnitude, column_sd)
        has_spread = np.sqrt(variance) > tolerance
        self.mean_ = np.where(count > 0, mean, column_mean)
        self.variance_ = np.where(has_spread, variance, column_variance / (count + 1))
        differs = (self.mean_ != self.mean_[0]) | (self.variance_ != self.variance_[0])
        self.informative_ = differs.any(axis=0) & (column_sd > DOUBLE_ROUNDING * abs(column_mean))

    @np.errstate(over="ignore")  # a density too small for a float is 0
    def _compute_log_likelihood(self, X: InputTable) -> np.ndarray:
        x = _check_measurements(X)
        mean, variance = self.mean_[:, self.informative_], self.variance_[:, self.informative_]
        total = np.empty((len(mean), len(x)))
        step = max(BLOCK_CELLS // x.shape[1], 64)
        for start in range(0, len(x), step):
            rows = slice(start, start + step)
            block = x[rows].T[self.informative_]
            is_missing = np.isnan(block)
            total[:, rows] = -0.5 * np.log(variance) @ ~is_missing
            for c in range(len(mean)):
                squares = block - mean[c, :, None]
                squares *= squares  # expanding the square would lose precision
                squares[is_missing] = 0
                total[c, rows] -= (0.5 / variance[c]) @ squares
        return total

    def _generate_terms(self, X: InputTable, exact: bool) -> Iterator[Term]:
        zeros = np.zeros(len(self.classes_))
        for j, (name, x) in enumerate(zip(X.column_labels, _check_measurements(X)[0].tolist())):
            if np.isnan(x):
                yield Term(name, None, zeros, note="missing: ignored")
            elif not self.informative_[j]:
                yield Term(name, x, zeros, note="alike in every class: ignored")
            else:
                mean, sigma = self.mean_[:, j], np.sqrt(self.variance_[:, j])
                with np.errstate(over="ignore"):
                    logs = -(((x - mean) / sigma) ** 2) / 2 - np.log(sigma * np.sqrt(2 * np.pi))
                yield Term(name, x, logs)


def _check_measurements(X: InputTable) -> np.ndarray:
    x = X.to_numeric().astype(float, copy=False)
    X.check_cells(x, np.isinf(x), "a measurement must be finite, or missing")
    return x


def _compute_moments(x: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each column's total weight, mean and variance, without its NaNs. This overwrites `x`.

    `weights` has one value for each row, or for each cell.
    """
    is_missing = np.isnan(x)
    weights = np.broadcast_to(weights.reshape(len(x), -1), x.shape)
    count = np.einsum("ij,ij->j", weights, ~is_missing)
    # Subtracting a value of each column first means that a large mean costs no digits.
    origin = np.nan_to_num(np.fmax.reduce(x) if is_missing[0].any() else x[0])
    x -= origin
    x[is_missing] = 0
    offset = np.einsum("ij,ij->j", weights, x) / _replace_zeros(count)
    x -= offset
    x[is_missing] = 0
    return count, origin + offset, np.einsum("ij,ij,ij->j", weights, x, x) / _replace_zeros(count)


def _replace_zeros(count: np.ndarray) -> np.ndarray:
    """A divisor that makes the mean of no values 0 instead of NaN."""
    return np.where(count > 0, count, 1)
