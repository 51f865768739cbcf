"""nbval does not compare images, so these tests inspect the plotted artists."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

from bayesnb import Distribution, GaussianNB, plots

PRIOR, POSITIVE = {"sick": 0.01, "well": 0.99}, {"sick": 0.95, "well": 0.05}


COLUMNS = {
    "a": [0, 2, 4, 6],
    "b": [0.0, 1.0, 0.0, 1.0],
    "y": ["A", "A", "B", "B"],
    "predicted": ["A", "B", "B", "B"],
    "hit": [True, False, True, True],
    "p": [0.2, 0.2, 0.9, 0.9],
}
FRAME_TYPES = {
    "pandas": pd.DataFrame,
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "arrow": lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.DataFrame,
    "dict": dict,
}


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.mark.parametrize("seed", range(10))
def test_icon_array_gives_each_group_its_number_of_squares(ax, seed):
    counts = np.random.default_rng(seed).integers(0, 40, 4)
    plots.icon_array(dict(enumerate(counts)), rows=7, ax=ax)
    centers = [(x + 0.5, y + 0.5) for x in range(30) for y in range(7)]
    covered = np.array([patch.get_path().contains_points(centers) for patch in ax.patches[:4]])
    assert covered.sum(axis=1).tolist() == counts.tolist()
    assert covered.sum(axis=0).max() == 1


def test_unit_square_areas_are_joint_probabilities(ax):
    assert plots.unit_square(PRIOR, POSITIVE, ax=ax) is ax
    areas = [patch.get_width() * patch.get_height() for patch in ax.patches]
    assert areas == pytest.approx([0.0005, 0.0095, 0.9405, 0.0495])


def test_tree_leaves_show_expected_counts(ax):
    plots.probability_tree(PRIOR, POSITIVE, ("+", "−"), total=10_000, ax=ax)
    assert {"95 +", "5 −", "495 +", "9,405 −"} <= {text.get_text() for text in ax.texts}


def test_few_hypotheses_are_plotted_as_bars(ax):
    plots.prior_to_posterior(PRIOR, POSITIVE, ax=ax)
    heights = [bar.get_height() for bar in ax.patches]
    assert heights == pytest.approx([0.01, 0.99, 19 / 118, 99 / 118])


def test_many_numeric_hypotheses_are_plotted_as_curves(ax):
    plots.prior_to_posterior(Distribution.uniform(range(10, 0, -1)), lambda h: h, ax=ax)
    assert ax.lines[1].get_ydata() == pytest.approx(np.arange(1, 11) / 55)


def test_running_share_is_the_cumulative_mean(ax):
    plots.running_share([True, False, False, True], ax=ax)
    assert ax.lines[0].get_ydata() == pytest.approx([1, 1 / 2, 1 / 3, 1 / 2])


def test_labels_are_not_parsed_as_mathtext(ax):
    plots.bars({r"$\nonsense$": 1}, ax=ax).figure.draw_without_rendering()
    assert ax.get_yticklabels()[0].get_text() == r"\$\nonsense\$"


@pytest.mark.parametrize(
    "draw, message",
    [
        (lambda ax: plots.icon_array({"a": 1.5}, ax=ax), "whole number"),
        (lambda ax: plots.icon_array({"a": 10**7}, ax=ax), "100,000"),
        (lambda ax: plots.unit_square(PRIOR, [2, 1], ax=ax), "at most 1"),
        (lambda ax: plots.running_share([0.5], ax=ax), "True or False"),
        (lambda ax: plots.running_share([True], exact=5, ax=ax), "exact is 5"),
        (lambda ax: plots.running_share(pd.Series([True, None], dtype="boolean"), ax=ax), "row 1"),
        (lambda ax: plots.bars({}, ax=ax), "one or more finite"),
        (lambda ax: plots.bars({"a": np.nan}, ax=ax), "one or more finite"),
        (lambda ax: plots.bars({"a": "1"}, ax=ax), r"values\['a'\] is '1'"),
        (lambda ax: plots.icon_array({"a": 5}, rows=-1, ax=ax), "rows is -1"),
        (lambda ax: plots.probability_tree(PRIOR, POSITIVE, total=0.5, ax=ax), "total is 0.5"),
    ],
)
def test_invalid_input_raises_value_error(ax, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(ax)


@pytest.mark.parametrize("make_frame", FRAME_TYPES.values(), ids=FRAME_TYPES)
def test_plots_accept_every_frame_type(make_frame):
    frame, X = make_frame(COLUMNS), make_frame({name: COLUMNS[name] for name in "ab"})
    regions, confusion, calibration, running, folds = Figure().subplots(5)
    # The model's columns are in the other order, so they must be matched by name.
    model = GaussianNB().fit({name: COLUMNS[name] for name in "ba"}, COLUMNS["y"])
    plots.decision_regions(model, X, frame["y"], ax=regions)
    region = regions.collections[0].get_paths()[0]
    assert region.contains_points([(2.9, 0.5), (3.1, 0.5)]).tolist() == [True, False]
    assert regions.collections[-1].get_offsets().tolist() == [[4, 0], [6, 1]]
    assert (regions.get_xlabel(), regions.get_ylabel()) == ("a", "b")
    plots.confusion_plot(y_true=frame["y"], y_pred=frame["predicted"], ax=confusion)
    assert [text.get_text() for text in confusion.texts] == ["1", "1", "0", "2"]
    plots.calibration_plot(y_true=frame["hit"], y_proba=frame["p"], ax=calibration)
    assert calibration.lines[-1].get_xydata().tolist() == [[0.2, 0.5], [0.9, 1]]
    plots.running_share(frame["hit"], ax=running)
    assert running.lines[0].get_ydata() == pytest.approx([1, 1 / 2, 2 / 3, 3 / 4])
    plots.fold_dots(X, ax=folds)
    assert [text.get_text() for text in folds.texts] == ["3.000", "0.500"]


def test_misaligned_indexes_are_rejected(ax):
    frame = pd.DataFrame(COLUMNS)
    X, reversed_frame = frame[["a", "b"]], frame.iloc[::-1]
    with pytest.raises(ValueError, match="different indexes"):
        plots.decision_regions(GaussianNB().fit(X, frame.y), X, reversed_frame.y, ax=ax)
    with pytest.raises(ValueError, match="different indexes"):
        plots.confusion_plot(frame.y, reversed_frame.predicted, ax=ax)
    with pytest.raises(ValueError, match="different indexes"):
        plots.calibration_plot(frame.hit, reversed_frame.p, ax=ax)


def test_decision_regions_scatter_a_class_that_the_model_lacks(ax):
    X = np.column_stack([COLUMNS["a"], COLUMNS["b"]])
    plots.decision_regions(GaussianNB().fit(X, list("BBCC")), X, list("BACC"), ax=ax)
    points = {c.get_label(): c.get_offsets().tolist() for c in ax.collections}
    assert [text.get_text() for text in ax.get_legend().texts] == ["B", "C", "A"]
    assert (points["A"], points["B"]) == ([[2, 1]], [[0, 0]])


@pytest.mark.parametrize("exact, expected", [(0.5, "0.500"), (0.00012, "0.00012"), (0, "0.000")])
def test_a_small_exact_probability_is_not_labelled_zero(ax, exact, expected):
    plots.running_share([False, False], exact, ax=ax)
    assert ax.texts[0].get_text() == f"exact\n{expected}"
