"""Errors and accidental edits in notebooks. All the cases are executed together, once."""

import json
import os
import sys

import pytest

from bayesnb_tools.grading.notebook_reader import UnreadableNotebookError, parse_notebook
from bayesnb_tools.sandbox.limits import Limits
from tests.homework.handouts import (
    SANDBOX_MARKS,
    TAILS,
    execute_all,
    load_solution,
    make_code_cell,
    make_text_cell,
    requires_sandbox,
    score_all,
    score_notebook,
    summarize_score,
)

FULL, NO_TAILS, NO_SHARES = ("graded", 7), ("graded", 5), ("graded", 4)
REVIEW_FULL, REVIEW_TAILS, REVIEW_SHARES = (("needs review", total) for total in (7, 5, 4))
SHARES = "def shares(counts):\n    "
CASES = {}


def register_case(expected, message=""):
    def register(edit):
        CASES[edit.__name__] = edit, expected, message

    return register


def add_extra_cell(name, source, message=""):
    cell = make_code_cell(source)
    CASES[name] = lambda notebook: notebook.insert_before("answer_odds", cell), FULL, message


def add_tails_answer(name, source, expected, message=""):
    CASES[name] = lambda notebook: notebook.replace_cell("answer_tails", source), expected, message


def add_shares_body(name, body, expected, message=""):
    source = SHARES + body
    CASES[name] = lambda notebook: notebook.replace_cell("def shares", source), expected, message


add_extra_cell("flood_of_output", "for _ in range(300): print('x' * 10**6)")
add_extra_cell("keyboard_input", "name = input('Name? ')", "cannot be answered during grading")
add_extra_cell("exit", "exit()", "SystemExit")
add_extra_cell("hard_exit", "import os; os._exit(0)", "ended the Python process")
add_extra_cell("segfault", "import ctypes; ctypes.string_at(0)", "ended the Python process")
add_extra_cell("closed_files", "import os; os.closerange(0, 100)", "ended the Python process")
add_extra_cell("syntax_error", "this is not Python")
add_extra_cell("bad_indentation", "if 1:\n        x = 1\n    y = 2", "IndentationError")
add_extra_cell("deep_recursion", "def f(): f()\nf()", "RecursionError")
add_extra_cell("sleeps_forever", "import time; time.sleep(99)", "ran for more than 1 s")
if sys.platform == "linux":
    add_extra_cell("memory_leak", "x = []\nwhile True: x.append(bytes(10**8))", "2048 MB of memory")
    LARGE_ARRAY = f"import numpy; x = numpy.ones(3 * 10**8)\nanswer_tails = {TAILS}"
    add_tails_answer("large_array", LARGE_ARRAY, REVIEW_TAILS, "2048 MB of memory")

ANSWER = f"answer_tails = {TAILS}"
add_tails_answer("pip_install", f"!pip install nothing\n%pip install nothing\n{ANSWER}", FULL)
add_tails_answer("error_after_answer", f"{ANSWER}\n1 / 0", FULL)
add_tails_answer("error_before_answer", f"1 / 0\n{ANSWER}", NO_TAILS, "ZeroDivisionError")
add_tails_answer("percent_string", f"answer_tails = f'{{100 * ({TAILS}):.3g}}%'", FULL)
add_tails_answer("percent_number", f"answer_tails = 100 * ({TAILS})", NO_TAILS, "a percentage")
add_tails_answer("divided_by_100", f"answer_tails = ({TAILS}) / 100", NO_TAILS, "100 times")
add_tails_answer("two_figures", f"answer_tails = round({TAILS}, 2)", NO_TAILS, "rounded too far")
add_tails_answer("one_figure", f"answer_tails = round({TAILS}, 1)", NO_TAILS, "rounded too far")
add_tails_answer("slip", "answer_tails = heads_1 / throws_1", NO_TAILS, "share of heads")
add_tails_answer("wrong", "!pip install nothing\nanswer_tails = 12", NO_TAILS, "Not right.")
add_tails_answer("two_numbers", f"answer_tails = [{TAILS}, 0.6]", REVIEW_TAILS, "not one number")
add_tails_answer("sentence", "answer_tails = 'about 0.8'", REVIEW_TAILS, "about 0.8")
add_tails_answer("nan", "answer_tails = float('nan')", REVIEW_TAILS)
add_tails_answer("huge_integer", "answer_tails = 10 ** 9999", REVIEW_TAILS, "(a int)")
add_tails_answer("cyclic_list", "answer_tails = x = []; x.append(x)", REVIEW_TAILS)
add_tails_answer("huge_string", "answer_tails = 'x' * 10**7", REVIEW_TAILS, "1024 KB")
add_tails_answer("slow_answer", f"import time; time.sleep(2)\n{ANSWER}", REVIEW_TAILS, "1 s")
add_tails_answer("missing_package", f"import seaborn_x\n{ANSWER}", REVIEW_TAILS, "seaborn_x")
add_tails_answer("missing_file", f"open('notes.txt')\n{ANSWER}", REVIEW_TAILS, "notes.txt")
add_tails_answer("shell_output", "x = !echo 0.8\nanswer_tails = x[0]", REVIEW_TAILS, "echo")
add_tails_answer("misspelled_name", f"answer_tials = {TAILS}", REVIEW_TAILS, "right value")
add_tails_answer("printed_number", f"print({TAILS})", REVIEW_TAILS, "right value")
add_tails_answer("displayed_number", TAILS, REVIEW_TAILS, "right value")
add_tails_answer("printed_percentage", f"print(f'{{{TAILS}:.2%}}')", REVIEW_TAILS, "right value")
add_tails_answer("wrong_under_misspelled_name", "answer_tials = 12\nprint(12)", NO_TAILS)
add_tails_answer("wrong_after_right_output", f"print({TAILS})\nanswer_tails = 12", NO_TAILS)

add_shares_body("function_loops", "while True: pass", REVIEW_SHARES, "more than 1 s")
add_shares_body("function_exits", "exit()", NO_SHARES, "SystemExit")
add_shares_body("function_imports", "import seaborn_x", REVIEW_SHARES, "seaborn_x")
add_shares_body("function_slip", "return [n / len(counts) for n in counts]", NO_SHARES, "length")
add_shares_body("function_edge", "return [1 / (sum(counts) / n) for n in counts]", NO_SHARES, "[0,")
add_shares_body("function_prints", "print(counts)", NO_SHARES, "returns nothing")
add_shares_body("function_stub", "return ...", NO_SHARES, "its cell is unchanged")
add_shares_body("function_generator", "return (n / sum(counts) for n in counts)", FULL)
add_shares_body("function_nests", "return [[n / sum(counts) for n in counts]]", REVIEW_SHARES)
add_shares_body("function_strings", "return [f'{n}/{sum(counts)}' for n in counts]", FULL)
PERCENTAGES = "return [f'{n / sum(counts):.%d%%}' for n in counts]"
add_shares_body("function_percentages", PERCENTAGES % 6, FULL)
add_shares_body("function_rounded_percentages", PERCENTAGES % 0, REVIEW_SHARES, "too few")
add_shares_body("function_wrong_percentages", "return [f'{n}%' for n in counts]", NO_SHARES)
add_shares_body("function_object", "return object()", REVIEW_SHARES, "not a number")


def set_saved_output(notebook, substring, text):
    output = {"output_type": "stream", "name": "stdout", "text": text}
    notebook.cells[notebook.find_index(substring)].update(execution_count=1, outputs=[output])


@register_case(REVIEW_TAILS, "its saved output has no error")
def variable_from_a_deleted_cell(notebook):
    set_saved_output(notebook.replace_cell("answer_tails", "answer_tails = p"), "answer_tails", "")


@register_case(REVIEW_TAILS, "other output")
def saved_output_differs(notebook):
    notebook.replace_cell("answer_tails", "answer_tails = 0.5\nprint(answer_tails)")
    set_saved_output(notebook, "answer_tails", "0.75\n")


@register_case(NO_TAILS)
def saved_output_agrees(notebook):
    notebook.replace_cell("answer_tails", "answer_tails = 0.5\nprint(answer_tails)")
    set_saved_output(notebook, "answer_tails", "0.5\nWall time: 3.21 ms\n<Figure size 640x480>")


@register_case(REVIEW_SHARES, "the check cell accepts it")
def saved_check_passed(notebook):
    notebook.replace_cell("def shares", SHARES + "return [n / deleted for n in counts]")
    set_saved_output(notebook, "homework.check", "Problem 4: answer_fairness is unanswered.")


@register_case(FULL)
def duplicated_cells(notebook):
    notebook.cells[:] = [cell for cell in notebook.cells for _ in range(2)]


@register_case(FULL)
def blank_copies_below(notebook):
    stubs = ['STUDENT_ID = ""', "answer_tails = ... # to do", SHARES + "return ... # to do"]
    notebook.cells += map(make_code_cell, stubs)


@register_case(FULL)
def changed_cell_types(notebook):
    for substring, cell_type in (
        ("answer_odds", "markdown"),
        ("def shares", "raw"),
        ("STUDENT_ID =", "markdown"),
        ("## Problem 1", "code"),
    ):
        notebook.cells[notebook.find_index(substring)]["cell_type"] = cell_type


@register_case(FULL)
def deleted_provided_cells(notebook):
    for text in "Homework(", 'numbers("tails"', 'numbers("odds"', "## Problem 2", "homework.check":
        notebook.replace_cell(text)


@register_case(NO_TAILS, "No answer was found")
def deleted_answer(notebook):
    notebook.replace_cell("answer_tails")


@register_case(FULL)
def stripped_metadata_and_other_kernel(notebook):
    notebook.cells[:] = [{key: c[key] for key in ("cell_type", "source")} for c in notebook.cells]
    notebook.data["metadata"] = {"kernelspec": {"name": "conda-env-laptop-py"}}


@register_case(FULL)
def working_at_the_end(notebook):
    notebook.replace_cell("answer_tails", "answer_tails = 0.1")
    notebook.cells += map(make_code_cell, [f"p = {TAILS}", "answer_tails = p"])


@register_case(FULL)
def computed_id_at_the_end(notebook):
    notebook.replace_cell("STUDENT_ID =", 'STUDENT_ID = ""')
    notebook.cells.append(make_code_cell("STUDENT_ID = 'a' + 'da'"))


@register_case(REVIEW_FULL, "different ids")
def two_ids(notebook):
    notebook.cells.insert(0, make_code_cell("STUDENT_ID = 'ben'"))


@register_case(REVIEW_FULL, "STUDENT_ID is blank")
def blank_id(notebook):
    notebook.replace_cell("STUDENT_ID =", 'STUDENT_ID = " "')


@register_case(REVIEW_TAILS, "about 0.8")
def number_in_a_text_cell(notebook):
    notebook.replace_cell("answer_tails", "answer_tails = ...")
    notebook.insert_before("## Problem 2", make_text_cell("I get about 0.8"))


@register_case(REVIEW_FULL, "Ten is too few")
def essay_in_a_text_cell(notebook):
    notebook.cells.append(make_text_cell("Ten is too few."))


@register_case(REVIEW_FULL, "Ten is too few")
def essay_with_unclosed_quotes(notebook):
    notebook.replace_cell("answer_fairness", 'answer_fairness = "Ten is too few\nto tell')


@register_case(REVIEW_FULL, "Ten is too few")
def essay_printed_in_a_last_cell(notebook):
    notebook.cells.append(make_code_cell("print('Ten is too few.')"))


@register_case(REVIEW_FULL, "Ten is too few")
def essay_in_a_comment_in_a_last_cell(notebook):
    notebook.cells.append(make_code_cell("# Ten is too few."))


@register_case(REVIEW_SHARES, "defines the function share")
def misspelled_function(notebook):
    notebook.replace_cell(
        "def shares", "def share(counts): return [n / sum(counts) for n in counts]"
    )


@register_case(("needs review", 3), "STUDENT_ID = a6 has no quotes")
def unquoted_id(notebook):
    notebook.replace_cell("STUDENT_ID =", "STUDENT_ID = a6")


@register_case(FULL)
def reversed_cells(notebook):
    notebook.cells.reverse()


@register_case(FULL)
def definitions_below_their_use(notebook):
    notebook.replace_cell("answer_tails", "answer_tails = complement(heads_1 / throws_1)")
    notebook.replace_cell("def shares", SHARES + "return [n / total(counts) for n in counts]")
    definitions = ["complement = lambda p: one - p\none", "one, total = 1, sum"]
    notebook.cells += map(make_code_cell, definitions)


@register_case(FULL)
def reused_variables(notebook):
    notebook.replace_cell("def shares", f"k = 1\n{SHARES}return [k*n/sum(counts) for n in counts]")
    notebook.cells.append(make_code_cell("k = heads_1 = throws_1 = shares = 5"))


@register_case(REVIEW_FULL, "answered again")
def reused_answer_name(notebook):
    notebook.cells.append(make_code_cell("answer_tails = 5"))


@register_case(("needs review", 0), "not this assignment")
def other_assignment_with_the_same_names(notebook):
    notebook.replace_cell("Homework(", 'homework = Homework("0123456789ab", "")')


@register_case(("needs review", 0), "not this assignment")
def unrelated_notebook(notebook):
    notebook.cells[2:] = [make_code_cell("print('hello')")]


@pytest.fixture(
    scope="module",
    params=[pytest.param(True, marks=SANDBOX_MARKS), False],
    ids=["confined", "unconfined"],
)
def scores(request, assignment):
    notebooks = {name: load_solution(assignment) for name in CASES}
    for name, (edit, _, _) in CASES.items():
        edit(notebooks[name])
    return score_all(assignment, notebooks, confined=request.param, cell_timeout=1, jobs=2)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_case_gets_the_expected_status_points_and_message(scores, name):
    _, expected, message = CASES[name]
    assert summarize_score(scores[name]) == expected, scores[name]
    assert message in repr(scores[name])


UNREADABLE_FILES = {
    "a web page": b"<!doctype html><p>hw",
    "a PDF": b"%PDF-1.7 \xff",
    "empty": b"",
    "damaged": b'{"cells": [{"cell_type": "co',
    "damaged,": b'{"cells": [1, null]}',
    "another type": b"[" * 100_000,
    "larger than 1 MB": b" " * (2**20 + 1),
    "more than 1000 cells": json.dumps({"cells": [{}] * 1001}).encode(),
}


@pytest.mark.parametrize("cause", UNREADABLE_FILES)
def test_unreadable_file_raises_with_the_cause(cause):
    with pytest.raises(UnreadableNotebookError, match=cause):
        parse_notebook(UNREADABLE_FILES[cause], Limits(file_mb=1))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encoding_and_line_endings_do_not_change_the_cells(assignment, encoding):
    data = bytes(load_solution(assignment))
    resaved = data.decode().replace("\\n", "\\r\\n").encode(encoding)
    assert parse_notebook(resaved, Limits()) == parse_notebook(data, Limits())


@requires_sandbox
@pytest.mark.parametrize("confined", [True, False])
def test_grading_without_fork(assignment, monkeypatch, confined):
    monkeypatch.delattr(os, "fork", raising=False)
    cells = map(make_code_cell, ["import os; os._exit(1)", "while True: print('x' * 1000)"])
    notebook = load_solution(assignment).insert_before("answer_odds", *cells)
    score = score_notebook(assignment, notebook, cell_timeout=2, confined=confined)
    assert summarize_score(score) == FULL


@requires_sandbox
def test_notebook_timeout_keeps_earlier_points_and_needs_review(assignment):
    notebook = load_solution(assignment).insert_before("def shares", make_code_cell("while 1: 0"))
    score = score_notebook(assignment, notebook, notebook_timeout=1, confined=True)
    assert summarize_score(score) == REVIEW_SHARES
    assert "--notebook-timeout" in score.review_reasons[0]


@requires_sandbox
def test_only_limits_and_missing_packages_are_retryable(assignment):
    sources = {"1 / 0": False, "import seaborn_x": True, "bytearray(2**32)": True}
    notebooks = {s: load_solution(assignment).replace_cell("answer_tails", s) for s in sources}
    records = execute_all(assignment, notebooks, confined=True)
    assert {source: record["is_retryable"] for source, record in records.items()} == sources


@requires_sandbox
def test_cpu_contention_causes_no_timeout(assignment):
    """Four cells share one core, so each one's wall time is over twice the timeout."""
    busy_loop = "from time import process_time as t\nend = t() + 1\nwhile t() < end: pass\n"
    notebook = load_solution(assignment).replace_cell("answer_tails", busy_loop + ANSWER)
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    try:
        notebooks = dict.fromkeys(range(4), notebook)
        scores = score_all(assignment, notebooks, confined=True, jobs=4, cell_timeout=1.5)
    finally:
        os.sched_setaffinity(0, cpus)
    assert [summarize_score(score) for score in scores.values()] == [FULL] * 4
