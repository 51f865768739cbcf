"""Plots of distributions, of Bayesian updates, and of a simulation's convergence.

Each function draws on `ax`, or on new axes, and returns them. Labels are plain text, not mathtext.
"""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayesnb._validation import check_column, convert_number
from bayesnb.discrete import Distribution, Likelihood
from bayesnb.plots.style import BLUE, INK, POSTERIOR, PRIOR, axes, legend_beside, literal, tint

MAX_LABELED_BARS = 6


def bars(
    values: Mapping[Any, Any], colours: Any = BLUE, spec: str = ".3f", ax: Axes | None = None
) -> Axes:
    """Plot one horizontal bar for each entry, labelled with its value in the format `spec`.

    >>> from bayesnb import plots
    >>> ax = plots.bars({"rain": 0.2, "dry": 0.8}, spec=".0%")
    >>> [text.get_text() for text in ax.texts]
    ['20%', '80%']
    """
    widths = [float(convert_number(value, f"values[{key!r}]")) for key, value in values.items()]
    if not widths or not np.isfinite(widths).all():
        raise ValueError(f"values must hold one or more finite numbers, not {widths!r:.80}")
    ax, names = axes(ax), [literal(key) for key, _ in values.items()]
    container = ax.barh(range(len(names)), widths, color=colours, height=0.65, tick_label=names)
    ax.bar_label(container, [format(width, spec) for width in widths], padding=4, color=INK)
    ax.yaxis.set_inverted(True)
    ax.tick_params(axis="y", length=0, labelsize=11)
    ax.margins(x=0.15)
    return ax


def prior_to_posterior(
    prior: Mapping[Any, Any], likelihood: Likelihood, ax: Axes | None = None
) -> Axes:
    """Plot the prior and the posterior: as paired bars, or as curves over many numeric hypotheses.

    `prior` maps each hypothesis to its probability. `likelihood` gives P(data | hypothesis) as a
    mapping, a function or a sequence.

    >>> from bayesnb import plots
    >>> ax = plots.prior_to_posterior({"A": 0.7, "B": 0.3}, {"A": 0.2, "B": 0.6})
    >>> [text.get_text() for text in ax.texts]
    ['0.7', '0.3', '0.438', '0.563']
    """
    prior = prior if isinstance(prior, Distribution) else Distribution(prior)
    series = [("prior", prior, PRIOR), ("posterior", prior.update(likelihood), POSTERIOR)]
    ax, has_bar_labels = axes(ax), len(prior) <= MAX_LABELED_BARS
    for offset, (label, distribution, color) in zip((-0.2, 0.2), series):
        heights, is_prior = distribution.probabilities.astype(float), label == "prior"
        if not has_bar_labels and all(isinstance(hypothesis, Real) for hypothesis in prior):
            x = np.array(prior.hypotheses, dtype=float)
            x, heights = np.sort(x), heights[np.argsort(x)]
            ax.plot(x, heights, "--" if is_prior else "-", color=color, label=label)
            ax.fill_between(x, heights, color=tint(color, 0.15), lw=0)
            continue
        x, fill = np.arange(len(prior)), tint(color, 0.35 if is_prior else 1)
        container = ax.bar(x + offset, heights, 0.37, fc=fill, ec=color, label=label)
        ax.set_xticks(x, map(literal, prior))
        if has_bar_labels:
            ax.bar_label(container, fmt="{:.3g}", padding=2, size=10, color=INK)
            ax.set(ylim=(0, 1.1), yticks=[0, 0.5, 1])
    ax.set(xlabel="hypothesis", ylabel="probability", ylim=(0, None))
    legend_beside(ax)
    return ax


def running_share(
    hits: Any,
    exact: Any = None,
    label: str | None = None,
    colour: Any = BLUE,
    ax: Axes | None = None,
) -> Axes:
    """Plot the proportion of True in the first n trials against n, and a line at `exact`.

    `hits` is a list, array or Series of one or more Booleans, none of them missing.

    >>> from bayesnb import plots
    >>> ax = plots.running_share([True, False, False, True], exact=0.5)
    >>> ax.lines[0].get_ydata().round(2).tolist()
    [1.0, 0.5, 0.33, 0.5]
    """
    column = check_column(hits, "hits")
    outcomes = column.to_numeric()
    column.check_cells(outcomes, ~np.isin(outcomes, (0, 1)), "each trial must be True or False")
    if exact is not None and not 0 <= convert_number(exact, "exact") <= 1:
        raise ValueError(f"exact is {exact!r}; it must be a probability, from 0 to 1")
    ax = axes(ax)
    n = np.unique(np.geomspace(1, outcomes.size, 300).round().astype(int))
    ax.plot(n, outcomes.cumsum()[n - 1] / n, color=colour, lw=1.8, label=label and literal(label))
    if exact is not None:
        y, transform = float(exact), ax.get_yaxis_transform()
        ax.axhline(y, color=INK, lw=1, ls="--")
        text = f"exact\n{y:.2g}" if 0 < y < 0.01 else f"exact\n{y:.3f}"
        ax.annotate(text, (1.01, y), xycoords=transform, va="center", color=INK)
    ax.set(xscale="log", xlabel="number of trials (log scale)", ylabel="proportion")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.minorticks_off()
    return ax
