"""A small labeled table that displays as HTML in a notebook and as text in a terminal."""

import re
from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from html import escape
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_ROWS = 30
MAX_SHOWN_DENOMINATOR = 10**7


def format_cell(value: Any) -> str:
    """Write a fraction exactly with its decimal beside it, and a float to four figures."""
    if isinstance(value, Fraction) and value.denominator > 1:
        decimal = format_cell(float(value)) if abs(value) < 1e300 else f"{value:.4g}"
        if value.denominator >= MAX_SHOWN_DENOMINATOR:
            return f"≈ {decimal}"
        return f"{value} {'=' if Fraction(decimal) == value else '≈'} {decimal}"
    if isinstance(value, float | np.floating):
        value = float(value)
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value + 0.0:.4g}"
    if isinstance(value, tuple):
        return ", ".join(map(format_cell, value))
    return str(value)


def format_values(values: Iterable[Any], max_count: int = 12) -> str:
    """List values for an error message, truncated after `max_count` of them."""
    texts = [repr(value) for value in islice(values, max_count + 1)]
    return ", ".join(texts if len(texts) <= max_count else [*texts[:-1], "..."])


def truncate_column(values: Any, placeholder: str = "…") -> Any:
    """Replace all but the first and last five cells of a long column with `placeholder`."""
    if len(values) <= MAX_ROWS:
        return values
    return [*values[:5], placeholder.format(count=len(values) - 10), *values[-5:]]


class Table(dict[Any, dict[Hashable, Any]]):
    """Named columns over named rows: `table[column][row]` is one cell.

    >>> Table("coin", ["fair", "bent"], {"P(heads)": [Fraction(1, 2), 0.9]})
    coin   P(heads)
    fair  1/2 = 0.5
    bent        0.9
    """

    def __init__(
        self,
        corner: str,
        rows: Iterable[Hashable],
        columns: Mapping[Any, Any],
        title: str = "",
        totals: Mapping[str, Any] | None = None,
    ) -> None:
        self.corner, self.rows, self.title = corner, list(rows), title
        self.totals, self._columns = dict(totals or {}), dict(columns)
        if uneven := format_values(c for c in columns if len(columns[c]) != len(self.rows)):
            raise ValueError(f"the columns {uneven} need {len(self.rows)} cells, one for each row")
        # pandas.DataFrame reads a dict of dicts, and no other kind of mapping.
        super().__init__({name: dict(zip(self.rows, cells)) for name, cells in columns.items()})

    def __missing__(self, column: Any) -> Any:
        raise KeyError(f"no column {column!r}; the columns are {format_values(self)}")

    def _refuse_change(self, *arguments: Any, **columns: Any) -> Any:
        raise TypeError("a Table is read-only; table.to_frame() gives a copy that can change")

    __setitem__ = __delitem__ = __ior__ = update = setdefault = _refuse_change
    pop = popitem = clear = _refuse_change

    def __reduce_ex__(self, protocol: Any) -> Any:
        return super().__reduce_ex__(1)  # later pickle protocols restore through __setitem__

    def to_frame(self) -> "DataFrame":
        """The table as a pandas DataFrame, without its totals."""
        from pandas import DataFrame, Index

        index = Index(self.rows, name=self.corner or None, tupleize_cols=False)
        return DataFrame({name: list(cells) for name, cells in self._columns.items()}, index)

    def cells(self) -> list[list[str]]:
        """The header and the rows as text, without the middle of a long table."""
        labels = truncate_column(self.rows, "({count} more)")
        rows = list(zip(labels, *map(truncate_column, self._columns.values())))
        if self.totals:
            rows.append(("total", *(self.totals.get(name, "") for name in self)))
        return [[self.corner, *map(str, self)], *(list(map(format_cell, row)) for row in rows)]

    def __repr__(self) -> str:
        rows = self.cells()
        label_width, *widths = (max(map(len, column)) for column in zip(*rows))
        lines = [
            "  ".join([label.ljust(label_width), *map(str.rjust, cells, widths)]).rstrip()
            for label, *cells in rows
        ]
        return "\n".join([self.title, *lines] if self.title else lines)

    def _repr_html_(self) -> str:
        # In a narrow column, a fraction's decimal wraps together with its = or ≈ sign.
        header, *rows = (
            [re.sub("([=≈]) ", r"\1&nbsp;", escape(cell)) for cell in row] for row in self.cells()
        )
        head = "".join(f'<th scope="col">{cell}</th>' if cell else "<td></td>" for cell in header)
        body = "".join(
            f'<tr><th scope="row">{label}</th>{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
            for label, *cells in rows
        )
        caption = f"<caption>{escape(self.title)}</caption>" if self.title else ""
        return (
            f'<table class="dataframe tex2jax_ignore">{caption}'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        )


class TableDisplayMixin:
    """Display a result, and convert it to pandas, through its `table()` method."""

    def table(self) -> Table:
        raise NotImplementedError

    def to_frame(self) -> "DataFrame":
        """The table as a pandas DataFrame."""
        return self.table().to_frame()

    def _build_display_table(self) -> Table:
        return self.table()

    def __repr__(self) -> str:
        return repr(self._build_display_table())

    def _repr_html_(self) -> str:
        return self._build_display_table()._repr_html_()
