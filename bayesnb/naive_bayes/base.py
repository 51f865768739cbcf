"""Bayes' theorem for features that are independent given the class."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np

from bayesnb._numeric import Number, compute_log, log_normalise
from bayesnb._validation import (
    InputTable,
    check_non_negative,
    check_row,
    check_table,
    check_training_data,
    encode_labels,
    find_indices,
    is_sparse,
)
from bayesnb.base import Estimator
from bayesnb.discrete import Distribution
from bayesnb.naive_bayes.explanation import PRIOR_ROW, Explanation, Term
from bayesnb.tables import format_values


class Classifier(Estimator):
    """Predictions from log P(class, row), which a subclass computes."""

    classes_: np.ndarray

    def _compute_log_joint(self, X: Any) -> np.ndarray:
        """log P(class, row) as classes × rows, up to a constant for each row."""
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        return self.classes_[self._compute_log_joint(X).argmax(axis=0)]

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """log P(class | row), as rows × classes in the order of `classes_`."""
        return log_normalise(self._compute_log_joint(X)).T

    def predict_proba(self, X: Any) -> np.ndarray:
        """P(class | row), as rows × classes in the order of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy: the proportion of rows whose class is predicted correctly."""
        X, y, weights = check_training_data(X, y, sample_weight)
        y_pred, (codes, classes) = self._compute_log_joint(X).argmax(axis=0), encode_labels(y)
        y_true = np.take(find_indices(classes.tolist(), self.classes_.tolist(), "y"), codes)
        return float(np.average(y_pred == y_true, weights=weights))


class NaiveBayes(Classifier):
    """P(c | x₁, ..., xₙ) ∝ P(c) P(x₁ | c) ··· P(xₙ | c). A subclass supplies P(xⱼ | c)."""

    def __init__(self, alpha: Any = 1, prior: Mapping[Any, Any] | None = None) -> None:
        self.alpha, self.prior = alpha, prior

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Estimate the prior and the likelihoods from the rows of X and their classes y."""
        with self._reset_fitted_state():
            X, y, weights = check_training_data(check_table(X), y, sample_weight)
            self._record_features(X)
            labels, self.classes_ = encode_labels(y)
            self.class_count_ = np.bincount(labels, weights)
            self.prior_ = _build_prior(self.prior, self.classes_.tolist(), self.class_count_)
            self._fit_likelihood(X, labels, weights)
        return self

    def posterior(self, row: Any) -> Distribution:
        """P(class | row) for one row, in exact fractions if the prior and likelihoods are exact."""
        _, *terms = self._list_terms(row, exact=True)
        if any(term.fractions is None for term in terms):
            return self.prior_.update_log(np.sum([term.logs for term in terms], axis=0))
        ones = np.ones(len(self.classes_), object)
        return self.prior_.update(np.prod([ones, *(term.fractions for term in terms)], axis=0))

    def explain(self, row: Any, target: Any = None, against: Any = None) -> Explanation:
        """What each feature adds to the log odds; by default, of the top two classes."""
        heading = "word" if is_sparse(row) and hasattr(row, "words") else "feature"
        return Explanation(self._list_terms(row), self.classes_.tolist(), target, against, heading)

    def _compute_log_joint(self, X: Any) -> np.ndarray:
        log_likelihood = self._compute_log_likelihood(self._match_features(X))
        return _check_possible(log_likelihood + compute_log(self.prior_.probabilities)[:, None])

    def _list_terms(self, row: Any, exact: bool = False) -> list[Term]:
        """The terms of the product for one row: P(c), then each P(xⱼ | c)."""
        prior = Term.from_probabilities(PRIOR_ROW, "", self.prior_.probabilities)
        terms = [prior, *self._generate_terms(self._match_features(check_row(row)), exact)]
        _check_possible(np.sum([term.logs for term in terms], axis=0)[:, None])
        return terms

    def _fit_likelihood(self, X: InputTable, labels: np.ndarray, weights: np.ndarray) -> None:
        """Estimate P(xⱼ | c). `labels` are indices into `classes_`."""
        raise NotImplementedError

    def _compute_log_likelihood(self, X: InputTable) -> np.ndarray:
        """Σⱼ log P(xⱼ | c) as classes × rows, up to a constant for each row."""
        raise NotImplementedError

    def _generate_terms(self, X: InputTable, exact: bool) -> Iterator[Term]:
        """P(xⱼ | c) for each feature of a one-row table; with `exact`, in fractions if possible."""
        raise NotImplementedError


def check_alpha(alpha: Any, counts: np.ndarray) -> Number:
    """α as a Fraction if it is exact and all `counts` are integers, otherwise as a float."""
    number = check_non_negative(alpha, "alpha")
    return number if np.array_equal(counts, counts.round()) else float(number)


def _build_prior(prior: Any, classes: list[Any], class_counts: np.ndarray) -> Distribution:
    """The given prior in the order of `classes`, or else the class proportions."""
    if prior is None:
        counts = [int(count) if count.is_integer() else count for count in class_counts.tolist()]
        return Distribution.from_weights(dict(zip(classes, counts)))
    prior = Distribution(prior)
    indices = find_indices(list(prior), classes, "prior")
    if sorted(indices) != list(range(len(classes))):
        raise ValueError(
            f"the prior names {format_values(prior)}, but the classes are {format_values(classes)}"
        )
    return Distribution(dict(zip(classes, prior.probabilities[np.argsort(indices)])))


def _check_possible(log_joint: np.ndarray) -> np.ndarray:
    is_possible = np.isfinite(log_joint.max(axis=0))
    if not is_possible.all():
        raise ValueError(
            f"row {is_possible.argmin()} is impossible in every class: each has a count of 0 "
            "(use an alpha above 0), a prior of 0, or a value too extreme for a float"
        )
    return log_joint
