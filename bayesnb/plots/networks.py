"""Draw a network, with its marginals, its evidence and its paths.

Lengths are in ems, the font size, so a picture scales as a whole to fit its axes.
"""

import io
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyBboxPatch, PathPatch, Polygon, Rectangle
from matplotlib.path import Path as Curve
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from bayesnb.network.graph import Edge, Graph, Path
from bayesnb.network.model import BayesNet
from bayesnb.plots import style
from bayesnb.plots.layers import LAYER_GAP, Layout, Point, compute_layout
from bayesnb.plots.style import BLUE, GREEN, GREY, INK, ORANGE, PAPER, POSTERIOR, PRIOR, tint

MAX_VARIABLES, MAX_EDGES = 80, 160
MAX_DETAILED_VARIABLES, MAX_DETAILED_STATES = 12, 5  # beyond these, one stacked bar
POINTS_PER_EM, MARGIN, PAD, LINE_HEIGHT, SMALL = 13, 0.6, 0.4, 1.2, 0.88
TEXT_STYLE: Any = {"color": INK, "parse_math": False, "in_layout": False, "clip_on": False}
PLAIN = {"color": INK, "lw": 1.1, "ls": "-"}
FADED = {"color": tint(GREY, 0.7), "lw": 1, "ls": "-"}
CUT = {"color": GREY, "lw": 1.1, "ls": ":"}
OPEN = {"color": GREEN, "lw": 2.8, "ls": "-"}
BLOCKED = {"color": ORANGE, "lw": 2.2, "ls": (0, (2, 1))}


def network(
    graph: Graph,
    given: Any = None,
    do: Any = None,
    path: Path | None = None,
    marked: Mapping[str, Iterable[Edge]] | None = None,
    undirected: Iterable[Edge] = (),
    beliefs: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a graph or a network. A network shows P(v | given) in each box.

    `do` sets variables and cuts the edges into them. `path`, from `paths`, is shown open or
    blocked. `marked` maps legend labels to lists of edges, `undirected` lists edges to draw
    without arrowheads, and `beliefs=False` leaves only the names.

    >>> from bayesnb import plots
    >>> ax = plots.network(Graph([("Rain", "Grass")]))
    >>> [text.get_text() for text in ax.texts]
    ['Rain', 'Grass']
    """
    if not 0 < len(graph.variables) <= MAX_VARIABLES or len(graph.edges) > MAX_EDGES:
        raise ValueError(
            f"a picture holds 1 to {MAX_VARIABLES} variables and up to {MAX_EDGES} edges, not "
            f"{len(graph.variables)} and {len(graph.edges)}; draw a Graph of some of the edges"
        )
    observed = graph._resolve_optional_variables(given)
    intervened = graph._resolve_optional_variables(do)
    roles = dict.fromkeys(observed, "given") | dict.fromkeys(intervened, "set")
    marginals = _compute_marginals(graph, given, do) if beliefs else {}
    undirected_edges = _check_edges(graph, undirected)
    styles, handles = _choose_edge_styles(graph, intervened, path, marked or {})
    names = {v: str(v) for v in graph.variables}
    names |= {v: f"do({v})" for v in intervened if not marginals}
    state_count = max(map(len, marginals.values()), default=0)
    is_detailed = len(names) <= MAX_DETAILED_VARIABLES and state_count <= MAX_DETAILED_STATES
    # Widths do not depend on the evidence, so the layout is stable while a slider moves.
    value_width = _measure_text("<0.001") + 0.8 if is_detailed else _measure_text(">0.99") + 0.2
    widths = {}
    for v, name in names.items():
        captions = [SMALL * (_measure_text(str(s)) + value_width) for s in marginals.get(v, ())]
        widths[v] = max([_measure_text(name), *captions]) + (2 * PAD if marginals else 3 * PAD)
    height = 1.9 + (state_count * LINE_HEIGHT if is_detailed else 1.4 * bool(marginals))
    layout = compute_layout(graph, widths, height, gap=1.6 if is_detailed else 0.6)

    inches_per_em = min(POINTS_PER_EM / 72, style.WIDTH / (layout.width + 2 * MARGIN))
    ax = style.axes(ax, (layout.height + 2 * MARGIN) * inches_per_em + 0.2)
    _set_limits(ax, layout, max((_measure_text(label) + 4 for label in marked or ()), default=0))
    for edge, route in layout.routes.items():
        _draw_edge(ax, route, styles[edge], edge not in undirected_edges)
    for v, (x, y) in layout.corners.items():
        role = roles.get(v, "")
        color = {"given": BLUE, "set": ORANGE}.get(role, POSTERIOR if roles else PRIOR)
        fill, border = (tint(color, 0.2), color) if role else ("none", GREY)
        shape = "square,pad=0" if role == "set" else "round,pad=0,rounding_size=0.4"
        box = FancyBboxPatch((x, y), widths[v], height, shape, lw=2.2 if role else 1, label=str(v))
        box.set(facecolor=fill, edgecolor=border)
        ax.add_artist(box)
        _draw_text(ax, x + widths[v] / 2, y + (0.85 if marginals else 0.95), names[v], "center")
        if marginals:
            draw_bars = _draw_state_bars if is_detailed else _draw_stacked_bar
            draw_bars(ax, (x + PAD, y + 1.55), widths[v] - 2 * PAD, marginals[v], color, role)
        if path is not None and v in path.blocked_at:
            ax.add_artist(Circle((x + widths[v], y), 0.6, fc=ORANGE, ec=PAPER, zorder=2.5))
            _draw_text(ax, x + widths[v], y, "×", "center", color=PAPER, weight="bold")
    if handles:
        ax.legend(handles=handles, loc="center right", borderaxespad=0).set_in_layout(False)
    return ax


def render_png(graph: Graph) -> tuple[bytes, dict[str, Any]] | None:
    """The picture that a notebook shows, and its metadata; None if the graph is too large."""
    with mpl.rc_context(style.STYLE):
        figure, buffer = Figure(), io.BytesIO()
        try:
            ax = network(graph, ax=figure.subplots())
        except ValueError:  # too many variables or edges, or too large for exact inference
            return None
        width, height = np.array(ax.dataLim.size) + 2 * MARGIN
        figure.set_size_inches(width * POINTS_PER_EM / 72 + 0.2, height * POINTS_PER_EM / 72 + 0.2)
        ax.set(xlim=(-MARGIN, width - MARGIN), ylim=(height - MARGIN, -MARGIN))
        figure.savefig(buffer, format="png", dpi=150)
    edge_list = "; ".join(f"{parent} to {child}" for parent, child in graph.edges) or "none"
    metadata = {
        "width": round(90 * figure.get_figwidth()),
        "alt": f"A network. Edges: {edge_list}.",
    }
    return buffer.getvalue(), metadata


def _compute_marginals(net: Graph, given: Any, do: Any) -> dict[Any, dict[Any, float]]:
    if not isinstance(net, BayesNet):
        return {}
    if not all(isinstance(names, Mapping | None) for names in (given, do)):
        raise ValueError("beliefs need a dict from variable to state; or pass beliefs=False")
    posteriors: dict[Any, Any] = (net.do(do) if do else net).marginals(given)
    for v, index in net._encode_evidence(given).items():
        posteriors[v] = {state: i == index for i, state in enumerate(net[v].states)}
    return {v: {state: float(p) for state, p in posteriors[v].items()} for v in net}


def _check_edges(graph: Graph, edges: Iterable[Edge]) -> list[Edge]:
    pairs = [(graph._resolve_variable(a), graph._resolve_variable(b)) for a, b in edges]
    for parent, child in pairs:
        if parent not in graph.parents[child]:
            raise ValueError(f"there is no edge from {parent!r} to {child!r} in this graph")
    return pairs


def _choose_edge_styles(
    graph: Graph, intervened: list[Any], path: Path | None, marked: Mapping[str, Iterable[Edge]]
) -> tuple[dict[Edge, Any], list[Line2D]]:
    """The line style of each edge, and the legend handles."""
    styles: dict[Edge, Any] = dict.fromkeys(graph.edges, FADED if path or marked else PLAIN)
    handles = []
    choices: list[Any] = [OPEN | {"lw": 2.2}, BLOCKED, CUT]
    if len(marked) > len(choices):
        raise ValueError(f"mark at most {len(choices)} groups of edges, not {len(marked)}")
    for (label, edges), line_style in zip(marked.items(), choices):
        styles |= dict.fromkeys(_check_edges(graph, edges), line_style)
        handles.append(Line2D([], [], label=style.literal(label), **line_style))
    if path is not None:
        steps = zip(pairwise(path.variables), path.arrows)
        along = _check_edges(graph, [(a, b) if arrow == "→" else (b, a) for (a, b), arrow in steps])
        styles |= dict.fromkeys(along, OPEN if path.is_open else BLOCKED)
    return styles | {edge: CUT for edge in graph.edges if edge[1] in intervened}, handles


def _set_limits(ax: Axes, layout: Layout, legend_width: float) -> None:
    """Center the picture, padding a small one so that its font size stays moderate."""
    width = layout.width + legend_width
    inches = 1.25 * ax.bbox.width / ax.figure.dpi  # axes grow by about a quarter in figure layout
    padding = max((inches * 72 / POINTS_PER_EM - width) / 2, MARGIN)
    ax.update_datalim([(0, 0), (layout.width, layout.height)])
    ax.set(xlim=(-padding, width + padding), ylim=(layout.height + MARGIN, -MARGIN))
    ax.set(aspect=1, anchor="N")
    ax.set_axis_off()


def _draw_edge(ax: Axes, route: list[Point], line_style: dict[str, Any], has_head: bool) -> None:
    """Cubic Bézier segments, vertical where the edge passes through a layer."""
    points, codes = [], []
    for i, (start, end) in enumerate(np.reshape(route, (-1, 2, 2))):
        tangent = np.array([np.clip((end[0] - start[0]) / 3, -0.9, 0.9), LAYER_GAP / 3])
        vertical, last = np.array([0, LAYER_GAP / 2]), 2 * i + 2 == len(route)
        points += [start, start + (vertical if i else tangent)]
        points += [end - (tangent if last else vertical), end]
        codes += [Curve.LINETO if i else Curve.MOVETO, *[Curve.CURVE4] * 3]
    if has_head:
        along = tangent / np.hypot(*tangent) * (0.5 + line_style["lw"] / 10)
        base, across = end - along, 0.38 * along[::-1] * (1, -1)
        points[-2:] = [base - tangent * 0.6, base]
        ax.add_artist(Polygon([end, base + across, base - across], fc=line_style["color"], lw=0))
    ax.add_artist(PathPatch(Curve(points, codes), fill=False, **line_style))


def _draw_state_bars(
    ax: Axes, corner: Point, width: float, marginal: dict[Any, float], color: str, role: str
) -> None:
    for i, (state, p) in enumerate(marginal.items()):
        x, y = corner[0], corner[1] + i * LINE_HEIGHT
        ax.add_artist(Rectangle((x, y), width * p, LINE_HEIGHT - 0.1, fc=tint(color, 0.45), lw=0))
        value = (role if p else "") if role else _format_probability(p, 3)
        _draw_caption(ax, (x + 0.1, y + 0.55), width - 0.2, state, value)


def _draw_stacked_bar(
    ax: Axes, corner: Point, width: float, marginal: dict[Any, float], color: str, role: str
) -> None:
    """The states side by side in one bar, with the mode highlighted and named."""
    (x, y), mode = corner, max(marginal, key=lambda state: round(marginal[state], 9))
    _draw_caption(ax, (x, y + 1.1), width, mode, role or _format_probability(marginal[mode], 2))
    for state, p in marginal.items():
        fill = tint(color, 1 if state == mode else 0.35)
        ax.add_artist(Rectangle((x, y), width * p, 0.45, fc=fill, ec=PAPER, lw=0.5))
        x += width * p


def _format_probability(p: float, digits: int) -> str:
    """A probability, never rounded to impossible or to certain."""
    p, resolution = float(f"{p:.12g}"), 10**-digits
    if 0 < p < resolution / 2 or 1 - resolution / 2 <= p < 1:
        return f"<{resolution}" if p < 0.5 else f">{1 - resolution}"
    return f"{p:.{digits}f}"


def _draw_caption(ax: Axes, left: Point, width: float, state: Any, value: str) -> None:
    _draw_text(ax, *left, str(state), "left", SMALL)
    _draw_text(ax, left[0] + width, left[1], value, "right", SMALL)


class _ScaledText(Text):
    """Text whose size follows the scale of the axes."""

    ems = 1.0

    def draw(self, renderer: Any) -> None:
        figure: Any = self.figure
        self.set_fontsize(self.ems * self.get_transform().get_matrix()[0, 0] * 72 / figure.dpi)
        super().draw(renderer)


def _draw_text(
    ax: Axes, x: float, y: float, text: str, align: str, ems: float = 1, **options: Any
) -> None:
    options = TEXT_STYLE | {"family": style.STYLE["font.family"]} | options
    label = _ScaledText(x, y + 0.35 * ems, text, ha=align, **options)
    label.ems = ems
    ax.add_artist(label)


@lru_cache(maxsize=1024)
def _measure_text(text: str) -> float:
    font = FontProperties(family=style.STYLE["font.family"], size=1)
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])
