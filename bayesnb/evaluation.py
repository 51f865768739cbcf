"""Evaluate a classifier on held-out rows, and calibrate its probabilities."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, Self

import numpy as np

from bayesnb._numeric import compute_log, log_normalise
from bayesnb._validation import (
    UNSEEN,
    check_column,
    check_integer,
    check_same_rows,
    check_sample_weight,
    check_table,
    check_training_data,
    encode_categories,
    encode_labels,
    find_indices,
    select_rows,
)
from bayesnb.naive_bayes.base import Classifier
from bayesnb.tables import Table, format_values

MIN_LOG_PROBABILITY = -1000.0  # replaces log 0, which no slope could rescale


def stratified_folds(y: Any, folds: int = 5, seed: Any = 0) -> list[tuple[np.ndarray, np.ndarray]]:
    """(training rows, test rows) for each fold. Each class is shuffled and divided evenly.

    >>> [len(test) for train, test in stratified_folds(list("aaaabb"), folds=2)]
    [3, 3]
    """
    labels, classes = encode_labels(y)
    if singletons := format_values(classes[np.bincount(labels) < 2].tolist()):
        raise ValueError(f"only one sample is labelled {singletons}; each class needs two or more")
    check_integer(folds, "folds", minimum=2, maximum=len(labels))
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    fold = np.empty_like(labels)
    fold[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % folds
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in range(folds)]


def held_out_log_proba(
    model: Any, X: Any, y: Any, folds: int = 5, seed: Any = 0, sample_weight: Any = None
) -> np.ndarray:
    """log P(class | row) for every row, each from a copy of the model fitted on the other folds.

    >>> from bayesnb.naive_bayes import BernoulliNB
    >>> logs = held_out_log_proba(BernoulliNB(), [[1], [1], [0], [0]], list("aabb"), folds=2)
    >>> np.exp(logs[0]).round(3).tolist()
    [0.667, 0.333]
    """
    X = list(X) if isinstance(X, Iterator) else X  # it is read more than once
    y = check_column(y, "y")
    weights = check_sample_weight(sample_weight, check_table(X, allow_1d=True), y)
    labels, classes = encode_labels(y)
    logs = np.empty((len(labels), len(classes)))
    for train, test in stratified_folds(y, folds, seed):
        train_weights = None if weights is None else weights[train]
        fitted = _fit_copy(model, select_rows(X, train), classes[labels[train]], train_weights)
        logs[test] = _predict_log_proba(fitted, select_rows(X, test), classes)
    return logs


def _fit_copy(model: Any, X: Any, y: np.ndarray, weights: np.ndarray | None) -> Any:
    """Fit a copy of any library's classifier, which need not support weights if none are given."""
    options = {} if weights is None else {"sample_weight": weights}
    return deepcopy(model).fit(X, y, **options)


def _predict_log_proba(model: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """The model's log probabilities in the order of `classes`; −∞ for one that it never saw."""
    order = np.array(find_indices(classes.tolist(), model.classes_, "y"))
    return np.where(order == UNSEEN, -np.inf, model.predict_log_proba(X)[:, order.clip(0)])


def confusion_matrix(y_true: Any, y_pred: Any) -> Table:
    """Counts of each true class (rows) by predicted class (columns): `table[predicted][true]`.

    >>> confusion_matrix(["ham", "spam", "spam"], ["ham", "ham", "spam"])["ham"]["spam"]
    1
    """
    y_true, y_pred = check_column(y_true, "y_true"), check_column(y_pred, "y_pred")
    check_same_rows(y_true, y_pred)
    (true, true_classes), (predicted, predicted_classes) = map(encode_labels, (y_true, y_pred))
    find_indices(predicted_classes.tolist(), true_classes.tolist(), "y_pred")  # refuses "1" for 1
    codes, names = encode_categories(true_classes.tolist() + predicted_classes.tolist(), "y_true")
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (codes[len(true_classes) + predicted], codes[true]), 1)
    return Table("true \\ predicted", names, dict(zip(names, counts.tolist())))


def log_loss(y_true: Any, y_proba: Any) -> float:
    """The mean of −log(probability given to the true outcome); ∞ if that was ever 0.

    >>> round(log_loss([True, False], [0.5, 0.5]), 3)
    0.693
    """
    outcomes, p = _check_forecasts(y_true, y_proba)
    return float(0 - compute_log(np.where(outcomes, p, 1 - p)).mean())


def brier_score(y_true: Any, y_proba: Any) -> float:
    """The mean of (probability − outcome)², where the outcome is 1 or 0.

    >>> brier_score([True, False], [0.5, 0.5])
    0.25
    """
    outcomes, p = _check_forecasts(y_true, y_proba)
    return float(np.mean((p - outcomes) ** 2))


def calibration_curve(y_true: Any, y_proba: Any, bins: int = 10) -> Table:
    """For each occupied bin of forecasts: their mean, the observed frequency, and the row count.

    >>> calibration_curve([True, False, True], [0.9, 0.9, 0.2], bins=2)
    bin       forecast  observed  rows
    0 to 0.5       0.2         1     1
    0.5 to 1       0.9       0.5     2
    """
    outcomes, p = _check_forecasts(y_true, y_proba)
    edges = np.arange(check_integer(bins, "bins", minimum=1, maximum=1000) + 1) / bins
    # In single precision, 0.3 and 0.1 + 0.2 are on the same side of the edge at 0.3.
    all_bins = np.searchsorted(edges[1:-1].astype(np.float32), p.astype(np.float32))
    occupied, bin_indices = np.unique(all_bins, return_inverse=True)
    row_counts = np.bincount(bin_indices)
    columns = {
        "forecast": (np.bincount(bin_indices, p) / row_counts).tolist(),
        "observed": (np.bincount(bin_indices, outcomes) / row_counts).tolist(),
        "rows": row_counts.tolist(),
    }
    return Table("bin", [f"{edges[b]:.3g} to {edges[b + 1]:.3g}" for b in occupied], columns)


def _check_forecasts(y_true: Any, y_proba: Any) -> tuple[np.ndarray, np.ndarray]:
    """The outcomes as Booleans, and the probabilities of True as floats."""
    y_true, y_proba = check_column(y_true, "y_true"), check_column(y_proba, "y_proba")
    check_same_rows(y_true, y_proba)
    labels, outcomes = encode_labels(y_true)
    if not set(outcomes) <= {0, 1}:
        raise ValueError(
            f"y_true holds {format_values(outcomes.tolist())}; "
            "it must be True or False for each row, such as y == 'spam'"
        )
    p = y_proba.to_numeric().astype(float)
    y_proba.check_cells(p, ~(abs(p - 0.5) <= 0.5 + 1e-12), "a probability must be from 0 to 1")
    return outcomes.astype(bool)[labels], p[:, 0].clip(0, 1)


class Calibrated(Classifier):
    """A correction of overconfidence: P′(c | x) ∝ exp(slope × log P(c | x) + offset of c).

    With two classes this is Platt scaling, a straight line in the log odds. The slope and offsets
    minimise the held-out log loss; a slope of 1/3 undoes counting each feature three times.

    >>> from bayesnb.naive_bayes import BernoulliNB
    >>> X, y = [[1] * 3] * 200 + [[0] * 3] * 200, list("aaab" * 50 + "abbb" * 50)
    >>> Calibrated(BernoulliNB()).fit(X, y).predict_proba([[1, 1, 1]]).round(1).tolist()
    [[0.7, 0.3]]
    """

    def __init__(self, model: Any, folds: int = 5, seed: Any = 0) -> None:
        self.model, self.folds, self.seed = model, folds, seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model to all the rows, and the calibration to held-out predictions of them."""
        with self._reset_fitted_state():
            X, y, row_weights = check_training_data(X, y, sample_weight)
            weights = None if sample_weight is None else row_weights
            labels, self.classes_ = encode_labels(y)
            if len(self.classes_) < 2:
                raise ValueError(f"y has one class, {self.classes_[0]!r}; calibration needs two")
            self._record_features(check_table(X, allow_1d=True))
            self.model_ = _fit_copy(self.model, X, self.classes_[labels], weights)
            logs = held_out_log_proba(self.model, X, y, self.folds, self.seed, weights)
            self.slope_, self.offsets_ = _fit_platt_scaling(logs.T, labels, weights)
        return self

    def _compute_log_joint(self, X: Any) -> np.ndarray:
        logs = _predict_log_proba(self.model_, X, self.classes_).T
        return self.slope_ * np.maximum(logs, MIN_LOG_PROBABILITY) + self.offsets_[:, None]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = self.model.__sklearn_tags__().input_tags
        return tags


def _fit_platt_scaling(logs: Any, labels: np.ndarray, weights: Any) -> tuple[float, np.ndarray]:
    """The slope and offsets with the least log loss, for `logs` of shape classes × rows."""
    from scipy.optimize import minimize

    logs = np.maximum(logs, MIN_LOG_PROBABILITY)
    scale = logs.std() or 1.0
    scaled = logs / scale
    # Add-one smoothing of the targets keeps the slope finite when no row is misclassified.
    k, n = len(logs), np.bincount(labels, weights)[labels]
    targets = (1 + n * (labels == np.arange(k)[:, None])) / (n + k)

    def compute_loss_and_gradient(theta: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = log_normalise(theta[0] * scaled + theta[1:, None])
        errors = np.exp(log_p) - targets
        gradients = np.vstack([(errors * scaled).sum(axis=0), errors])
        loss = -np.average((targets * log_p).sum(axis=0), weights=weights)
        return loss, np.average(gradients, axis=1, weights=weights)

    result = minimize(compute_loss_and_gradient, np.zeros(k + 1), jac=True, options={"gtol": 1e-8})
    if not np.abs(result.jac).max() < 1e-5:
        raise ValueError(f"the calibration did not converge: {result.message}")
    return float(result.x[0] / scale), result.x[1:]
