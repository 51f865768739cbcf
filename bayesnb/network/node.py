"""One variable of a network, with its conditional probability table (CPT)."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, product
from typing import Any

import numpy as np

from bayesnb._validation import find_label_index, make_key, match_label
from bayesnb.discrete import Distribution
from bayesnb.tables import Table, TableDisplayMixin, format_values

MAX_PARENTS = 30
MAX_CPT_ENTRIES = 10**7

type States = tuple[Any, ...]


class Node(TableDisplayMixin):
    """A variable, and its distribution for each combination of its parents' states.

    `probabilities` is a read-only array with an axis for each parent and a last for the variable.

    >>> Node("Lamp", {"up": {"on": 0.9, "off": 0.1}, "down": {"on": 0, "off": 1}}, ["Switch"])
    P(Lamp | Switch)
    Switch   on  off
    up      0.9  0.1
    down      0    1
    """

    def __init__(self, name: Any, table: Mapping[Any, Any], parents: Sequence[Any] = ()) -> None:
        parents = (parents,) if isinstance(parents, str | bytes) else tuple(parents)
        if not isinstance(name, Hashable) or isinstance(name, tuple):
            raise ValueError(f"name is {name!r}, which cannot name a variable; use a string")
        if len(set(map(make_key, parents))) < len(parents) or len(parents) > MAX_PARENTS:
            raise ValueError(f"parents is {parents!r}; list each once, and at most {MAX_PARENTS}")
        if parents and not (isinstance(table, Mapping) and table):
            raise ValueError(f"the table of {name!r} must map its parents' states to distributions")
        rows = table if parents else {(): table}
        labels = [_read_row_label(label, name, parents) for label in rows]
        row_by_key = dict(zip(map(make_key, labels), rows.values()))
        if len(row_by_key) < len(rows):
            raise ValueError(f"the table of {name!r} has a duplicate row: {format_values(rows)}")
        parent_states = [tuple({make_key(s): s for s in axis}.values()) for axis in zip(*labels)]
        values: list[list[Any]] = []
        for label in product(*parent_states):
            condition = dict(zip(parents, label))
            if make_key(label) not in row_by_key:
                raise ValueError(f"{name!r} has no row for {format_assignment(condition)}")
            try:
                row = Distribution(row_by_key[make_key(label)])
                if not values:
                    states = tuple(row)
                if len(row) != len(states):
                    raise ValueError(f"every row needs the same states: {format_values(states)}")
                values.append([row[match_label(s, row, "the row", "state")] for s in states])
            except ValueError as error:
                raise ValueError(f"in {format_title([name], condition)}: {error}") from None
        cpt = np.array(values, float if any(isinstance(v[0], float) for v in values) else object)
        self._set_cpt(name, states, dict(zip(parents, parent_states)), cpt)

    def _set_cpt(self, name: Any, states: States, parents: dict, cpt: np.ndarray) -> "Node":
        self.name, self.states = name, states
        self.parents, self.parent_states = tuple(parents), tuple(parents.values())
        self.probabilities = cpt.reshape(*map(len, self.parent_states), len(states))
        self.probabilities.flags.writeable = False
        return self

    @cached_property
    def floats(self) -> np.ndarray:
        return self.probabilities.astype(float, copy=False)

    def aligned(self, nodes: Mapping[Any, "Node"]) -> "Node":
        """This node, with its rows in the order in which its parents list their states."""
        with suppress(KeyError, TypeError):  # labels that are stored differently are matched below
            if self.parent_states == tuple(nodes[v].states for v in self.parents):
                return self
        cpt, parents = self.probabilities, {}
        for axis, (name, labels) in enumerate(zip(self.parents, self.parent_states)):
            try:
                parent = nodes[match_label(name, nodes, "the network", "variable")]
                indices = [find_state(parent.name, parent.states, label) for label in labels]
                if missing := [s for i, s in enumerate(parent.states) if i not in indices]:
                    raise ValueError(f"there is no row for {name} = {missing[0]!r}")
            except ValueError as error:
                raise ValueError(f"in the CPT of {self.name!r}: {error}") from None
            cpt = cpt.take(np.argsort(indices), axis)
            parents[parent.name] = parent.states
        return make_node(self.name, self.states, parents, cpt)

    def __getitem__(self, label: Any) -> Distribution:
        """The row for the parents' states: `node["on", "yes"]`, or `node[()]` with no parents."""
        label = _read_row_label(label, self.name, self.parents)
        row = self.probabilities[*map(find_state, self.parents, self.parent_states, label)]
        title = format_title([self.name], dict(zip(self.parents, label)))
        return Distribution(dict(zip(self.states, row)), title)

    def table(self) -> Table:
        columns = self.probabilities.reshape(-1, len(self.states)).T
        parents = ", ".join(map(str, self.parents))
        title = f"P({self.name} | {parents})" if self.parents else f"P({self.name})"
        rows = list(product(*self.parent_states))
        return Table(parents, rows, dict(zip(self.states, columns)), title)


def make_node(name: Any, states: States, parents: dict[Any, States], cpt: np.ndarray) -> Node:
    """A node from CPT rows that are already validated, with the last parent changing fastest."""
    return Node.__new__(Node)._set_cpt(name, states, parents, cpt)


def find_state(variable: Any, states: States, state: Any) -> int:
    """The index of `state` among the `states` of `variable`."""
    return find_label_index(state, states, repr(variable), "state")


def format_assignment(states: Mapping[Any, Any], max_count: int = 6) -> str:
    """Such as `Rain = yes, Grass = wet`, truncated after `max_count` variables."""
    text = ", ".join(f"{v} = {state}" for v, state in islice(states.items(), max_count))
    return f"{text}, {len(states) - max_count} more" if len(states) > max_count else text


def format_title(targets: Sequence[Any], evidence: Mapping[Any, Any] | None) -> str:
    """Such as `P(Rain | Grass = wet)`."""
    condition = f" | {format_assignment(evidence)}" if evidence else ""
    return f"P({', '.join(map(str, targets))}{condition})"


def _read_row_label(label: Any, name: Any, parents: tuple[Any, ...]) -> States:
    """A CPT row's label as a tuple with one state for each parent."""
    if isinstance(label, tuple) and len(label) == len(parents):
        return label
    if len(parents) == 1:
        return (label,)
    raise ValueError(f"the row {label!r} of {name!r} needs one state for each parent: {parents!r}")
