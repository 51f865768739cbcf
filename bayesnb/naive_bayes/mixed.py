"""Naive Bayes for a table that has both measurements and categories."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bayesnb._validation import InputTable, find_label_index
from bayesnb.naive_bayes.base import NaiveBayes
from bayesnb.naive_bayes.categorical import CategoricalNB
from bayesnb.naive_bayes.explanation import Term
from bayesnb.naive_bayes.gaussian import GaussianNB


class MixedNB(NaiveBayes):
    """P(c | x) ∝ P(c) × Π normal densities of `measured` columns × Π P(category | c) of the rest.

    The likelihoods multiply, and the prior is used once.

    >>> X = [[0, "red"], [2, "red"], [4, "blue"], [6, "blue"]]
    >>> round(MixedNB(measured=[0]).fit(X, list("AABB")).posterior([3, "red"])["A"], 6)
    0.75
    """

    _input_tags = CategoricalNB._input_tags

    def __init__(
        self, measured: Sequence[Any], alpha: Any = 1, prior: Mapping[Any, Any] | None = None
    ) -> None:
        super().__init__(alpha, prior)
        self.measured = measured

    def _fit_likelihood(self, X: InputTable, labels: np.ndarray, weights: np.ndarray) -> None:
        if isinstance(self.measured, str) or not np.iterable(self.measured):
            raise ValueError(f"measured is {self.measured!r}; give a list of columns")
        indices = {find_label_index(name, X.column_labels, "X", "column") for name in self.measured}
        measured, others = sorted(indices), sorted(set(range(X.shape[1])) - indices)
        self.parts_ = [
            (model.fit(X.select_columns(columns), labels, weights), columns)
            for model, columns in [(GaussianNB(), measured), (CategoricalNB(self.alpha), others)]
            if columns
        ]

    def _compute_log_likelihood(self, X: InputTable) -> np.ndarray:
        logs = [model._compute_log_likelihood(X.select_columns(js)) for model, js in self.parts_]
        return np.sum(logs, axis=0)

    def _generate_terms(self, X: InputTable, exact: bool) -> Iterator[Term]:
        for model, columns in self.parts_:
            yield from model._generate_terms(X.select_columns(columns), exact)
