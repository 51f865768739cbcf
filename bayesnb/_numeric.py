"""Arithmetic on arrays of floats, and on object arrays of exact numbers (int and Fraction)."""

import math
from decimal import Context
from fractions import Fraction
from typing import Any

import numpy as np

type Number = Fraction | float

MAX_PRINTABLE_BITS = 14_000  # str(int) raises ValueError above 4,300 digits


def is_exact(values: np.ndarray) -> bool:
    return values.dtype == object


def sum_fractions(values: np.ndarray) -> Fraction:
    """Add exact numbers, and reduce once: `sum` takes ten times as long on 10,000 fractions."""
    denominator = math.lcm(*[value.denominator for value in values])
    numerators = [value.numerator * (denominator // value.denominator) for value in values]
    return Fraction(sum(numerators), denominator)


def convert_to_floats(values: Any, name: str) -> np.ndarray:
    """`values` as a float array. An exact number beyond the range of floats is an error."""
    try:
        return np.asarray(values, float)
    except OverflowError:
        raise ValueError(f"{name} is too large for a float; use only exact numbers") from None


@np.errstate(divide="ignore")
def compute_log(values: np.ndarray) -> np.ndarray:
    """Natural logarithms, with log 0 = −∞, also of fractions that are too small for a float."""
    if not is_exact(values):
        return np.log(values)
    logs = [math.log(v.numerator) - math.log(v.denominator) if v else -np.inf for v in values.flat]
    return np.reshape(logs, values.shape)


def log_normalise(logs: np.ndarray) -> np.ndarray:
    """Log-softmax along axis 0, where at least one value must be finite."""
    logs = logs - logs.max(axis=0)  # avoids underflow
    return logs - np.log(np.exp(logs).sum(axis=0))


def smooth_counts(count: Any, total: Any, k: int, alpha: Number) -> np.ndarray:
    """Additive smoothing, (count + α) / (total + α k), for k categories.

    A Fraction `alpha` gives Fractions, and needs whole-number counts.
    With no data and α = 0 the result is 1/k, as it is for every other α.
    """
    if alpha == 0:
        count, total = count + (total == 0), np.where(total == 0, k, total)
    if isinstance(alpha, Fraction):
        (a, b), to_int = alpha.as_integer_ratio(), np.frompyfunc(int, 1, 1)
        return np.frompyfunc(Fraction, 2, 1)(to_int(count) * b + a, to_int(total) * b + a * k)
    scale = max(alpha, 1)  # so that α k cannot overflow
    return (count + alpha) / scale / (total / scale + alpha / scale * k)


def compute_median(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The median of floats, where a positive weight k counts as k copies of its value."""
    levels = [0.5 - 1e-12, 0.5 + 1e-12]  # the two middle values, if there is a tie
    return float(np.quantile(values, levels, weights=weights, method="inverted_cdf").mean())


def to_python_scalar(value: Any) -> Any:
    """Convert a NumPy scalar to Python's own type, and make a very long fraction printable."""
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":  # item() can make times int
        return value.item()
    if type(value) is Fraction:
        bit_count = max(value.numerator.bit_length(), value.denominator.bit_length())
        return LongFraction(value) if bit_count > MAX_PRINTABLE_BITS else value
    return value


def _wrap_operator(name: str) -> Any:
    return lambda *operands: to_python_scalar(getattr(Fraction, name)(*operands))


class LongFraction(Fraction):
    """An exact fraction with too many digits to print. It prints as a rounded decimal."""

    def __str__(self) -> str:
        return format(self)

    def __format__(self, spec: str) -> str:
        return format(Context(prec=17).divide(self.numerator, self.denominator), spec or "g")

    __repr__ = __str__
    # Results such as 1 - p and p / q must be printable too.
    __add__, __radd__ = _wrap_operator("__add__"), _wrap_operator("__radd__")
    __sub__, __rsub__ = _wrap_operator("__sub__"), _wrap_operator("__rsub__")
    __mul__, __rmul__ = _wrap_operator("__mul__"), _wrap_operator("__rmul__")
    __truediv__, __rtruediv__ = _wrap_operator("__truediv__"), _wrap_operator("__rtruediv__")
    __neg__, __abs__, __pow__ = map(_wrap_operator, ["__neg__", "__abs__", "__pow__"])
