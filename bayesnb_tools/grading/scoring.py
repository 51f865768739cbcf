"""Score an execution record against an assignment's key.

Grading has three stages, and only the second runs student code:

1. `notebook_reader.parse_notebook(data, limits)` turns a file into cells.
2. `executor.execute_notebooks(...)` turns cells into an `ExecutionRecord`: JSON data that says what
   the notebook answered and what failed. It depends on the tasks' inputs, but not on their answers
   or points. Always execute with every task of the handout.
3. `score_record(record, assignment)` is a pure function. To drop a task, change its points or
   correct its answers (`course.rebuild.rebuild_assignment`), call it again with that assignment.

A score with no review reasons is certain: no point that it withholds can be the grader's fault.
"""

import ast
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from bayesnb.answers import Question, parse_number
from bayesnb.homework.notebook import select_variant
from bayesnb.homework.values import (
    SIGNIFICANT_FIGURES,
    UnsupportedValueError,
    format_value,
    values_match,
)
from bayesnb_tools.course.assignment import (
    Assignment,
    Task,
    Variant,
    build_question,
    collect_credits,
    find_slip,
    passes_case,
)
from bayesnb_tools.grading.notebook_run import Attempt
from bayesnb_tools.grading.record import ENVIRONMENT_ERROR, MAX_TEXT_LENGTH, ExecutionRecord


@dataclass
class Outcome:
    """The result for one task. `points` is None for a written answer that needs marking."""

    points: float | None
    message: str
    answer: str = ""
    expected: str = ""
    inputs: str = ""
    slip: str = ""
    review_reasons: list[str] = field(default_factory=list)


@dataclass
class Score:
    student_id: str  # normalised; empty if STUDENT_ID is blank
    outcomes: dict[str, Outcome]  # by task name; empty if nothing could be graded
    review_reasons: list[str]  # including those of the outcomes
    cell_errors: list[str]


def score_record(record: ExecutionRecord, assignment: Assignment) -> Score:
    student_ids = record["student_ids"]
    student_id = student_ids[-1] if student_ids else ""
    if not record["tasks"]:
        reason = "The notebook is not this assignment, or is another version of it."
        return Score(student_id, {}, [reason], [])
    outcomes = {
        task.name: _score_written(task, record)
        if task.kind == "written"
        else _score_automatic(task, record, student_id)
        for task in assignment.tasks
    }
    reasons = [reason for outcome in outcomes.values() for reason in outcome.review_reasons]
    if unquoted_id := record.get("unquoted_id"):
        reasons.append(f"STUDENT_ID = {unquoted_id} has no quotes, so the id was not set.")
    elif not student_id:
        reasons.append("STUDENT_ID is blank, so the practice numbers were used.")
    if len(student_ids) > 1:
        reasons.append("STUDENT_ID is set to different ids; the last one was used.")
    return Score(student_id, outcomes, reasons, record["cell_errors"])


def _score_automatic(task: Task, record: ExecutionRecord, student_id: str) -> Outcome:
    """Score a number or function by its better run, and list what makes a loss uncertain."""
    task_record = record["tasks"][task.name]
    variant = select_variant(task.variants, task.name, student_id)
    outcomes = [_score_attempts(task, variant, attempts) for attempts in task_record["runs"]]
    answered = [outcome for outcome in outcomes if outcome]
    outcome = max(answered, key=lambda o: (o.points, not o.review_reasons), default=None)
    if outcome is None:
        outcome = Outcome(0, f"No answer was found under the name {task.variable}.")
        if task.kind == "number":
            outcome.inputs, outcome.expected = _format_variant(variant)
        elif any(task_record["runs"]):
            outcome.message = f"{task.variable} returns nothing. It must `return` its result."
            if not task_record["is_attempted"]:
                outcome.message = f"{task.variable} is unanswered: its cell is unchanged."
        if texts := [text for section, text in record["student_text"] if section == task.name]:
            outcome.review_reasons.append(
                f"{task.label} is unanswered, but has added text: {format_value(texts[0], 200)}"
            )
        if evidence := _find_misplaced_answer(task, variant, record):
            outcome.review_reasons.append(f"{task.label} is unanswered, but {evidence}.")
    if task.points == 0:
        outcome.review_reasons.clear()
    elif outcome.points != task.points and (cause := _find_grader_cause(task, variant, record)):
        outcome.review_reasons.append(_format_uncertainty(task, cause))
    return outcome


def _find_misplaced_answer(task: Task, variant: Variant, record: ExecutionRecord) -> str:
    """Return why the student's own code may hold the answer to an unanswered task, or ""."""
    if task.kind == "code":
        names = record["tasks"][task.name]["sources"]
        return f"the notebook defines the function {names[0]}" if names else ""
    question = build_question(variant)
    for number in record.get("student_numbers", []):
        if question.check(number) or question.check(number / 100):  # It may be a percentage.
            return f"the right value, {number:g}, is in its output, a comment or another variable"
    return ""


def _format_uncertainty(task: Task, cause: str) -> str:
    return f"{task.label} may have lost points to the grader: {cause.rstrip('.')}."


def _find_grader_cause(task: Task, variant: Variant, record: ExecutionRecord) -> str:
    """Return a reason why the task might be correct on the student's machine, or ""."""
    task_record = record["tasks"][task.name]
    if task_record["is_attempted"]:
        if record["timed_out"]:
            return "the notebook ran out of time (--notebook-timeout)"
        if record["grader_errors"]:
            return record["grader_errors"][0]
    saved_numbers = record["unreproduced_numbers"] if task.kind == "number" else []
    if saved_numbers and any(map(build_question(variant).check, saved_numbers)):
        return "the saved output has the right answer, and a rerun does not"
    return task_record["discrepancy"]


def _score_attempts(task: Task, variant: Variant, attempts: list[Attempt]) -> Outcome | None:
    """Score the final value of the answer variable in one run; None if there is none."""
    last_outcome = section_outcome = None
    for attempt in attempts:
        if task.kind == "number":
            outcome: Outcome | None = _score_number(task, variant, attempt["value"])
        else:
            outcome = _score_function(task, attempt["value"])
        last_outcome = outcome or last_outcome
        if attempt["section"] == task.name:
            section_outcome = outcome or section_outcome
    if (
        section_outcome
        and last_outcome
        and (section_outcome.points or 0) > (last_outcome.points or 0)
    ):
        verdict = "right" if section_outcome.points == task.points else "partly right"
        reason = f"{task.label} is {verdict}, but is answered again further down, wrongly."
        section_outcome.review_reasons.append(reason)
        return section_outcome
    return last_outcome


def _format_variant(variant: Variant) -> tuple[str, str]:
    """Return the inputs and the expected answer as text."""
    inputs = ast.literal_eval(variant["inputs"])
    inputs_text = ", ".join(f"{name} = {value!r}" for name, value in inputs.items())
    return inputs_text, format_value(variant["answer"])


def _score_number(task: Task, variant: Variant, value: Any) -> Outcome:
    question = build_question(variant)
    verdict = question.check(value)
    answer = value[:400] if isinstance(value, str) else format_value(value)
    outcome = Outcome(task.points if verdict else 0, verdict.message, answer)
    outcome.inputs, outcome.expected = _format_variant(variant)
    if verdict.kind == "unreadable":
        outcome.message = f"That is not one number. {verdict.message}"
        outcome.review_reasons.append(f"{task.label} cannot be read as one number: {answer[:200]}")
    elif verdict.kind == "slip":
        outcome.slip = find_slip(variant, verdict)
        outcome.points = task.points * variant.get("slip_credits", {}).get(outcome.slip, 0)
    elif verdict.kind == "wrong":
        fallback = verdict.message if verdict.message.startswith("Close") else "Not right."
        outcome.message = _explain_format_error(question, parse_number(value)) or fallback
    return outcome


def _explain_format_error(question: Question, number: float) -> str:
    """Explain a number that is right except for its scale or its rounding."""
    for figures in range(1, question.figures):
        if math.isclose(number, float(f"{question.answer:.{figures}g}")):
            return f"That is rounded too far: give at least {question.figures} significant figures."
    coarse_question = Question(question.answer, figures=SIGNIFICANT_FIGURES - 1)
    if coarse_question.check(number / 100):
        return f'That is a percentage. Write "{number:g}%", with the quotes, or {number / 100:g}.'
    if coarse_question.check(number * 100):
        return "That is 100 times too small: check whether the problem asks for a percentage."
    return ""


def _score_function(task: Task, replies: list[dict[str, Any]]) -> Outcome | None:
    """Score the better of the calls after the definition and at the end; None for a stub."""
    cases, failures = task.variants, []
    for reply in replies:
        results = reply["results"]
        if results == [None] * len(cases):
            continue
        passed = list(map(passes_case, results, cases))
        if passed == [True] * len(cases):
            return Outcome(task.points, f"Right on all {len(cases)} hidden cases.")
        index = [*passed, False].index(False)
        failure = Outcome(0, f"The function did not return ({reply['error']}).")
        if not reply["was_stopped"]:  # Otherwise the failing case is unknown.
            failure.inputs, failure.expected = _format_variant(cases[index])
        if index < len(results):
            failure.answer, failure.slip = format_value(results[index]), _find_slip(results, cases)
            summary = f"Right on {sum(passed)} of {len(cases)} hidden cases. This one fails."
            failure.message = f"Not quite: {failure.slip}. {summary}" if failure.slip else summary
        _add_partial_credit(failure, task, passed)
        if cause := _find_function_uncertainty(reply, cases):
            failure.review_reasons.append(_format_uncertainty(task, cause))
        failures.append(failure)
    return max(reversed(failures), key=lambda outcome: outcome.points or 0, default=None)


def _add_partial_credit(failure: Outcome, task: Task, passed: list[bool]) -> None:
    """Give the larger of the slip's credit and the total credit of the groups that pass."""
    failed_cases = [case for case, is_passed in zip_longest(task.variants, passed) if not is_passed]
    failed_groups = collect_credits(failed_cases, "group_credits")
    groups = collect_credits(task.variants, "group_credits")
    passed_groups = {name: credit for name, credit in groups.items() if name not in failed_groups}
    slip_credit = collect_credits(task.variants, "slip_credits").get(failure.slip, 0)
    failure.points = task.points * max(slip_credit, sum(passed_groups.values()))
    if passed_groups:
        failure.message += f" Right on all cases with: {'; '.join(passed_groups)}."


def _find_function_uncertainty(reply: dict[str, Any], cases: list[Variant]) -> str:
    """Return why a function that failed may still be correct, or ""."""
    cause = "it returns the right values in another structure"
    for result, case in zip(reply["results"], cases):
        actual, expected = _flatten_value(result), _flatten_value(case["answer"])
        if passes_case(actual, case | {"answer": expected}):
            continue
        if len(actual) != len(expected) or not all(map(_matches_as_text, actual, expected)):
            return ""
        cause = "it returns the right values as text with too few significant figures"
    if not reply["error"]:
        return cause
    is_unsupported = reply["error"].startswith(UnsupportedValueError.__name__)
    if reply["was_stopped"] or is_unsupported or ENVIRONMENT_ERROR.match(reply["error"]):
        return reply["error"]
    return ""


def _matches_as_text(actual: Any, expected: Any) -> bool:
    """Whether `actual` is `expected`, or is text such as "0.0030%" that is right to its digits."""
    if isinstance(actual, str) and isinstance(expected, int | float):
        decimal_count = len("".join(re.findall(r"\.([0-9]+)", actual))) + 2 * ("%" in actual)
        with suppress(ValueError):
            return abs(parse_number(actual) - expected) <= 0.5 * 10**-decimal_count
    return values_match(actual, expected)


def _flatten_value(value: Any) -> list[Any]:
    """Return the scalars in nested lists and dictionaries."""
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return [scalar for item in items for scalar in _flatten_value(item)]
    return [value]


def _find_slip(results: list[Any], cases: list[Variant]) -> str:
    """Return the slip that accounts for every wrong result, or ""."""
    explanations = [
        {why for value, why in case["slips"] if passes_case(result, case | {"answer": value})}
        for result, case in zip(results, cases)
        if not passes_case(result, case)
    ]
    return min(set.intersection(*explanations), default="")


def _score_written(task: Task, record: ExecutionRecord) -> Outcome:
    """Collect every text that could be the answer. Only the absence of any scores 0."""
    task_record = record["tasks"][task.name]
    values = [attempt["value"] for attempt in max(task_record["runs"], key=len)]
    texts = [value.strip() if isinstance(value, str) else format_value(value) for value in values]
    text_cells = [
        f"[Text cell] {text}"
        for section, text in record["student_text"]
        if section == task.name or not texts
    ]
    answer = "\n\n".join(dict.fromkeys([*(texts or task_record["sources"]), *text_cells]))
    if not answer:
        outcome = Outcome(0, "No answer was written.")
        if task.points and (discrepancy := task_record["discrepancy"]):
            outcome.review_reasons.append(f"{task.label} is unanswered, but {discrepancy}.")
        return outcome
    if len(answer) > MAX_TEXT_LENGTH:
        answer = f"{answer[:MAX_TEXT_LENGTH]}\n[Cut short: see the notebook.]"
    return Outcome(None, "Not marked yet.", answer)
