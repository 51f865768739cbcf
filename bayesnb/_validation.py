"""The input layer: every model reads its numbers, categories and tables through this module.

pandas, polars and SciPy objects are recognized by their methods, so none of them is imported.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import chain
from numbers import Integral, Rational, Real
from typing import Any

import numpy as np

from bayesnb._numeric import Number, convert_to_floats, to_python_scalar
from bayesnb.tables import format_values

NUMERIC_KINDS = "biuf"  # NumPy's dtype kinds: bool, int, unsigned int, float
PLAIN_NUMBER_TYPES = {int, float, bool, type(None)}
NOT_LISTS = (str, bytes, Mapping, Set)  # iterable, but not a row or a column
MISSING, UNSEEN = -1, -2  # the codes of cells that have no category
MAX_MAGNITUDE = 1e60  # products of a few such numbers still fit in a float
MAX_DENSE_CELLS = 2**28  # 2 GiB of floats
MAX_FRACTIONAL_CATEGORIES = 20  # more distinct non-integers than this are measurements

# Numbers


def convert_number(value: Any, name: str) -> Number:
    """An exact number of any library as a Fraction, and any other real number as a float."""
    if isinstance(value, np.ndarray | np.bool_) and value.ndim == 0:
        value = value.item()
    if isinstance(value, np.timedelta64) or not isinstance(value, Real | Decimal):
        raise ValueError(f"{name} is {to_python_scalar(value)!r:.60}, which is not a number")
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal) and value.is_finite():
        return Fraction(value)
    number = float(value)
    if abs(number) in (0, math.inf) and number != value:
        raise ValueError(f"{name} is {value!r}, which a float cannot hold; use a Fraction")
    return number


def convert_numbers(values: Any, labels: Iterable[Any], name: str) -> np.ndarray:
    """One number per label: an exact (object) array if all are exact, otherwise floats."""
    if type(values) is np.ndarray and values.dtype == float:
        return values
    numbers = to_list(values)
    types = set(map(type, numbers))
    if not types <= {int, Fraction, float, np.float64}:
        numbers = [convert_number(v, f"{name} of {label!r}") for label, v in zip(labels, numbers)]
        types = set(map(type, numbers))
    is_exact = types <= {int, Fraction}
    return np.fromiter(numbers, object) if is_exact else convert_to_floats(numbers, name)


def check_integer(value: Any, name: str, minimum: int, maximum: float = math.inf) -> int:
    """Return `value` as an int, if it is an integer from `minimum` to `maximum`."""
    if isinstance(value, Integral) and type(value) is not bool and minimum <= int(value) <= maximum:
        return int(value)
    bounds = f"at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum}"
    raise ValueError(f"{name} is {value!r}; it must be a whole number, {bounds}")


def check_non_negative(value: Any, name: str) -> Number:
    """Convert one number, which must be finite and not negative."""
    number = convert_number(value, name)
    if not 0 <= number < math.inf:
        raise ValueError(f"{name} is {value!r}; it must be finite and not negative")
    return number


# Categories


def is_missing(value: Any) -> bool:
    """True for None, NaN, NaT and pandas' NA."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def make_key(value: Any) -> Hashable:
    """A dictionary key that is the same for equal values, however they are stored or encoded."""
    if isinstance(value, bytes):
        value = value.decode(errors="surrogateescape")
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    if isinstance(value, tuple):
        return tuple(map(make_key, value))
    if isinstance(value, np.datetime64 | np.timedelta64):
        microseconds = value.astype(f"{value.dtype.kind}8[us]")
        return microseconds.item() if microseconds == value else value
    if isinstance(value, date) and not isinstance(value, datetime):
        return datetime.combine(value, time())
    if isinstance(value, int) or not isinstance(value, Real | Decimal):
        return value
    number = convert_number(value, "a category")
    if number % 1 == 0:
        return int(number)
    # 0.3, 0.1 + 0.2 and float32(0.3) differ only by rounding error.
    is_single = float(np.float32(number)) == float(number)
    return float(str(np.float32(number)) if is_single else f"{float(number):.12g}")


def _make_loose_key(value: Any) -> str:
    """Like `make_key`, but also the same for "Red " and "red", or for "007", 7 and "7.0"."""
    text = value.decode("latin-1") if isinstance(value, bytes) else str(make_key(value))
    text = unicodedata.normalize("NFKC", text).casefold()
    text = "".join(char for char in text if char.isprintable() and not char.isspace())
    if re.fullmatch(r"-?\d{1,15}(\.\d+|(\.\d+)?e-\d+)", text):  # compare in single precision
        number = round(float(text), 12)
        return str(int(number) if number.is_integer() else np.float32(number))
    # Remove leading zeros, and the parts of a time that can be implicit.
    return re.sub(r"^0+(?=\d)|(?<=\d)(t?00:00:00(\.0+)?(\+00:00)?$|t(?=\d)|\+00:00$)", "", text)


def find_indices(values: Sequence[Any], known: Iterable[Any], name: str) -> list[int]:
    """The index of each value in `known`, or UNSEEN. A near match is an error."""
    known = list(known)
    index_by_key = {make_key(value): index for index, value in enumerate(known)}
    indices = [index_by_key.get(make_key(value), UNSEEN) for value in values]
    if UNSEEN in indices:
        similar = {_make_loose_key(value): value for value in known}
        for value, index in zip(values, indices):
            if index == UNSEEN and (key := _make_loose_key(value)) in similar:
                raise ValueError(
                    f"{name} has {value!r}; did you mean {similar[key]!r}? "
                    "They differ only in case, spaces or type"
                )
    return indices


def match_label(label: Any, labels: Collection[Any], owner: str, kind: str) -> Any:
    """The member of `labels` that equals `label`, however either is stored or encoded."""
    with suppress(TypeError):  # some types cannot be compared, such as Decimal and np.int64
        if label in labels:
            return label
    with suppress(KeyError, TypeError):
        return {make_key(known): known for known in labels}[make_key(label)]
    raise ValueError(f"{owner} has no {kind} {label!r}; its {kind}s are {format_values(labels)}")


def find_label_index(label: Any, labels: Sequence[Any], owner: str, kind: str) -> int:
    """The index of `match_label`'s result in `labels`."""
    return labels.index(match_label(label, labels, owner, kind))


def get_declared_categories(column: Any) -> list[Any] | None:
    """The categories of a pandas Categorical, polars Enum or Arrow dictionary; otherwise None."""
    dtype: Any = getattr(column, "dtype", None)
    if hasattr(getattr(dtype, "pyarrow_dtype", None), "index_type"):  # an Arrow dictionary
        dtype = column.array.__arrow_array__().to_pandas().dtype
    is_declared = type(dtype).__name__ in ("CategoricalDtype", "Enum")
    return to_list(dtype.categories) if is_declared else None


def encode_categories(column: Any, name: str, sort: bool = True) -> tuple[np.ndarray, list[Any]]:
    """Each cell's index among the categories (or MISSING), and the categories.

    Declared categories keep their order, and count even if no cell has them. Others are sorted
    where possible; with `sort=False`, non-numbers stay in order of first appearance.
    """
    codes, values = _factorize(column, name)
    declared = get_declared_categories(column)
    keys = [None if is_missing(value) else make_key(value) for value in values]
    categories: dict[Any, Any] = {}
    for key, value in chain(((make_key(v), v) for v in declared or ()), zip(keys, values)):
        if key is not None:
            categories.setdefault(key, to_python_scalar(value))
    if declared is None and (sort or all(isinstance(key, Real) for key in categories)):
        with suppress(TypeError):  # mixed types have no order
            categories = {key: categories[key] for key in sorted(categories)}
    index_by_key = {key: index for index, key in enumerate(categories)}
    recoded = np.array([index_by_key.get(key, MISSING) for key in keys], np.intp)
    return recoded.take(codes), list(categories.values())


def match_categories(column: Any, known: Iterable[Any], name: str) -> np.ndarray:
    """Each cell's index in `known`, or MISSING, or UNSEEN."""
    codes, values = _factorize(column, name)
    present = [index for index, value in enumerate(values) if not is_missing(value)]
    recoded = np.full(len(values), MISSING)
    recoded[present] = find_indices([to_python_scalar(values[i]) for i in present], known, name)
    return recoded.take(codes)


def _factorize(column: Any, name: str) -> tuple[np.ndarray, list[Any]]:
    """Each cell's index among the distinct stored values, and those values."""
    try:
        if hasattr(column, "factorize"):
            codes, values = column.factorize(use_na_sentinel=False)
        elif type(column) is np.ndarray and column.dtype.kind in NUMERIC_KINDS:
            values, codes = np.unique(column, return_inverse=True)
        else:
            cells = to_list(column)
            values = {value: index for index, value in enumerate(dict.fromkeys(cells))}
            codes = np.fromiter(map(values.__getitem__, cells), np.intp, len(cells))
    except TypeError as error:
        raise ValueError(f"each cell of {name} must be one hashable value ({error})") from None
    return codes, to_list(values)


def encode_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each row's index among the classes, and the classes that occur, sorted where possible."""
    table = check_column(y, "y")
    name, column = table.name, table.get_column(0)
    codes, values = _factorize(column, name)
    recoded, labels = encode_categories(values, name)
    codes = recoded.take(codes)
    if MISSING in recoded:
        location = table._describe_cell(int(codes.argmin()), 0)
        raise ValueError(f"{location} is missing (NaN); drop the rows that have no label")
    is_fractional = any(isinstance(label, float) and not label.is_integer() for label in labels)
    is_continuous = is_fractional and len(labels) > min(MAX_FRACTIONAL_CATEGORIES, len(codes) / 2)
    if math.inf in labels or (is_continuous and get_declared_categories(column) is None):
        raise ValueError(
            f"{name} has {len(labels)} distinct continuous values, such as {labels[-1]!r}, and a "
            "classifier needs class labels; use Regression, or convert the labels to strings"
        )
    classes = np.fromiter(labels, object)
    if set(map(type, labels)) in ({int}, {float}, {bool}) and np.array(labels).tolist() == labels:
        classes = np.array(labels)
    return codes, classes


# Tables


@dataclass(frozen=True)
class InputTable:
    """A user's table in one of three forms: a 2-D array, a CSR matrix or a list of columns."""

    data: Any
    name: str  # of the parameter, for error messages
    row_labels: Any  # a pandas index, or positions
    column_labels: Sequence[Any]  # a list of names, or a range

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_labels), len(self.column_labels)

    @property
    def column_names(self) -> list[Any] | None:
        return self.column_labels if isinstance(self.column_labels, list) else None

    @cached_property
    def _dense_data(self) -> np.ndarray:
        if math.prod(self.shape) > MAX_DENSE_CELLS:
            raise ValueError(
                f"{self.name} is sparse with shape {self.shape}, and this model needs a dense "
                f"copy; the limit is {MAX_DENSE_CELLS:,} cells"
            )
        return self.data.toarray()

    def get_column(self, index: int) -> Any:
        if is_sparse(self.data):
            return self._dense_data[:, index]
        return self.data[index] if isinstance(self.data, list) else self.data[:, index]

    def select_columns(self, indices: list[int]) -> "InputTable":
        is_list = isinstance(self.data, list)
        data = [self.data[j] for j in indices] if is_list else self.data[:, indices]
        return replace(self, data=data, column_labels=[self.column_labels[j] for j in indices])

    def to_numeric(self, keep_sparse: bool = False) -> Any:
        """A 2-D array of any numeric dtype, with NaN for missing cells. It may be the user's."""
        data = self._dense_data if is_sparse(self.data) and not keep_sparse else self.data
        if not isinstance(data, list) and data.dtype.kind in NUMERIC_KINDS:
            return data
        with suppress(OverflowError):
            if isinstance(data, np.ndarray) and set(map(type, data.flat)) <= PLAIN_NUMBER_TYPES:
                return data.astype(float)
        return np.array([self._convert_column(j) for j in range(self.shape[1])]).T

    def to_finite_floats(self) -> np.ndarray:
        """A dense 2-D float array, with every cell checked against MAX_MAGNITUDE."""
        numbers = np.asarray(self.to_numeric(), float)
        cells = numbers.ravel("K")
        if not np.vdot(cells, cells) <= MAX_MAGNITUDE**2:  # one pass, with no temporary array
            rule = f"every value must be a finite number, at most {MAX_MAGNITUDE} in magnitude"
            self.check_cells(numbers, ~(np.abs(numbers) <= MAX_MAGNITUDE), rule)
        return numbers

    def _convert_column(self, index: int) -> np.ndarray:
        column = self.get_column(index)
        if getattr(getattr(column, "dtype", None), "kind", "O") in NUMERIC_KINDS:
            is_pandas = hasattr(column, "factorize")
            return column.to_numpy(float, na_value=np.nan) if is_pandas else column.astype(float)
        cells = to_list(column)
        with suppress(OverflowError):
            if set(map(type, cells)) <= PLAIN_NUMBER_TYPES:
                return np.array(cells, float)
        numbers = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            if isinstance(cell, str):
                raise ValueError(
                    f"{self._describe_cell(row, index)} is {cell!r:.60}, which is not a number; "
                    "encode categories and text, or use CategoricalNB, MixedNB or TextClassifier"
                )
            if np.iterable(cell) or not is_missing(cell):
                number = convert_number(cell, self._describe_cell(row, index))
                numbers[row] = number if -1e308 < number < 1e308 else math.inf
        return numbers

    def check_cells(self, numbers: Any, is_invalid: np.ndarray, rule: str) -> None:
        """Raise an error that names the first invalid cell of `numbers`, from `to_numeric`.

        `is_invalid` has one value for each cell, or for each stored cell of a sparse matrix.
        """
        if not is_invalid.any():
            return
        first = int(is_invalid.argmax())
        row, column = divmod(first, self.shape[1])
        if is_sparse(numbers):
            row, column = int(numbers.tocoo().row[first]), int(numbers.indices[first])
        cell = numbers[row, column]
        shown = "missing (NaN)" if is_missing(cell) else to_python_scalar(cell)
        raise ValueError(f"{self._describe_cell(row, column)} is {shown}; {rule}")

    def _describe_cell(self, row: int, column: int) -> str:
        location = f"{self.name}, row {to_python_scalar(self.row_labels[row])!r}"
        if self.shape[1] == 1 and self.column_names is None:
            return location
        return f"{location}, column {self.column_labels[column]!r}"


def is_sparse(X: Any) -> bool:
    return hasattr(type(X), "tocsr")


def check_table(
    X: Any, name: str = "X", allow_1d: bool = False, allow_empty: bool = False
) -> InputTable:
    """Read a list of rows, an array, a sparse matrix, a DataFrame or a dict of columns.

    With `allow_1d`, a flat list of values is one column.
    """
    if isinstance(X, InputTable):
        return X
    data, names = _unpack_table(X, name)
    if allow_1d and getattr(data, "ndim", 2) == 1:
        return check_column(X if hasattr(X, "shape") else data, name)
    shape = (len(data[0]) if data else 0, len(data)) if isinstance(data, list) else data.shape
    if len(shape) != 2:
        raise ValueError(
            f"{name} has shape {shape}, and each row must be a list of values. "
            "Reshape your data into a table, such as [[1], [2]] or frame[['name']]"
        )
    if 0 in shape and not allow_empty:
        empty_axis = "feature" if shape[0] else "row"
        raise ValueError(
            f"{name} has 0 {empty_axis}(s) (shape={shape}) while a minimum of 1 is required."
        )
    if not isinstance(data, list) and data.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} has dtype {data.dtype}")
    if names is not None and len(set(names)) < len(names):
        duplicate = Counter(names).most_common(1)[0][0]
        raise ValueError(f"{name} has more than one column named {duplicate!r}; rename or drop one")
    indexed = (part for part in (data if isinstance(data, list) else [X]) if hasattr(part, "iloc"))
    row_labels = next((part.index for part in indexed), range(shape[0]))
    return InputTable(data, name, row_labels, range(shape[1]) if names is None else names)


def _unpack_table(X: Any, name: str) -> tuple[Any, list[Any] | None]:
    """The `data` of an InputTable, and the column names if X has any."""
    if is_sparse(X):
        return X.tocsr(), getattr(X, "words", None)  # WordCounts attaches its vocabulary
    if hasattr(X, "iloc") and X.ndim == 2:
        if set(map(str, set(X.dtypes))) in (set(), {"float64"}, {"int64"}):  # needs no copy
            return X.to_numpy(), X.columns.tolist()
        return [column for _, column in X.items()], X.columns.tolist()
    if hasattr(X, "get_columns"):  # polars
        return X.get_columns(), X.columns
    if hasattr(X, "collect"):
        raise ValueError(f"{name} is a lazy {type(X).__name__}; pass {name}.collect()")
    if hasattr(X, "itercolumns"):  # Arrow
        X = dict(zip(X.column_names, X.itercolumns()))
    elif fields := getattr(getattr(X, "dtype", None), "names", None):  # a structured array
        X = {field: X[field] for field in fields}
    if isinstance(X, Mapping) and X:
        columns = [check_column(column, f"{name}[{key!r}]") for key, column in X.items()]
        check_same_rows(*columns)
        return [column.get_column(0) for column in columns], list(X)
    if isinstance(X, np.ma.MaskedArray):
        return np.array(X.tolist(), object), None  # masked cells become None
    if hasattr(X, "__array__") or isinstance(X, str) or not np.iterable(X):
        return np.asarray(X), None
    rows = list(X)
    if rows and _get_named_cells(rows[0]):
        return _unpack_records(rows, name)
    row_types = set(map(type, rows))
    if not rows or not all(
        issubclass(t, Collection) and not issubclass(t, NOT_LISTS) for t in row_types
    ):
        return np.fromiter(rows, object), None
    width = len(rows[0])
    if len(set(map(len, rows))) > 1:
        index = next(i for i, row in enumerate(rows) if len(row) != width)
        raise ValueError(f"{name}, row {index} has {len(rows[index])} values; row 0 has {width}")
    cells = np.fromiter(chain.from_iterable(rows), object, len(rows) * width)
    return cells.reshape(len(rows), width), None


def _get_named_cells(row: Any) -> dict[Any, Any] | None:
    """The cells of a dict, Series or named tuple by name; None for any other row."""
    if hasattr(row, "_asdict"):
        return row._asdict()
    return dict(row.items()) if hasattr(row, "keys") else None


def _unpack_records(rows: list[Any], name: str) -> tuple[list[np.ndarray], list[Any]]:
    """The columns and column names of rows that name their cells."""
    records = [_get_named_cells(row) or {} for row in rows]
    names = list(records[0])
    for index, record in enumerate(records):
        if record.keys() != records[0].keys():
            raise ValueError(f"{name}, row {index} has the keys {list(record)}; row 0 has {names}")
    return [np.fromiter((record[key] for record in records), object) for key in names], names


def check_column(values: Any, name: str) -> InputTable:
    """Read one value per row, as a table of one column."""
    if isinstance(values, InputTable):
        return values
    if hasattr(values, "to_pylist") and not hasattr(values, "shape"):  # an Arrow column
        values = values.to_pandas().array if hasattr(values.type, "index_type") else to_list(values)
    if not hasattr(values, "shape") and hasattr(values, "__array__"):
        values = np.asarray(values)
    if is_sparse(values) and values.ndim == 1:
        values = values.toarray()
    if not np.iterable(values) or isinstance(values, NOT_LISTS):
        raise ValueError(f"{name} should be a 1d array or a list, not {values!r:.60}")
    if not hasattr(values, "shape") or isinstance(values, np.ma.MaskedArray):
        values = to_list(values)
        is_nested = any(isinstance(value, list) for value in values[:1])
        values = check_table(values, name).data if is_nested else np.fromiter(values, object)
    if len(values.shape) == 1:
        if not len(values):
            raise ValueError(f"{name} is empty; it needs at least one row")
        row_labels = values.index if hasattr(values, "iloc") else range(len(values))
        return InputTable([values], name, row_labels, range(1))
    table = check_table(values, name)
    if table.shape[1] != 1:
        raise ValueError(f"{name} has {table.shape[1]} columns; it must have one column")
    return table


def check_row(row: Any) -> InputTable:
    """Read a list, dict, Series, sparse row, one-row table or single value as a table."""
    if len(getattr(row, "shape", ())) == 2:
        table = check_table(row)
    elif is_sparse(row):
        table = check_table(row.reshape(1, -1))
    elif _get_named_cells(row):
        table = check_table([row])
    else:
        is_single_value = isinstance(row, str | bytes) or not np.iterable(row)
        table = check_table([[row] if is_single_value else to_list(row)])
    if table.shape[0] != 1:
        raise ValueError(f"give one row, not {table.shape[0]}; predict_proba takes many")
    return table


def check_same_rows(*tables: InputTable) -> None:
    """Refuse tables whose row counts or pandas indexes differ."""
    # Only the first indexed table needs comparing with the others.
    reference = next((table for table in tables if hasattr(table.row_labels, "equals")), tables[0])
    name, expected = reference.name, reference.row_labels
    for table in tables:
        other_name, actual = table.name, table.row_labels
        if len(expected) != len(actual):
            raise ValueError(f"{name} has {len(expected)} rows, but {other_name} has {len(actual)}")
        if hasattr(actual, "equals") and not expected.equals(actual):
            raise ValueError(
                f"{name} and {other_name} have different indexes; pass {other_name}.loc[{name}"
                f".index] to pair rows by label, or {other_name}.to_numpy() to pair by position"
            )


def check_sample_weight(sample_weight: Any, *tables: InputTable) -> np.ndarray | None:
    """Read frequency weights as floats, and check that they and `tables` have the same rows."""
    if sample_weight is None:
        check_same_rows(*tables)
        return None
    table = check_column(sample_weight, "sample_weight")
    check_same_rows(*tables, table)
    weights = table.to_numeric().astype(float)
    is_valid = (weights >= 0) & (weights < math.inf)
    table.check_cells(weights, ~is_valid, "a weight must be finite and not negative")
    if not weights.any():
        raise ValueError("every sample_weight is zero; at least one must be positive")
    return weights[:, 0]


def check_training_data(X: Any, y: Any, sample_weight: Any) -> tuple[Any, InputTable, np.ndarray]:
    """X in its own kind of container, y and the row weights, without the rows of weight 0."""
    X = list(X) if isinstance(X, Iterator) else X  # it is read more than once
    y = check_column(y, "y")
    weights = check_sample_weight(sample_weight, check_table(X, allow_1d=True), y)
    if weights is None or weights.all():
        return X, y, np.ones(y.shape[0]) if weights is None else weights
    kept = np.flatnonzero(weights)
    return select_rows(X, kept), select_rows(y, kept), weights[kept]


def select_rows(X: Any, indices: np.ndarray) -> Any:
    """The rows of a table or column at these positions, in the same kind of container."""
    if isinstance(X, InputTable):
        is_list = isinstance(X.data, list)
        data = [select_rows(column, indices) for column in X.data] if is_list else X.data[indices]
        return replace(X, data=data, row_labels=select_rows(X.row_labels, indices))
    if hasattr(X, "iloc"):
        return X.iloc[indices]
    if hasattr(X, "to_pylist"):  # Arrow
        return X.take(indices)
    if hasattr(X, "shape"):
        return (X.tocsr() if is_sparse(X) else X)[indices]
    if isinstance(X, Mapping):
        return {key: select_rows(column, indices) for key, column in X.items()}
    return np.asarray(X)[indices] if hasattr(X, "__array__") else [X[index] for index in indices]


def to_list(values: Any) -> list[Any]:
    """The cells of a column. NumPy's own `tolist` would turn some times into integers."""
    if isinstance(values, np.ndarray):
        return list(values) if values.dtype.kind in "mM" else values.tolist()
    if hasattr(values, "to_pylist"):
        return values.to_pylist()
    return values.to_list() if hasattr(values, "to_list") else list(values)
