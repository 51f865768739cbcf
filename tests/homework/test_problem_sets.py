"""Every set in problems/."""

import ast
import functools
import re
from pathlib import Path

import pytest

from bayesnb.homework.notebook import select_variant
from bayesnb.homework.values import to_json_value, values_match
from bayesnb_tools.course.assignment import Assignment, build_question
from bayesnb_tools.course.handout import create_assignment
from bayesnb_tools.course.problem_sets import find_set_files, load_problem_set
from bayesnb_tools.course.statements import check_markup
from bayesnb_tools.course.variants import generate_variants
from tests.homework.handouts import Notebook, score_all

PROBLEMS = Path(__file__).parents[2] / "problems"
if not PROBLEMS.is_dir():
    pytest.skip("the problems directory is kept elsewhere", allow_module_level=True)
FILES = {number: path for number, (path,) in find_set_files([PROBLEMS]).items()}
POOL_SIZE = 60
for_each_set = pytest.mark.parametrize("chapter", FILES, ids=[path.stem for path in FILES.values()])


@functools.cache
def generate_pools(chapter):
    problems = load_problem_set(FILES[chapter], chapter).problems
    return [(problem, generate_variants(problem, POOL_SIZE, seed=0)) for problem in problems]


@for_each_set
def test_has_five_problems_of_all_three_kinds(chapter):
    kinds = [problem.spec.kind for problem, _ in generate_pools(chapter)]
    assert len(kinds) >= 5
    assert set(kinds) == {"number", "code", "written"}


@pytest.mark.parametrize("chapter", range(1, 23))
def test_shipped_bank_has_ten_graded_problems_and_two_on_real_data(chapter):
    problems = [problem for problem, _ in generate_pools(chapter)]
    assert len(problems) >= 10 and 5 <= sum(not p.options.extra for p in problems) <= 7
    assert {p.options.difficulty for p in problems} == {"easy", "medium", "hard"}
    assert sum("datasets." in p.setup_source for p in problems) >= 2
    assert sum(p.spec.kind == "number" and not p.needs_computer for p in problems) >= 3


@for_each_set
def test_names_let_it_be_assigned_with_any_other_set(chapter):
    other_sources = "".join(path.read_text("utf-8") for n, path in FILES.items() if n != chapter)
    other_names = re.findall(
        r"^@(?:number|code|written)\b.*?^def (\w+)", other_sources, re.M | re.S
    )
    assert not {problem.name for problem, _ in generate_pools(chapter)} & set(other_names)


@for_each_set
def test_statements_name_every_input(chapter):
    for problem, _ in generate_pools(chapter):
        for name in problem.parameters:
            assert f"`{name}`" in problem.statement, f"{problem.name} does not mention `{name}`"
        assert not problem.has_escaped_tex, 'LaTeX needs r"""'
        check_markup(problem)


@for_each_set
def test_no_slip_passes(chapter):
    for problem, pool in generate_pools(chapter):
        if problem.spec.kind == "number":
            assert len({v["inputs"] for v in pool}) == POOL_SIZE, (
                f"{problem.name}: too few variants"
            )
            assert len({v["answer"] for v in pool}) >= 10, f"{problem.name}: too few answers"
            for variant in pool:
                question = build_question(variant)
                assert question.slips, f"{problem.name} names no slip"
                assert question.check(f"{variant['answer']:.3g}")
                for value, _ in question.slips:
                    assert not question.check(value) and not question.check(f"{value:.3g}")
        elif problem.spec.kind == "code":
            assert not all(values_match(pool[0]["answer"], case["answer"]) for case in pool[1:])


@for_each_set
def test_each_worked_solution_stands_alone(chapter):
    for problem, pool in generate_pools(chapter):
        for variant in pool[:2]:
            inputs = ast.literal_eval(variant["inputs"])
            namespace = {}
            exec(problem.setup_source, namespace)
            if problem.spec.kind == "number":
                namespace.update(inputs)
                exec(problem.solution_source, namespace)
                assert build_question(variant).check(namespace[f"answer_{problem.name}"])
            else:
                exec(problem.solution_source, namespace)
                assert values_match(
                    to_json_value(namespace[problem.name](**inputs)), variant["answer"]
                )


@pytest.fixture(scope="module")
def combined_directory(tmp_path_factory):
    """One assignment with every set, which has the most clashes between names."""
    directory = tmp_path_factory.mktemp("combined") / "hw"
    create_assignment(
        [f"{number}.all" for number in FILES], directory, [PROBLEMS], pool_size=20, seed=0
    )
    return directory


@pytest.mark.slow
def test_worked_notebook_earns_every_point_and_blank_one_none(combined_directory):
    student_ids = ["ada", "0012345", "김하늘"]
    notebooks = {i: Notebook(combined_directory / "solution" / "hw.ipynb", i) for i in student_ids}
    notebooks["blank"] = Notebook(combined_directory / "student" / "hw.ipynb", "blank")
    tasks = Assignment.read(combined_directory).tasks
    full_points = {task.name: None if task.kind == "written" else task.points for task in tasks}
    for student_id, score in score_all(combined_directory, notebooks).items():
        assert (score.student_id, score.cell_errors, score.review_reasons) == (student_id, [], [])
        points = {name: outcome.points for name, outcome in score.outcomes.items()}
        assert points == (dict.fromkeys(points, 0) if student_id == "blank" else full_points)


@pytest.mark.slow
def test_every_problem_keeps_its_inputs_after_run_all(combined_directory):
    namespace = Notebook(combined_directory / "solution" / "hw.ipynb", "ada").run_all()
    for task in Assignment.read(combined_directory).tasks:
        if task.kind == "number":
            expected = ast.literal_eval(select_variant(task.variants, task.name, "ada")["inputs"])
            names = task.inputs_cell.partition(" = ")[0].split(", ")
            assert [namespace[name] for name in names] == list(expected.values()), task.name
