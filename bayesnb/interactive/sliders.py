"""A slider is a finite list of values, so that static HTML can store a frame for each."""

import math
from collections.abc import Iterable
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

from bayesnb._numeric import to_python_scalar
from bayesnb.tables import format_values


class Slider:
    """A slider's values, its initial value, its label, and a `format` spec for the values.

    With `play`, a button steps through the values as an animation.

    >>> Slider.log(0.001, 0.1, spec="%").texts
    ['0.1%', '0.2%', '0.5%', '1%', '2%', '5%', '10%']
    >>> Slider.linear(0, 1, 0.25, start=0.5).values
    [0.0, 0.25, 0.5, 0.75, 1.0]
    """

    def __init__(
        self,
        values: Iterable[Any],
        start: Any = None,
        label: str = "",
        spec: str = "",
        play: bool = False,
    ) -> None:
        self.play = play
        self.values, self.label = [to_python_scalar(value) for value in values], label
        self.texts = [_format_value(value, spec) for value in self.values]
        if len(self.texts) < 2 or len(set(self.texts)) < len(self.texts):
            texts = format_values(self.texts)
            raise ValueError(f"values must format as two or more distinct strings, not {texts}")
        self.start = 0 if start is None else _find_start_index(self.values, start)

    @classmethod
    def linear(cls, low: float, high: float, step: float = 1, **options: Any) -> "Slider":
        """Return a slider from `low`, in increments of `step`, up to at most `high`."""
        if not (-math.inf < low < high < math.inf and step > 0):
            raise ValueError(f"expected finite low < high, step > 0, not {low=}, {high=}, {step=}")
        step_count = math.floor((high - low) / step + 1e-9)
        decimals = 12 - min(math.ceil(math.log10(step)), 0)
        # Rounding removes floating-point error, and adding 0 turns −0.0 into 0.0.
        return cls((round(low + i * step, decimals) + 0 for i in range(step_count + 1)), **options)

    @classmethod
    def log(cls, low: float, high: float, **options: Any) -> "Slider":
        """Return a slider from `low` to `high` through the series 1, 2, 5, 10, 20, 50, ..."""
        if not 0 < low < high < math.inf:
            raise ValueError(f"expected 0 < low < high < inf, not {low=}, {high=}")
        exponents = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
        series = (float(f"{digit}e{exponent}") for exponent in exponents for digit in (1, 2, 5))
        inner = [value for value in series if low * (1 + 1e-6) < value < high * (1 - 1e-6)]
        if isinstance(low, Integral) and isinstance(high, Integral):
            return cls([low, *map(int, inner), high], **{"spec": ","} | options)
        return cls([low, *inner, high], **options)


def as_slider(name: str, value: Any) -> Slider:
    """Convert keyword `name` of `explore`: a Slider, `(low, high, step)` or a list of values."""
    if isinstance(value, Slider):
        return value
    if isinstance(value, tuple) and len(value) == 3 and all(isinstance(v, Real) for v in value):
        return Slider.linear(*value)
    if isinstance(value, Iterable) and not isinstance(value, str | tuple):
        return Slider(value)
    raise ValueError(f"{name} is {value!r}; pass a Slider, a list of values or (low, high, step)")


def _find_start_index(values: list[Any], start: Any) -> int:
    """Return the index of the value that equals `start`, or else differs by rounding error."""
    if start in values:
        return values.index(start)
    if all(isinstance(value, Real) for value in [start, *values]):
        tolerance = 1e-9 * min(abs(b - a) for a, b in pairwise(values))
        for index, value in enumerate(values):
            if math.isclose(value, start, abs_tol=tolerance):
                return index
    raise ValueError(f"start is {start!r}, not one of {format_values(values)}")


def _format_value(value: Any, spec: str) -> str:
    if spec == "%":
        return f"{float(value) * 100:.6g}%"
    return format(value, spec or (",.7g" if isinstance(value, float) else ""))
