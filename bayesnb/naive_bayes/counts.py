"""Naive Bayes for counts, such as those of words. Sparse counts stay sparse."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from bayesnb._numeric import Number, compute_log, is_exact, smooth_counts
from bayesnb._validation import InputTable, is_sparse
from bayesnb.naive_bayes.base import NaiveBayes, check_alpha
from bayesnb.naive_bayes.explanation import Term

MAX_EXACT_WORDS = 20_000  # an exact result has several digits per word; above this, use floats


class MultinomialNB(NaiveBayes):
    """P(x | c) ∝ Π P(w | c)^x_w, with P(w | c) = (count of w in c + α) / (words in c + α V).

    >>> model = MultinomialNB().fit([[2, 0], [0, 2]], ["spam", "ham"])
    >>> model.posterior([2, 0])["spam"]
    Fraction(9, 10)
    """

    _input_tags = {"positive_only": True}

    def _fit_likelihood(self, X: InputTable, labels: np.ndarray, weights: np.ndarray) -> None:
        self.counts_ = _sum_by_class(_check_counts(X), labels, weights)
        self.alpha_ = check_alpha(self.alpha, self.counts_)
        self.log_likelihood_ = compute_log(self._compute_likelihood(float(self.alpha_)))

    def _compute_likelihood(self, alpha: Number, words: Any = slice(None)) -> np.ndarray:
        """P(w | c) as classes × the selected words."""
        totals = self.counts_.sum(axis=1, keepdims=True)
        return smooth_counts(self.counts_[:, words], totals, self.n_features_in_, alpha)

    def _compute_log_likelihood(self, X: InputTable) -> np.ndarray:
        counts, is_zero = _check_counts(X), self.log_likelihood_ == -np.inf
        total = _sum_weighted(counts, np.where(is_zero, 0, self.log_likelihood_))
        if is_zero.any():  # 0 × log 0 would be NaN, so these words are handled separately
            total[_sum_weighted(counts, is_zero) > 0] = -np.inf
        return total

    def _generate_terms(self, X: InputTable, exact: bool) -> Iterator[Term]:
        counts = _get_first_row(_check_counts(X))
        words = np.flatnonzero(counts)
        exact = exact and isinstance(self.alpha_, Fraction)
        exact = exact and counts.sum() <= MAX_EXACT_WORDS and not (counts[words] % 1).any()
        likelihood = self._compute_likelihood(self.alpha_ if exact else float(self.alpha_), words)
        for word, p in zip(words.tolist(), likelihood.T):
            count = int(counts[word]) if counts[word].is_integer() else float(counts[word])
            logs = count * self.log_likelihood_[:, word]
            yield Term(X.column_labels[word], count, logs, p**count if exact else None)


class BernoulliNB(NaiveBayes):
    """P(x | c) = Π p^x (1 − p)^(1 − x), with p = (rows of c with it + α) / (rows of c + 2α).

    Any count above 0 means present. Absence is evidence too; a missing value is not.

    >>> model = BernoulliNB().fit([[1], [1], [0], [0]], ["spam", "spam", "ham", "ham"])
    >>> model.posterior([0])["spam"]
    Fraction(1, 4)
    """

    _input_tags = {"positive_only": True, "allow_nan": True}

    def _fit_likelihood(self, X: InputTable, labels: np.ndarray, weights: np.ndarray) -> None:
        present, missing = _binarize(X)
        self.counts_ = _sum_by_class(present, labels, weights)
        self.absent_counts_ = self.class_count_[:, None] - self.counts_
        if missing is not None:
            self.absent_counts_ -= _sum_by_class(missing, labels, weights)
        # With fractional weights, the subtraction leaves rounding error in place of 0.
        self.absent_counts_[self.absent_counts_ < 1e-12 * self.class_count_[:, None]] = 0
        self.alpha_ = check_alpha(self.alpha, np.hstack([self.counts_, self.absent_counts_]))

    def _compute_likelihood(self, is_present: Any, alpha: Number) -> np.ndarray:
        """P(xⱼ | c) as classes × features, where `is_present` gives each xⱼ."""
        counts = np.where(is_present, self.counts_, self.absent_counts_)
        return smooth_counts(counts, self.counts_ + self.absent_counts_, 2, alpha)

    def _compute_log_likelihood(self, X: InputTable) -> np.ndarray:
        present, missing = _binarize(X)

        def sum_features(if_present: np.ndarray, if_absent: np.ndarray) -> np.ndarray:
            """Start as if every feature were absent, then correct for those that are not."""
            total = if_absent.sum(axis=1)[:, None] + _sum_weighted(present, if_present - if_absent)
            return total if missing is None else total - _sum_weighted(missing, if_absent)

        p = np.array([self._compute_likelihood(x, float(self.alpha_)) for x in (True, False)])
        total = sum_features(*np.log(np.where(p == 0, 1, p)))
        if not p.all():  # log 0 would give ∞ − ∞, so the factors of 0 are counted separately
            total[sum_features(*(p == 0).astype(float)) > 0] = -np.inf
        return total

    def _generate_terms(self, X: InputTable, exact: bool) -> Iterator[Term]:
        counts = _get_first_row(_check_counts(X, allow_missing=True))
        exact = exact and len(counts) <= MAX_EXACT_WORDS
        p = self._compute_likelihood(counts > 0, self.alpha_ if exact else float(self.alpha_))
        is_pooled = (counts == 0) & is_sparse(X.data)  # a text lacks thousands of words
        for j in np.flatnonzero(~is_pooled).tolist():
            if np.isnan(counts[j]):
                yield Term.make_neutral(X.column_labels[j], None, len(p), "missing")
            else:
                yield Term.from_probabilities(X.column_labels[j], int(counts[j] > 0), p[:, j])
        if is_pooled.any():
            fractions = p[:, is_pooled].prod(axis=1) if is_exact(p) else None
            logs = compute_log(p[:, is_pooled]).sum(axis=1)
            yield Term(f"({is_pooled.sum():,} absent)", 0, logs, fractions)


def _check_counts(X: InputTable, allow_missing: bool = False) -> Any:
    """X as an array or a CSR matrix of finite, non-negative numbers."""
    counts = X.to_numeric(keep_sparse=True)
    cells = counts.data if is_sparse(counts) else counts
    if not (cells.min(initial=0) >= 0 and cells.max(initial=0) < np.inf):  # NaN fails too
        X.check_cells(counts, cells < 0, "Negative values in data cannot be counts")
        is_invalid = np.isinf(cells) if allow_missing else ~np.isfinite(cells)
        X.check_cells(counts, is_invalid, "a count must be a finite number")
    return counts


def _binarize(X: InputTable) -> tuple[Any, Any]:
    """Two Boolean matrices: the cells that are present, and the missing ones (None if none)."""
    counts = _check_counts(X, allow_missing=True)
    has_missing = np.isnan(counts.data if is_sparse(counts) else counts).any()
    if is_sparse(counts) and not counts.has_canonical_format:
        counts = counts.copy()  # SciPy's comparison would sum duplicate entries in place
    return counts > 0, (counts != counts if has_missing else None)  # only NaN differs from itself


def _sum_by_class(counts: Any, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted sum of each class's rows, as classes × features."""
    shape = labels.max() + 1, counts.shape[1]
    if not is_sparse(counts):
        return (weights * (labels == np.arange(shape[0])[:, None])) @ counts
    row_lengths = np.diff(counts.indptr)
    cells = np.repeat(labels * shape[1], row_lengths) + counts.indices
    totals = np.bincount(cells, np.repeat(weights, row_lengths) * counts.data, np.prod(shape))
    return totals.reshape(shape)


def _sum_weighted(counts: Any, coefficients: np.ndarray) -> np.ndarray:
    """Σⱼ counts[row, j] × coefficients[class, j], as classes × rows."""
    return np.ascontiguousarray((counts @ coefficients.T.astype(float)).T)


def _get_first_row(counts: Any) -> np.ndarray:
    return (counts.toarray() if is_sparse(counts) else counts)[0].astype(float)
