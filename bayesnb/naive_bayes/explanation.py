"""Each feature's contribution: log posterior odds = log prior odds + Σ log likelihood ratios."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesnb._numeric import compute_log, is_exact
from bayesnb._validation import find_label_index
from bayesnb.tables import MAX_ROWS, Table, format_cell, format_values

PRIOR_ROW = "(prior)"  # the name of the first term


class Term(NamedTuple):
    """One factor of P(c) P(x₁ | c) ··· P(xₙ | c), for every class c."""

    name: Any
    value: Any  # of the feature, in the row being classified
    logs: np.ndarray
    fractions: Any = None  # the probabilities themselves, if they are exact
    note: str = ""

    @classmethod
    def from_probabilities(cls, name: Any, value: Any, p: np.ndarray) -> "Term":
        return cls(name, value, compute_log(p), p if is_exact(p) else None)

    @classmethod
    def make_neutral(cls, name: Any, value: Any, class_count: int, reason: str) -> "Term":
        """A factor of 1 in every class."""
        ones = np.ones(class_count, object)
        return cls(name, value, np.zeros(class_count), ones, f"{reason}: ignored")


class Explanation(Table):
    """What the prior and each feature add to the natural log odds of `target` against `against`.

    `explanation["log odds"][name]` is one feature's contribution, and `log_odds` is the total.

    >>> from bayesnb import CategoricalNB
    >>> model = CategoricalNB().fit([["red"], ["blue"]], ["apple", "plum"])
    >>> round(model.explain(["red"]).log_odds, 3)
    0.693
    """

    def __init__(
        self, terms: Sequence[Term], classes: list[Any], target: Any, against: Any, heading: str
    ) -> None:
        """A row for each term, the prior's first. `heading` goes above the terms' names."""
        i, j = _choose_classes(np.sum([t.logs for t in terms], axis=0), classes, target, against)
        self.target, self.against = classes[i], classes[j]
        if len(terms) > MAX_ROWS:  # only the first and last rows are displayed, so sort them
            terms = [terms[0], *sorted(terms[1:], key=lambda term: term.logs[j] - term.logs[i])]
        contributions = [float(term.logs[i] - term.logs[j]) for term in terms]
        self.log_odds = sum(contributions)
        values = ["?" if term.value is None else term.value for term in terms]
        columns = {"value": values, "log odds": contributions}
        if any(term.note for term in terms):
            columns["note"] = [term.note for term in terms]
        title = f"Log odds of {format_cell(self.target)} against {format_cell(self.against)}"
        names = [term.name for term in terms]
        super().__init__(heading, names, columns, title, totals={"log odds": self.log_odds})


def _choose_classes(log_joint: Any, classes: list[Any], target: Any, against: Any) -> list[int]:
    """The indices of `target` and `against`. None stands for the most probable other class."""
    labels = [label for label in (target, against) if label is not None]
    given = [find_label_index(label, classes, "y", "label") for label in labels]
    if len(classes) < 2 or len(set(given)) < len(given):
        raise ValueError(f"target and against must be two different classes of {classes}")
    others = [c for c in np.argsort(-log_joint, kind="stable") if c not in given]
    indices = [(others if label is None else given).pop(0) for label in (target, against)]
    if log_joint[indices].max() == -np.inf:
        names = format_values(classes[index] for index in indices)
        raise ValueError(f"the classes {names} both have probability 0, so the odds are undefined")
    return indices
