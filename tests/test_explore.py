import doctest
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import bayesnb
from bayesnb import Question, Slider, ask, explore, plots
from bayesnb.interactive.exercises import create_answer_widget
from bayesnb.interactive.explorables import Explorable


def draw_reciprocal(ax, n):
    ax.set_title(f"{1 / n}")


def test_slider_widget_redraws_and_shows_an_error():
    slider, image, error_label = (
        Explorable(draw_reciprocal, {}, {"n": [1, 2, 0]}).create_widget().children
    )
    initial_png = bytes(image.value)
    slider.index = 1
    assert bytes(image.value) != initial_png and not error_label.value
    with pytest.raises(ZeroDivisionError):
        slider.index = 2
    assert "ZeroDivisionError" in error_label.value


@pytest.mark.parametrize(
    ("answer", "kind"), [(385, "right"), ("385.0", "right"), (380, "wrong"), (390, "wrong")]
)
def test_every_digit_of_an_integer_answer_is_significant(answer, kind):
    assert ask("readings", 385).check(answer).kind == kind
    assert ask("an estimate", 385.0).check(answer)


@pytest.mark.parametrize("package", [bayesnb, plots])
def test_every_public_callable_has_a_self_contained_example(package):
    result_types = {"ConvergenceError", "NaiveBayes", "RegularisationPath", "StrengthChoice"}
    callable_names = {
        name for name in package.__all__ if callable(getattr(package, name))
    } - result_types
    for name in callable_names:
        namespace = {public: getattr(bayesnb, public) for public in bayesnb.__all__}
        example = doctest.DocTestParser().get_doctest(
            getattr(package, name).__doc__,
            namespace | {"Fraction": Fraction, "np": np},
            name,
            None,
            None,
        )
        result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
        assert result.attempted and not result.failed, name


def test_answer_widget_shows_escaped_feedback():
    row, feedback = create_answer_widget("p", Question(0.25, {0.5: "<b>half</b>"})).children
    _, field, button = row.children
    field.value = "1/4"
    button.click()
    assert feedback.value == "Right."
    field.value = "50%"
    assert feedback.value == ""
    field._handle_custom_msg({"event": "submit"}, [])  # what the front end sends for Enter
    assert "&lt;b&gt;half" in feedback.value


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: Slider([1]), "two or more"),
        (lambda: Slider([1, 2], start=3), "start is 3"),
        (lambda: Slider.log(0, 1), "0 < low"),
        (lambda: Slider.linear(0, float("inf")), "high=inf"),
        (lambda: explore(draw_reciprocal), "at least one slider"),
        (lambda: explore(draw_reciprocal, n=5), "n is 5"),
        (lambda: Explorable(draw_reciprocal, {}, {"n": (1, 501, 1)}).render_html(), "501 frames"),
    ],
)
def test_invalid_sliders_raise_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_importing_the_package_loads_nothing_heavier_than_numpy():
    code = "import sys, bayesnb; print(*sys.modules); assert callable(bayesnb.explore)"
    loaded_modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "numpy" in loaded_modules
    assert not loaded_modules & {
        "matplotlib",
        "pandas",
        "scipy",
        "IPython",
        "ipywidgets",
        "sklearn",
    }


def test_slider_values_keep_their_type_and_lose_rounding_error():
    counts = Slider.log(500, 10_000)
    assert {type(value) for value in counts.values} == {int}
    assert counts.texts == ["500", "1,000", "2,000", "5,000", "10,000"]
    assert Slider.log(0.3 - 0.1, 1).texts == ["0.2", "0.5", "1"]
    assert Slider.linear(-0.9, 0.3, 0.3).texts == ["-0.9", "-0.6", "-0.3", "0", "0.3"]
    assert Slider.linear(0, 5e-12, 2.5e-12).values == [0, 2.5e-12, 5e-12]
    assert Slider([10**10, 10**10 + 1], start=10**10 + 1).start == 1
    assert Slider([-0.1, 0.1 + 0.2 - 0.3, 0.1], start=0).start == 1
