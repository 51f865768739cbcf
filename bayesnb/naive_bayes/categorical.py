"""Naive Bayes for columns of categories."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesnb._numeric import Number, compute_log, smooth_counts
from bayesnb._validation import (
    MISSING,
    UNSEEN,
    InputTable,
    encode_categories,
    find_label_index,
    match_categories,
    to_list,
)
from bayesnb.naive_bayes.base import NaiveBayes, check_alpha
from bayesnb.naive_bayes.explanation import Term
from bayesnb.tables import Table


class CategoricalNB(NaiveBayes):
    """P(xⱼ = v | c) = (count of v in class c + α) / (values in class c + α k), for k categories.

    A missing value, or one never seen in training, is ignored.

    >>> model = CategoricalNB().fit([["red"], ["red"], ["blue"]], ["apple", "apple", "plum"])
    >>> model.posterior(["red"])["apple"]
    Fraction(9, 11)
    """

    _input_tags = {"allow_nan": True, "categorical": True, "string": True}

    def _fit_likelihood(self, X: InputTable, labels: np.ndarray, weights: np.ndarray) -> None:
        self.categories_, self.counts_ = [], []  # per column; each count table is classes × k
        for j, name in enumerate(X.column_labels):
            codes, categories = encode_categories(X.get_column(j), f"column {name!r}", sort=False)
            shape = len(self.classes_), 1 + len(categories)  # the extra one counts missing cells
            counts = np.bincount(labels * shape[1] + codes - MISSING, weights, shape[0] * shape[1])
            self.categories_.append(categories)
            self.counts_.append(counts.reshape(shape)[:, 1:])
        self.alpha_ = check_alpha(self.alpha, np.hstack(self.counts_))

    def _compute_likelihood(self, j: int, alpha: Number, codes: Any = slice(None)) -> np.ndarray:
        """P(xⱼ = v | c) as classes × the categories v that `codes` selects."""
        counts = self.counts_[j]
        totals = counts.sum(axis=1, keepdims=True)
        return smooth_counts(counts[:, codes], totals, counts.shape[1], alpha)

    def _encode_column(self, X: InputTable, j: int) -> np.ndarray:
        name = f"column {X.column_labels[j]!r}"
        codes = match_categories(X.get_column(j), self.categories_[j], name)
        # Without smoothing, a declared category that never occurred would rule out every class.
        is_unusable = np.append((self.counts_[j].sum(axis=0) == 0) & (self.alpha_ == 0), [0, 0])
        return np.where(is_unusable[codes], UNSEEN, codes) if is_unusable.any() else codes

    def _compute_log_likelihood(self, X: InputTable) -> np.ndarray:
        total = np.zeros((len(self.classes_), X.shape[0]))
        for j in range(X.shape[1]):
            logs = compute_log(self._compute_likelihood(j, float(self.alpha_)))
            logs = np.hstack([logs, np.zeros((len(logs), 2))])  # log 1 at UNSEEN and MISSING
            total += logs.take(self._encode_column(X, j), axis=1)
        return total

    def _generate_terms(self, X: InputTable, exact: bool) -> Iterator[Term]:
        alpha = self.alpha_ if exact else float(self.alpha_)
        for j, name in enumerate(X.column_labels):
            [code], [value] = self._encode_column(X, j), to_list(X.get_column(j))
            if code == MISSING:
                yield Term.make_neutral(name, None, len(self.classes_), "missing")
            elif code == UNSEEN:
                yield Term.make_neutral(name, value, len(self.classes_), "unseen in training")
            else:
                likelihood = self._compute_likelihood(j, alpha, [code])[:, 0]
                yield Term.from_probabilities(name, value, likelihood)

    def likelihoods(self, column: Any) -> Table:
        """P(value | class) for one column: `table[class][value]`."""
        names = self._get_feature_names() or range(self.n_features_in_)
        j = find_label_index(column, names, "the model", "column")
        likelihood = self._compute_likelihood(j, self.alpha_)
        by_class = dict(zip(self.classes_.tolist(), likelihood.tolist()))
        return Table(str(column), self.categories_[j], by_class, f"P({column} | class)")
