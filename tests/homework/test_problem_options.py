"""Tolerances, partial credit, extra problems and several problem directories."""

import ast

import pytest

from bayesnb_tools.course.assignment import Assignment
from bayesnb_tools.course.rebuild import rebuild_assignment
from tests.homework.handouts import SETS_DIRECTORY, Notebook, invoke_cli, score_all

SOURCE = '''"""Own problems"""
import math

from bayesnb import datasets
from bayesnb.homework import case_group, code, number, options, slip

penguins = datasets.penguins()  # given


@options("easy", tolerance=0.05)
@number(n=range(100, 900), points=4)
def loose_root(n):
    """Root

    Find the square root of `n`.
    """
    slip(n / 2, "that is a half", credit=0.25)
    slip(n * n, "that is the square")
    return math.sqrt(n)


@options("hard", tolerance=1e-6)
@number(m=range(100, 900))
def tight_log(m):
    """Logarithm

    Find the logarithm of `m`.
    """
    return math.log(m)


@options(tolerance=0.05)
@code(values=lambda rng: rng.integers(1, 99, 3), also=[{"values": []}, {"values": [-4]}], points=10)
def compute_mean(values):
    """Mean

    Return the mean of `values`, or 0 if it is empty.
    """
    case_group("positive values", values and min(values) > 0, credit=0.5)
    case_group("no values", not values, credit=0.2)
    slip(sum(values), "that is the sum", credit=0.3)
    return sum(values) / max(len(values), 1)


@options(extra=True)
@number(row=range(10, 200))
def penguin_mass(row):
    """Mass

    Find the mass in `row` of `penguins`.
    """
    return penguins.body_mass_g[row]
'''


def write_set(directory, source=SOURCE, name="07-own.py"):
    directory.mkdir(exist_ok=True)
    (directory / name).write_text(source, "utf-8")
    return directory


def assign_problems(directory, *arguments, exit_code=0):
    options = "--problems", directory, "--out", directory / "hw", "--pool", 30, "--seed", 0
    return invoke_cli("assign", *options, *arguments, exit_code=exit_code)


def get_references(directory):
    return [task.reference for task in Assignment.read(directory / "hw").tasks]


ANSWERS = {
    "within 5%": ("loose_root", "answer_loose_root = 1.04 * n**0.5", 4),
    "outside 5%": ("loose_root", "answer_loose_root = 1.06 * n**0.5", 0),
    "slip with credit": ("loose_root", "answer_loose_root = n / 2", 1),
    "slip without credit": ("loose_root", "answer_loose_root = n * n", 0),
    "six figures": ("tight_log", "answer_tight_log = round(math.log(m), 5)", 2),
    "within only 0.1%": ("tight_log", "answer_tight_log = math.log(m) * 1.0001", 0),
    "function within 5%": ("compute_mean", "1.04 * sum(values) / max(len(values), 1)", 10),
    "raises when empty": ("compute_mean", "sum(values) / len(values)", 5),
    "both groups": ("compute_mean", "abs(sum(values)) / max(len(values), 1)", 7),
    "slip beats its group": ("compute_mean", "sum(values)", 3),
    "no group": ("compute_mean", "-1", 0),
}


def test_points_follow_the_tolerance_and_the_credits(tmp_path):
    assign_problems(write_set(tmp_path), 7)
    notebooks = {}
    for case, (name, code, _) in ANSWERS.items():
        notebook = Notebook(tmp_path / "hw/solution/hw.ipynb", "ada")
        if name == "compute_mean":
            code = f"def compute_mean(values):\n    return {code}"
        cell = "def compute_mean" if name == "compute_mean" else f"answer_{name} ="
        notebooks[case] = notebook.replace_cell(cell, code)
    scores = score_all(tmp_path / "hw", notebooks)
    points = {case: scores[case].outcomes[name].points for case, (name, *_) in ANSWERS.items()}
    assert points == pytest.approx({case: expected for case, (*_, expected) in ANSWERS.items()})
    assert [reason for score in scores.values() for reason in score.review_reasons] == []


def test_handout_states_the_tolerance_and_hides_the_credits(tmp_path):
    assign_problems(write_set(tmp_path), 7, "--title", "Quiz <b>*1*")
    text = bytes(Notebook(tmp_path / "hw/student/hw.ipynb")).decode()
    assert "within 5% (relative)" in text and "0.0001% (relative), or when" in text
    assert "to 6 or more" in text and r"# Quiz \\<b\\>\\*1\\*" in text
    assert "case_group" not in bytes(Notebook(tmp_path / "hw/solution/hw.ipynb")).decode()
    assert Assignment.read(tmp_path / "hw").title == "Quiz <b>*1*"


@pytest.mark.parametrize(
    "choice, references", [("7", "7.1 7.2 7.3"), ("7.all", "7.1 7.2 7.3 7.4"), ("7.4", "7.4")]
)
def test_an_extra_problem_and_its_data_are_handed_out_only_on_request(tmp_path, choice, references):
    assign_problems(write_set(tmp_path), choice)
    assert get_references(tmp_path) == references.split()
    setup = "\n".join(Assignment.read(tmp_path / "hw").setup_cells)
    assert ("datasets.penguins()" in setup) == ("7.4" in references)


def test_a_stored_assignment_regrades_after_its_set_gains_a_problem_with_data(tmp_path):
    old_source = SOURCE.partition("@options(extra")[0].replace("penguins = ", "_ = ")
    assign_problems(write_set(tmp_path, old_source.replace("  # given", "")), 7)
    key = Assignment.read(tmp_path / "hw")
    assert rebuild_assignment(key, [write_set(tmp_path)]) == key


def test_slips_with_different_credits_never_coincide(tmp_path):
    assign_problems(write_set(tmp_path, SOURCE.replace("n * n,", "n / 2 + n % 2 * n,")), "7.1")
    (task,) = Assignment.read(tmp_path / "hw").tasks
    assert {ast.literal_eval(variant["inputs"])["n"] % 2 for variant in task.variants} == {1}


def test_regrade_corrects_the_worked_notebook(tmp_path):
    source = SOURCE.replace("(m)", "(n)").replace("(m=", "(n=")  # so that n is renamed
    assign_problems(write_set(tmp_path, source), 7)
    write_set(tmp_path, source.replace("math.log(n)", "math.log2(n)"))
    assert "are updated" in invoke_cli("regrade", tmp_path / "hw", "--problems", tmp_path)
    namespace = Notebook(tmp_path / "hw/solution/hw.ipynb", "ada").run_all()
    assert 2 ** namespace["answer_tight_log"] == pytest.approx(namespace["n_2"])
    assert namespace["answer_loose_root"] ** 2 == pytest.approx(namespace["n_1"])
    assert "are updated" not in invoke_cli("regrade", tmp_path / "hw", "--problems", tmp_path)


def test_problem_directories_combine(tmp_path):
    write_set(write_set(tmp_path, name="01-own.py"), SOURCE.replace("\ndef ", "\ndef other_"))
    arguments = "1.1", "1.5", "7.2", "--problems", SETS_DIRECTORY, "--problems", tmp_path
    invoke_cli("assign", *arguments, "--out", tmp_path / "hw", "--pool", 30)
    names = [task.name for task in Assignment.read(tmp_path / "hw").tasks]
    assert names == ["tails", "loose_root", "other_tight_log"]


def test_the_listing_shows_kind_points_difficulty_and_use(tmp_path):
    lines = invoke_cli("problems", 7, "--problems", write_set(tmp_path)).splitlines()
    assert lines[2].split() == ["7.1", "number", "4", "easy", "yes", "Root"]
    assert lines[5].split() == ["7.4", "number", "2", "medium", "yes", "Mass"]
    assert lines[5].index("yes") == lines[1].index("computer")
    assert "no set '8'" in invoke_cli("problems", 8, "--problems", tmp_path, exit_code=1)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('"easy"', '"simple"', "difficulty is 'simple'"),
        ("tolerance=0.05)\n@number", "tolerance=5)\n@number", "tolerance is 5"),
        ("credit=0.25", "credit=2", "credit is 2"),
        ("credit=0.2)", "credit=0.5)", "add up to 1"),
        ('{"values": []}, ', "", "no hidden case is in the group 'no values'"),
        (
            "    return math.log",
            '    case_group("a", m, 0.5)\n    return math.log',
            "only for a @code",
        ),
    ],
)
def test_an_invalid_option_is_reported_and_nothing_is_written(tmp_path, old, new, message):
    assert message in assign_problems(write_set(tmp_path, SOURCE.replace(old, new)), 7, exit_code=1)
    assert not (tmp_path / "hw").exists()


@pytest.mark.parametrize("result", ["str(n)", "{'odd': [n % 2 == 1]}", "[str(n), {'half': n / 2}]"])
def test_handout_states_a_tolerance_only_for_a_function_that_returns_numbers(tmp_path, result):
    source = f'''"""Own problems"""
from bayesnb.homework import code


@code(n=range(100))
def describe(n):
    """Description

    Describe `n`.
    """
    return {result}
'''
    assign_problems(write_set(tmp_path, source), "7")
    handout = (tmp_path / "hw/student/hw.ipynb").read_text("utf-8")
    assert ("Each number is right within" in handout) == ("half" in result)
