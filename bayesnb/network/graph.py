"""Directed acyclic graphs: d-separation and Markov equivalence."""

from collections.abc import Callable, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import count, pairwise
from typing import Any, ClassVar, NamedTuple

from bayesnb._numeric import to_python_scalar
from bayesnb._validation import check_table, is_missing, make_key, match_label

type Edge = tuple[Any, Any]
MAX_PATH_STEPS = 200_000
# Any other dict of lists could be an adjacency list, so it is not read as columns.
EDGE_COLUMNS = [("parent", "child"), ("source", "target"), ("from", "to")]


class Junction(NamedTuple):
    """An inner variable of a path. `observed` is the evidence that acts on it: the variable
    itself or, for a collider, its descendants too."""

    variable: Any
    kind: str  # "chain", "fork" or "collider"
    observed: tuple[Any, ...]

    @property
    def blocks(self) -> bool:
        """Evidence blocks a chain or a fork, and opens a collider."""
        return bool(self.observed) != (self.kind == "collider")


class Path(NamedTuple):
    """An undirected path. `arrows[i]` is the direction of the edge after `variables[i]`."""

    variables: tuple[Any, ...]
    arrows: tuple[str, ...]
    junctions: tuple[Junction, ...]

    @property
    def blocked_at(self) -> tuple[Any, ...]:
        return tuple(junction.variable for junction in self.junctions if junction.blocks)

    @property
    def is_open(self) -> bool:
        return not self.blocked_at

    def __repr__(self) -> str:
        prefix = "".join(f"{v} {arrow} " for v, arrow in zip(self.variables, self.arrows))
        status = "open" if self.is_open else f"blocked at {', '.join(map(str, self.blocked_at))}"
        return f"{prefix}{self.variables[-1]}: {status}"


class EquivalenceClass(NamedTuple):
    """A graph's edges, split into those that data can orient and those that it cannot."""

    directed: list[Edge]
    undirected: list[Edge]


class Graph:
    """A directed acyclic graph, from (parent, child) pairs and any further variables.

    >>> graph = Graph([("Rain", "Grass"), ("Sprinkler", "Grass")])
    >>> graph.paths("Rain", "Sprinkler")
    [Rain → Grass ← Sprinkler: blocked at Grass]
    >>> graph.independent("Rain", "Sprinkler", given=["Grass"])
    False
    """

    # Returns an object with `network` and `render_png`. bayesnb/__init__.py sets this hook,
    # because the plots import the models and not the reverse.
    _load_renderer: ClassVar[Callable[[], Any]]

    def __init__(self, edges: Any, variables: Iterable[Any] = ()) -> None:
        self.parents: dict[Any, tuple[Any, ...]] = dict.fromkeys(variables, ())
        children: dict[Any, list[Any]] = {}
        names = {make_key(v): v for v in self.parents}
        for edge in _read_edges(edges):
            parent, child = (
                v if v in self.parents else names.setdefault(make_key(v), v) for v in edge
            )
            self.parents.setdefault(parent, ())
            if parent not in self.parents.setdefault(child, ()):
                self.parents[child] += (parent,)
                children.setdefault(parent, []).append(child)
        self.variables = tuple(self.parents)
        self.children = {v: tuple(children.get(v, ())) for v in self.variables}
        try:
            self.order = tuple(TopologicalSorter(self.parents).static_order())
        except CycleError as error:
            cycle = " → ".join(map(str, error.args[1]))
            raise ValueError(f"the edges form a cycle: {cycle}") from error

    @property
    def edges(self) -> list[Edge]:
        return [(parent, child) for child in self.variables for parent in self.parents[child]]

    def ancestors(self, variables: Any) -> set[Any]:
        """These variables, their parents, their parents' parents and so on."""
        return find_reachable(self._resolve_variables(variables), self.parents)

    def descendants(self, variables: Any) -> set[Any]:
        """These variables, their children, their children's children and so on."""
        return find_reachable(self._resolve_variables(variables), self.children)

    def independent(self, a: Any, b: Any, given: Any = ()) -> bool:
        """D-separation: is every path from a to b blocked? Each is a variable or a list."""
        observed = set(self._resolve_optional_variables(given))
        targets = set(self._resolve_variables(b)) - observed
        # Bayes-ball search: follow the open paths, turning back up at an observed variable.
        moves = {}  # from a variable and the direction in which the path reached it
        for v in self.variables:
            up, down = [(u, "up") for u in self.parents[v]], [(u, "down") for u in self.children[v]]
            moves[v, "up"], moves[v, "down"] = ([], up) if v in observed else (up + down, down)
        reached = find_reachable([(v, "up") for v in self._resolve_variables(a)], moves)
        return targets.isdisjoint(v for v, _ in reached)

    def paths(self, a: Any, b: Any, given: Any = ()) -> list[Path]:
        """Every path from a to b, shortest first, with whether and where it is blocked."""
        observed = self._resolve_optional_variables(given)
        a, b = self._resolve_variable(a), self._resolve_variable(b)
        if a == b or a in observed or b in observed:
            raise ValueError(f"a={a!r} and b={b!r} must be two different unobserved variables")
        complete, stack, step_count = [], [[a]], 0
        while stack:
            path = stack.pop()
            step_count += 1 + len(path) // 100
            if step_count > MAX_PATH_STEPS:
                raise ValueError(f"there are too many paths from {a!r} to list; use `independent`")
            if path[-1] == b:
                complete.append(path)
            else:
                neighbors = self.parents[path[-1]] + self.children[path[-1]]
                stack += [[*path, v] for v in reversed(neighbors) if v not in path]
        ancestors = {e: self.ancestors([e]) for e in observed}
        return [self._annotate_path(path, ancestors) for path in sorted(complete, key=len)]

    def _annotate_path(self, path: list[Any], ancestors: dict[Any, set[Any]]) -> Path:
        """Classify each junction, given the `ancestors` of each observed variable."""
        arrows = tuple("→" if u in self.parents[v] else "←" for u, v in pairwise(path))
        junctions = []
        for v, before, after in zip(path[1:], arrows, arrows[1:]):
            kind = {"→←": "collider", "←→": "fork"}.get(before + after, "chain")
            acting = [e for e in ancestors if e == v or (kind == "collider" and v in ancestors[e])]
            junctions.append(Junction(v, kind, tuple(acting)))
        return Path(tuple(path), arrows, tuple(junctions))

    def equivalence_class(self, intervened: Any = ()) -> EquivalenceClass:
        """Which edges point the same way in every graph with the same independences?

        This is Chickering's labelling of compelled edges, as in pgmpy's `DAG.to_pdag`.
        Experiments on the `intervened` variables, one at a time, also orient their edges.
        """
        targets = self._resolve_optional_variables(intervened)
        ranks = dict(zip(self.order, count()))
        compelled: dict[Any, set[Any]] = {}  # the parents whose edge cannot be reversed
        for y in self.order:
            parents = compelled[y] = set(self.parents[y])
            if y in targets:
                parents.add(object())  # an intervention acts as one more parent
            elif parents:
                x = max(parents, key=ranks.__getitem__)
                if compelled[x] <= parents <= {x, *self.parents[x]}:
                    compelled[y] = compelled[x]
        directed = [(a, b) for a, b in self.edges if a in compelled[b]]
        return EquivalenceClass(directed, [(a, b) for a, b in self.edges if a not in compelled[b]])

    def draw(self, given: Any = None, **options: Any) -> Any:
        """Draw on `ax`, or on new axes, and return them. `plots.network` lists the options."""
        return Graph._load_renderer().network(self, given, **options)

    def _repr_png_(self) -> Any:
        return Graph._load_renderer().render_png(self)

    def _resolve_variables(self, variables: Any) -> list[Any]:
        """The graph's own names for one variable or several, without duplicates."""
        if isinstance(variables, str | bytes) or not isinstance(variables, Iterable):
            variables = [variables]
        return list(dict.fromkeys(map(self._resolve_variable, variables)))

    def _resolve_optional_variables(self, variables: Any) -> list[Any]:
        return [] if variables is None else self._resolve_variables(variables)

    def _resolve_variable(self, name: Any) -> Any:
        return match_label(name, self.parents, "the graph", "variable")

    def __repr__(self) -> str:
        return f"Graph({self.edges}, variables={self.variables})"


def _read_edges(edges: Any) -> Iterable[Edge]:
    """(parent, child) pairs from a list of them, or from a table of two columns."""
    if hasattr(edges, "shape") or (isinstance(edges, dict) and tuple(edges) in EDGE_COLUMNS):
        table = check_table(edges, "edges", allow_empty=True)
        edges = zip(*map(table.get_column, range(table.shape[1])))
    for edge in edges if isinstance(edges, Iterable) else [edges]:
        if not isinstance(edge, tuple | list) or len(edge) != 2 or any(map(is_missing, edge)):
            raise ValueError(f"the edge {edge!r} is not a (parent, child) pair")
        yield to_python_scalar(edge[0]), to_python_scalar(edge[1])


def find_reachable(sources: Iterable[Any], successors: Mapping[Any, Iterable[Any]]) -> set[Any]:
    """The sources, and every vertex that `successors` leads to from them."""
    reached = set(sources)
    stack = list(reached)
    while stack:
        for v in successors[stack.pop()]:
            if v not in reached:
                reached.add(v)
                stack.append(v)
    return reached
