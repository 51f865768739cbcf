"""Write an assignment directory: the student and worked notebooks, the key and the autograder."""

import ast
import hashlib
import json
import re
import zlib
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bayesnb_tools.course.assignment import (
    CHECK_CELL,
    KEY_FILENAME,
    Assignment,
    Task,
    Variant,
    write_text_atomically,
)
from bayesnb_tools.course.gradescope import write_autograder_zip
from bayesnb_tools.course.input_names import RESERVED_NAMES, choose_input_names, rename_inputs
from bayesnb_tools.course.output import (
    check_output_directory,
    create_private_directory,
    track_progress,
)
from bayesnb_tools.course.problem_sets import Problem, select_problems
from bayesnb_tools.course.statements import (
    describe_tolerance,
    escape_markdown,
    format_count,
    format_example,
)
from bayesnb_tools.course.variants import DEFAULT_POOL_SIZE, draw_seed, generate_variants
from bayesnb_tools.sandbox.limits import DEFAULT_LIMITS, Limits

INTRODUCTION = """\
# {heading}

1. Put your student id between the quotes in the next cell, then run every cell from the top.
   The id picks your own numbers.
2. Give each answer under the name that its cell shows. Add cells for your working as you like.
3. Restart, run all cells, and read what the last one says. Then save or download this notebook
   (`.ipynb`) and hand it in.

Your notebook is run again for marking, offline, and each cell has {cell_timeout:g} seconds."""
CHECK_INTRODUCTION = """\
## Before you hand in

This cell lists what is unanswered or of the wrong form. It cannot tell what is right."""
GRADE_COLUMNS = {"student", "file", "status", "score", "max_score", "late", "revision"}
PACKAGE_URL = r"(git\+)?(https?|file)://[\w.~:/@%+=-]+|[\w./-]+\.whl"
MAX_LINE_LENGTH = 88


class HandoutCell(NamedTuple):
    cell_type: str
    source: str
    solution: str = ""  # replaces `source` in the worked notebook


def create_assignment(
    choices: Sequence[str],
    output_directory: Path,
    problem_directories: Sequence[Path],
    *,
    title: str = "",
    pool_size: int = DEFAULT_POOL_SIZE,
    seed: int | None = None,
    install_url: str = "",
    limits: Limits = DEFAULT_LIMITS,
) -> Assignment:
    """Write an assignment for `choices` such as `["4.1", "5"]`.

    The default seed is random, so that an exam does not repeat the homework's numbers.
    """
    check_output_directory(output_directory)
    if install_url and not re.fullmatch(PACKAGE_URL, install_url):
        raise ValueError(
            f"--install {install_url!r} is not the URL of a wheel or a repository, such as "
            "git+https://example.org/bayesnb.git; the package is not on PyPI"
        )
    problem_set = select_problems(problem_directories, choices)
    problems = problem_set.problems
    if reserved := (RESERVED_NAMES | GRADE_COLUMNS) & {problem.name for problem in problems}:
        raise ValueError(f"rename the problem {min(reserved)!r}: that name is reserved")
    seed = draw_seed() if seed is None else seed

    tasks, payload, problem_cells, setup_cells = [], [], [], []
    seen_statements: set[str] = set()
    named_problems = zip(track_progress(problems), choose_input_names(problems))
    for position, (problem, names) in enumerate(named_problems, 1):
        variants = generate_variants(problem, pool_size, seed)
        problem = rename_inputs(problem, names)
        parameters = [names.get(name, name) for name in problem.parameters]
        task = _build_task(position, problem, parameters, variants)
        tasks.append(task)
        payload.append(_build_payload_entry(task, parameters, variants))
        if statements := [s for s in problem.setup_statements if s not in seen_statements]:
            seen_statements.update(statements)
            setup_cells.append("\n".join(statements))
            problem_cells.append(HandoutCell("code", setup_cells[-1]))
        problem_cells.append(HandoutCell("markdown", _format_statement(task, problem, variants)))
        if task.inputs_cell:
            problem_cells.append(HandoutCell("code", task.inputs_cell))
        stub = _format_answer_stub(task, parameters)
        problem_cells.append(HandoutCell("code", stub, problem.solution_source))
    payload_json = json.dumps(payload).encode()
    assignment_id = hashlib.sha256(payload_json).hexdigest()[:12]
    setup_cells.insert(0, _format_setup_cell(assignment_id, payload_json, install_url))
    heading = escape_markdown(title) if title else f"Homework: {problem_set.title}"
    introduction = INTRODUCTION.format(heading=heading, cell_timeout=limits.cell_timeout)
    cells = [
        HandoutCell("markdown", introduction),
        HandoutCell("code", 'STUDENT_ID = ""'),
        HandoutCell("code", setup_cells[0]),
        *problem_cells,
        HandoutCell("markdown", CHECK_INTRODUCTION),
        HandoutCell("code", CHECK_CELL),
    ]
    templates = [cell.source for cell in cells if cell.cell_type == "markdown" or cell.solution]
    assignment = Assignment(
        assignment_id,
        title or problem_set.title,
        setup_cells,
        [*templates, CHECK_CELL],
        tasks,
        limits,
        seed,
    )

    filename = f"{output_directory.resolve().name}.ipynb"
    solution_cells = [HandoutCell(cell.cell_type, cell.solution or cell.source) for cell in cells]
    create_private_directory(output_directory)
    _write_notebook(output_directory / "student" / filename, cells)
    _write_notebook(output_directory / "solution" / filename, solution_cells)
    write_text_atomically(output_directory / KEY_FILENAME, assignment.to_json())
    write_autograder_zip(output_directory / "autograder.zip", assignment)
    return assignment


def _build_task(
    position: int, problem: Problem, parameters: list[str], variants: list[Variant]
) -> Task:
    name, kind, inputs_cell = problem.name, problem.spec.kind, ""
    if kind == "number":
        call, arguments = f"{', '.join(parameters)} = homework.numbers", f'"{name}", STUDENT_ID'
        inputs_cell = f"{call}({arguments})"
        if len(inputs_cell) > MAX_LINE_LENGTH:
            inputs_cell = f"{call}(\n    {arguments}\n)"
    return Task(
        name=name,
        label=f"Problem {position}: {problem.title}",
        kind=kind,
        points=problem.spec.points,
        variable=name if kind == "code" else f"answer_{name}",
        inputs_cell=inputs_cell,
        model_answer=problem.model_answer,
        variants=variants[1:] if kind == "code" else variants,
        reference=problem.reference,
    )


def _build_payload_entry(
    task: Task, parameters: list[str], variants: list[Variant]
) -> dict[str, Any]:
    """Return what the student's notebook holds: a pool of inputs, or a function's one example."""
    public_variants = variants[:1] if task.kind == "code" else variants
    entry = {
        **{field: getattr(task, field) for field in ("name", "label", "kind", "variable")},
        "parameters": parameters,
        "pool": [repr(tuple(ast.literal_eval(v["inputs"]).values())) for v in public_variants],
        "example": variants[0]["answer"] if task.kind == "code" else None,
    }
    if variants and "tolerance" in variants[0]:
        entry["tolerance"] = variants[0]["tolerance"]
    return entry


def _format_statement(task: Task, problem: Problem, variants: list[Variant]) -> str:
    text = f"## {task.label}\n\n{problem.statement}\n\n"
    points, tolerance = format_count(task.points), describe_tolerance(problem)
    if task.kind == "number":
        return (
            f"{text}*{points}. Run the next cell for your numbers. An answer is right {tolerance}.*"
        )
    if task.kind == "written":
        return f"{text}*{points}. Write between the triple quotes. A person marks this answer.*"
    has_numbers = any(_contains_number(variant["answer"]) for variant in variants)
    rule = f" Each number is right {tolerance}." if has_numbers else ""
    return (
        f"{text}{format_example(problem, variants[0])}\n\n"
        f"*{points}. Your function is tried on other inputs.{rule}*"
    )


def _contains_number(value: Any) -> bool:
    """Whether the JSON `value` holds a number, to which a tolerance applies."""
    if isinstance(value, list | dict):
        return any(map(_contains_number, value.values() if isinstance(value, dict) else value))
    return type(value) in (int, float)


def _format_answer_stub(task: Task, parameters: list[str]) -> str:
    if task.kind == "code":
        return f"def {task.name}({', '.join(parameters)}):\n    return ..."
    return f"{task.variable} = " + ("..." if task.kind == "number" else 'r"""\n\n"""')


def _format_setup_cell(assignment_id: str, payload_json: bytes, install_url: str) -> str:
    payload = b64encode(zlib.compress(payload_json, 9)).decode()
    install = f"try:\n    import bayesnb\nexcept ImportError:\n    %pip install -q {install_url}\n"
    return (
        "# @title Set-up: run this cell, and leave it as it is\n"
        f"{install if install_url else ''}from bayesnb.homework.notebook import Homework\n\n"
        f'homework = Homework(\n    "{assignment_id}",\n    "{payload}",\n)'
    )


def _write_notebook(path: Path, cells: list[HandoutCell]) -> None:
    from nbformat import v4

    kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"kernelspec": kernelspec, "language_info": {"name": "python"}}
    notebook = v4.new_notebook(metadata=metadata)
    for index, (cell_type, source, _) in enumerate(cells):
        create_cell = v4.new_code_cell if cell_type == "code" else v4.new_markdown_cell
        cell = create_cell(source, id=f"cell-{index}")
        if source.startswith("# @title"):  # Collapse the cell in Colab and in Jupyter.
            cell.metadata = {"cellView": "form", "jupyter": {"source_hidden": True}}
        notebook.cells.append(cell)
    write_text_atomically(path, v4.writes(notebook))
