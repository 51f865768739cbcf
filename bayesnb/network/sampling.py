"""Forward sampling, rejection sampling and likelihood weighting, a column of samples at a time.

Source: the notes of Stanford's CS228, "Sampling methods".
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayesnb._numeric import compute_log
from bayesnb._validation import check_integer
from bayesnb.network.node import Node

type Columns = dict[Any, np.ndarray]  # for each variable, its state index in each sample
type Seed = int | np.random.Generator | None
MAX_DRAWS = 10**7
BATCH_SIZE = 20_000


def sample_forward(
    nodes: Sequence[Node], n: int, seed: Seed, evidence: Mapping[Any, int]
) -> tuple[Columns, np.ndarray]:
    """n samples and their log weights, from nodes in topological order. An observed variable e
    is not drawn, and multiplies the weight by P(e | its parents): likelihood weighting."""
    rng = np.random.default_rng(seed)
    columns: Columns = {}
    log_weights = np.zeros(check_integer(n, "n", 0))
    for node in nodes:
        cpt = node.floats.reshape(-1, len(node.states))
        parent_columns = [columns[parent] for parent in node.parents]
        rows = np.ravel_multi_index(parent_columns, node.floats.shape[:-1]) if node.parents else 0
        column = columns[node.name] = np.zeros(n, np.min_scalar_type(-len(node.states)))
        if node.name in evidence:
            column += evidence[node.name]
            log_weights += compute_log(cpt[:, evidence[node.name]])[rows]
        else:
            # The state index is the number of cumulative probabilities that a uniform draw reaches.
            uniform, cumulative = rng.random(n), cpt.cumsum(1).T
            for threshold in cumulative[:-1] / cumulative[-1]:
                column += uniform >= threshold.take(rows)
    return columns, log_weights


def sample_by_rejection(
    nodes: Sequence[Node], n: int, seed: Seed, evidence: Mapping[Any, int]
) -> Columns:
    """The first n forward samples that agree with the evidence."""
    rng = np.random.default_rng(seed)
    batches: list[Columns] = []
    accepted_count = draw_count = 0
    while not batches or accepted_count < n:
        # Stop once even an optimistic estimate of the acceptance rate needs too many draws.
        if batches and draw_count * n > (accepted_count + 10) * max(MAX_DRAWS, 100 * n):
            raise ValueError(
                f"only {accepted_count} of {draw_count:,} samples agree with the evidence, which "
                "is too rare for rejection sampling; use net.weighted_sample or net.estimate"
            )
        columns, _ = sample_forward(nodes, BATCH_SIZE if batches else n, rng, {})
        accepted = np.all([columns[v] == state for v, state in evidence.items()], axis=0)
        batches.append({v: column[accepted] for v, column in columns.items()})
        accepted_count += int(accepted.sum())
        draw_count += len(accepted)
    return {v: np.concatenate([batch[v] for batch in batches])[:n] for v in batches[0]}
