"""Bayes' theorem over a finite set of hypotheses: P(H | D) = P(H) P(D | H) / P(D)."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from bayesnb._numeric import (
    Number,
    compute_log,
    convert_to_floats,
    is_exact,
    log_normalise,
    sum_fractions,
    to_python_scalar,
)
from bayesnb._validation import check_integer, convert_number, convert_numbers, make_key, to_list
from bayesnb.tables import Table, TableDisplayMixin, format_cell, format_values, truncate_column

type Likelihood = Mapping[Any, Any] | Callable[[Any], Any] | Sequence[Any] | np.ndarray

SUM_TOLERANCE = 1e-6
MIN_FLOAT = 1e-315  # smaller floats have lost most of their digits
MIN_SAFE_FLOAT = 1e-290  # smaller probabilities are kept as logarithms too
IMPOSSIBLE = "the evidence is impossible: every hypothesis with any prior probability rules it out"
UNDERFLOW = (
    "every likelihood is 0.0 or nearly so. If a long product underflowed, pass its log to "
    f"update_log; otherwise {IMPOSSIBLE}"
)


class Distribution(TableDisplayMixin, Mapping[Any, Number]):
    """A probability for each hypothesis. It never changes: an update returns a new one.

    >>> prior = Distribution({"sick": Fraction(1, 100), "well": Fraction(99, 100)})
    >>> prior.update({"sick": Fraction(95, 100), "well": Fraction(5, 100)})["sick"]
    Fraction(19, 118)
    """

    def __init__(self, probabilities: Mapping[Any, Any], title: str = "") -> None:
        hypotheses, p = _split_mapping(probabilities, "the probability")
        total, tolerance = _sum_values(p), 0 if is_exact(p) else SUM_TOLERANCE
        if not (np.all(p >= 0) and 1 - tolerance <= total <= 1 + tolerance):
            invalid = (f"{h!r} has probability {v}; " for h, v in zip(hypotheses, p) if not v >= 0)
            raise ValueError(
                f"{next(invalid, '')}probabilities must not be negative and must sum to 1, and "
                f"these sum to {total}. Distribution.from_weights rescales non-negative weights"
            )
        self._hypotheses, self._p, self._title = hypotheses, p / total, title

    @classmethod
    def _from_arrays(cls, hypotheses: Any, p: np.ndarray, title: str = "") -> "Distribution":
        """Build a distribution from distinct hypotheses and their probabilities, unchecked."""
        new = cls.__new__(cls)
        new._hypotheses, new._p, new._title = _to_array(hypotheses), p, title
        return new

    @classmethod
    def uniform(cls, hypotheses: Iterable[Hashable]) -> "Distribution":
        """The same exact probability for every hypothesis."""
        values = _to_array(hypotheses).copy()
        if not (count := len(values)):
            raise ValueError("hypotheses is empty; a distribution needs at least one")
        if not _is_increasing(values) and len(set(values.tolist())) < count:
            duplicate = Counter(values.tolist()).most_common(1)[0][0]
            raise ValueError(f"{duplicate!r} is listed more than once; from_weights takes counts")
        new = cls._from_arrays(values, np.broadcast_to(np.array(Fraction(1, count)), count))
        new._floats = np.broadcast_to(1 / count, count)
        new._logs = np.broadcast_to(-math.log(count), count)
        return new

    @classmethod
    def from_weights(cls, weights: Mapping[Any, Any], title: str = "") -> "Distribution":
        """Probabilities in proportion to non-negative weights, such as counts."""
        hypotheses, values = _split_mapping(weights, "the weight")
        if not np.any(_check_weights(values, hypotheses, "the weight") > 0):
            raise ValueError("every weight is 0, so they cannot be rescaled to sum to 1")
        new = cls._from_arrays(hypotheses, np.ones_like(values)).update(values)
        new._title = title
        return new

    @np.errstate(over="ignore")
    def update(self, likelihood: Likelihood) -> "Distribution":
        """The posterior: prior × likelihood, divided by its total.

        The likelihood gives P(data | hypothesis) as a mapping, as a function of the
        hypothesis, or as an array in the order of `hypotheses`.
        """
        likelihoods = self._read_likelihoods(likelihood)
        if not is_exact(likelihoods) and likelihoods.max() < MIN_FLOAT and not likelihoods.all():
            raise ValueError(UNDERFLOW)
        joint = self._multiply(likelihoods)
        evidence = _sum_values(joint)
        if not is_exact(joint) and self._loses_precision(likelihoods, joint, evidence):
            return self.update_log(compute_log(likelihoods))
        if evidence == 0:
            raise ValueError(IMPOSSIBLE)
        return self._from_arrays(self._hypotheses, joint / evidence)

    def update_log(self, log_likelihood: Likelihood) -> "Distribution":
        """The posterior from log P(data | hypothesis), for likelihoods too small to store."""
        logs = self._align(log_likelihood, "the log likelihood").astype(float)
        if not logs.max() < math.inf:
            h, value = next((h, value) for h, value in zip(self, logs) if not value < math.inf)
            raise ValueError(f"the log likelihood of {h!r} is {value}; it must be finite or -inf")
        log_joint = self._logs + logs
        if log_joint.max() == -math.inf:
            raise ValueError(IMPOSSIBLE)
        log_posterior = log_normalise(log_joint)
        p = np.exp(log_posterior)
        posterior = self._from_arrays(self._hypotheses, p / p.sum())
        posterior._logs = log_posterior  # so that a probability that underflows can recover
        return posterior

    def evidence(self, likelihood: Likelihood) -> Number:
        """P(D) = Σ P(H) P(D | H): the likelihoods' mean, weighted by the prior."""
        return _sum_values(self._multiply(self._read_likelihoods(likelihood)))

    def probability(self, event: Callable[[Any], bool] | Collection[Any] | Hashable) -> Number:
        """The probability of one hypothesis, of a collection of them, or of a yes/no function."""
        if callable(event):
            return _sum_values(self._p[[i for i, h in enumerate(self) if event(h)]])
        if isinstance(event, Collection) and not isinstance(event, str) and event not in self:
            return _sum_values(self._p[sorted(set(map(self._get_index, event)))])
        return self[event]

    def mean(self) -> Number:
        """Σ h P(h), for hypotheses that are numbers."""
        return _sum_values(self._multiply(self._convert_hypotheses("mean")))

    def mode(self) -> Any:
        """The most probable hypothesis; the first of them in a tie."""
        return self._hypotheses.item(self._p.argmax())

    def credible_interval(self, mass: Number = 0.95) -> tuple[Any, Any]:
        """The central interval: at most (1 − mass)/2 of the probability lies beyond each end."""
        if not 0 < convert_number(mass, "mass") <= 1:
            raise ValueError(f"mass is {mass!r}; it must be above 0 and at most 1, such as 0.95")
        numbers = self._convert_hypotheses("credible interval")
        order: Any = slice(None) if _is_increasing(numbers) else np.argsort(numbers)
        hypotheses, p = self._hypotheses[order], self._p[order]
        tail: Number = (1 - Fraction(str(mass))) / 2
        if not is_exact(p):
            tail = float(tail) * (1 + 1e-9)  # rounding error must not decide a tie
        below, above = (side[:-1].cumsum().searchsorted(tail, "right") for side in (p, p[::-1]))
        return hypotheses.item(below), hypotheses.item(-1 - above)

    def sample(self, n: int, seed: "int | np.random.Generator | None" = None) -> list[Any]:
        """A list of n independent draws."""
        size = check_integer(n, "n", minimum=0)
        return np.random.default_rng(seed).choice(self._hypotheses, size, p=self._floats).tolist()

    @property
    def hypotheses(self) -> list[Any]:
        return self._hypotheses.tolist()

    @property
    def probabilities(self) -> np.ndarray:
        """A read-only array, in the order of `hypotheses`."""
        p = np.frompyfunc(to_python_scalar, 1, 1)(self._p) if is_exact(self._p) else self._p.view()
        p.flags.writeable = False
        return p

    @property
    def title(self) -> str:
        return self._title

    def table(self) -> Table:
        return Table("", self.hypotheses, {"probability": self.probabilities}, self._title)

    def _build_display_table(self) -> Table:
        rows = truncate_column(self._hypotheses, "({count} more)")
        return Table("", rows, {"probability": truncate_column(self._p)}, self._title)

    @cached_property
    def _floats(self) -> np.ndarray:
        return np.asarray(self._p, float)

    @cached_property
    def _logs(self) -> np.ndarray:
        return compute_log(self._p)

    @cached_property
    def _index_by_hypothesis(self) -> dict[Any, int]:
        return dict(zip(self, range(len(self))))

    @cached_property
    def _index_by_key(self) -> dict[Any, int]:
        """Finds an equal hypothesis that is stored differently, such as 0.1 + 0.2 for 0.3."""
        return dict(zip(map(make_key, self), range(len(self))))

    def _multiply(self, values: np.ndarray) -> np.ndarray:
        """Each probability times its value: exactly if both are exact, otherwise in floats."""
        if is_exact(self._p) and is_exact(values):
            return self._p * values
        return self._floats * convert_to_floats(values, "a likelihood or hypothesis")

    def _loses_precision(self, likelihoods: np.ndarray, joint: np.ndarray, total: Number) -> Any:
        """Whether the total overflows, or a term that is not truly 0 is close to underflow."""
        tiny = np.flatnonzero(joint <= MIN_SAFE_FLOAT * max(total, likelihoods.max(), 1))
        return len(tiny) and np.any((likelihoods[tiny] > 0) & (self._logs[tiny] > -math.inf))

    def _read_likelihoods(self, likelihood: Likelihood) -> np.ndarray:
        return _check_weights(self._align(likelihood, "the likelihood"), self, "the likelihood")

    def _align(self, values: Any, name: str) -> np.ndarray:
        """The numbers of a function, mapping or sequence, in the order of the hypotheses."""
        if callable(values):
            values = list(map(values, self))
        elif hasattr(values, "keys"):
            values, known = _to_dict(values, name), self._index_by_hypothesis
            if values.keys() != known.keys():  # match the hypotheses that are stored differently
                names = [self._hypotheses[self._get_index(h)] if h in self else h for h in values]
                if len(set(names)) == len(names):
                    values = dict(zip(names, values.values()))
            if values.keys() != known.keys():
                absent = format_values(h for h in known if h not in values) or "nothing"
                unknown = format_values(h for h in values if h not in known) or "nothing"
                raise ValueError(
                    f"{name} lacks {absent} and names {unknown} that the prior does not have; "
                    f"the hypotheses are {format_values(self)}"
                )
            values = [values[h] for h in self]
        elif np.shape(values) != (len(self),):
            raise ValueError(
                f"{name} has shape {np.shape(values)}; it needs one number for each of the "
                f"{len(self)} hypotheses: {format_values(self)}"
            )
        return convert_numbers(values, self, name)

    def _convert_hypotheses(self, statistic: str) -> np.ndarray:
        numbers = convert_numbers(
            self._hypotheses, self, f"{statistic} needs numbers, but the value"
        )
        if not is_exact(numbers) and not np.isfinite(numbers).all():
            raise ValueError(f"the {statistic} needs finite hypotheses, not {format_values(self)}")
        return numbers

    def _get_index(self, hypothesis: Any) -> int:
        with suppress(KeyError, TypeError):
            index = self._index_by_hypothesis.get(hypothesis)
            return self._index_by_key[make_key(hypothesis)] if index is None else index
        raise UnknownHypothesisError(f"{hypothesis!r} is not one of {format_values(self)}")

    def __getitem__(self, hypothesis: Any) -> Number:
        return to_python_scalar(self._p[self._get_index(hypothesis)])

    def __iter__(self) -> Iterator[Any]:
        return iter(self.hypotheses)

    def __len__(self) -> int:
        return len(self._p)


class UnknownHypothesisError(ValueError, KeyError):
    """A hypothesis is not in the distribution. It is a KeyError so that `get` works."""

    __str__ = ValueError.__str__


def bayes_table(prior: Mapping[Any, Any], likelihood: Likelihood) -> Table:
    """Bayes' theorem in four columns. The total of the products is the evidence.

    >>> bayes_table({"new": 0.8, "old": 0.2}, {"new": 0.02, "old": 0.12})
    hypothesis  prior  likelihood  product  posterior
    new           0.8        0.02    0.016        0.4
    old           0.2        0.12    0.024        0.6
    total           1                 0.04          1
    """
    if not isinstance(prior, Distribution):
        prior = Distribution(prior)
    likelihoods = prior._read_likelihoods(likelihood)
    arrays = {
        "prior": prior.probabilities,
        "likelihood": likelihoods * Fraction(1) if is_exact(likelihoods) else likelihoods,
        "product": prior._multiply(likelihoods),
        "posterior": prior.update(likelihoods).probabilities,
    }
    columns = {name: list(map(to_python_scalar, array)) for name, array in arrays.items()}
    totals = {"prior": 1, "product": prior.evidence(likelihoods), "posterior": 1}
    return Table("hypothesis", prior.hypotheses, columns, totals=totals)


def _sum_values(values: np.ndarray) -> Number:
    return to_python_scalar(sum_fractions(values) if is_exact(values) else values.sum())


def _check_weights(values: np.ndarray, hypotheses: Iterable[Any], name: str) -> np.ndarray:
    if not (values.min(initial=0) >= 0 and values.max(initial=0) < math.inf):
        h, value = next((h, v) for h, v in zip(hypotheses, values) if not 0 <= v < math.inf)
        raise ValueError(f"{name} of {h!r} is {value}; it must be finite and not negative")
    return values


def _is_increasing(values: np.ndarray) -> bool:
    """Whether `values` is a numeric grid, which needs no sorting and has no duplicates."""
    return values.dtype != object and bool((values[:-1] < values[1:]).all())


def _to_array(values: Any) -> np.ndarray:
    """Hypotheses in an array. A numeric grid stays one, and anything else keeps its own type."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iufO":
        return values
    return np.fromiter(to_list(values), object)


def _to_dict(mapping: Any, name: str) -> dict[Any, Any]:
    if not hasattr(mapping, "items"):
        raise ValueError(f"give a mapping from hypothesis to {name}, not {format_cell(mapping)}")
    result = mapping if isinstance(mapping, dict) else dict(mapping.items())
    if len(result) < len(mapping):
        raise ValueError(
            f"a hypothesis is listed more than once in {format_values(mapping.keys())}"
        )
    return result


def _split_mapping(mapping: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    pairs = _to_dict(mapping, name)
    return np.fromiter(pairs, object), convert_numbers(pairs.values(), pairs, name)
