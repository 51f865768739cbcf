"""Answer boxes, which check a number that the reader types."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from html import escape
from numbers import Integral
from typing import Any

from bayesnb.answers import FLOAT_TOLERANCE, MAX_ANSWER_LENGTH, RIGHT, Question, Verdict, Window
from bayesnb.interactive.render_mode import (
    FACTS_MIME_TYPE,
    display_bundle,
    is_static_mode,
    make_widget_bundle,
)

# The page's answer.js reads these too, so each pattern must mean the same in JavaScript.
REWRITES = [
    # Normalization alone would turn 2³ into 23, and 1½ into 11/2.
    ("(?<![⁺⁻⁰¹²³⁴-⁹])(?=[⁺⁻⁰¹²³⁴-⁹])|[*][*]", "^"),
    ("(?=[¼-¾⅐-⅞])", " "),
    (r" *[×xX*·] *10\^", "e"),
    ("[−–⁻]", "-"),
    ("^ *[≈~]", ""),
    ("⁄| (?:in|out of) ", "/"),
]
GROUPED = r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?"
_DECIMAL = rf"{GROUPED}|[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+"
_POWER = rf"((?:{_DECIMAL})(?:[eE][+-]?[0-9]{{1,3}})?)(?: *\^ *\(?([+-]?[0-9]{{1,3}})\)?)?"
ANSWER_PATTERN = rf"^([+-]?){_POWER} *(?:[/⁄] *{_POWER})? *(%?)$"
GROUPED_PATTERN, BARE_PATTERN = rf"^{GROUPED}(?:[eE]|$)", "^[0-9.,]+$"
UNREADABLE = Verdict("unreadable", "Write a number, such as 0.25, 25%, 1/4, 1 in 4 or 2^-2.")
PERCENT_MESSAGE = "Did you mean {}%?"
INEXACT = Verdict("wrong", "Close, but the answer is a whole number. Give it exactly.")
Slips = Mapping[Any, str] | Iterable[tuple[Any, str]]


def parse_answer(text: str) -> float:
    """Return the value of normalized `text`, or NaN if it is not a finite number."""
    if not (match := re.match(ANSWER_PATTERN, text)):
        return math.nan
    sign, *parts, percent_sign = match.groups("1")
    try:
        value = _parse_power(*parts[:2]) / _parse_power(*parts[2:]) / (100 if percent_sign else 1)
    except (OverflowError, ZeroDivisionError):
        return math.nan
    return -value if sign == "-" else value


def _parse_power(digits: str, exponent: str) -> float:
    base = float(digits.replace(",", "" if re.match(GROUPED_PATTERN, digits) else "."))
    return base ** int(exponent) if math.isfinite(base) else math.nan


class Exercise(Question):
    """A question that reads numbers as the book prints them. An integer answer must be exact."""

    def __init__(self, answer: Any, slips: Slips = ()) -> None:
        is_integer = isinstance(answer, Integral)
        digit_count = len(str(abs(int(answer)))) if is_integer else 0
        super().__init__(answer, slips, figures=max(digit_count, 2))
        if is_integer:
            margin = min(FLOAT_TOLERANCE * max(abs(self.answer), 1), 0.25)
            self.windows = [
                Window(self.answer - margin, self.answer + margin, RIGHT),
                *(window for window in self.windows if window.verdict.kind == "slip"),
                self.windows[-1]._replace(verdict=INEXACT),
            ]
        self.is_proportion = 0 < self.answer < 1

    def check(self, given: Any) -> Verdict:
        """Judge a number, or text such as `5/9,410`, `1 in 1,882` or `2^21`."""
        text, number = str(given), given
        if isinstance(given, str):
            text = given if len(given) <= MAX_ANSWER_LENGTH else ""
            for pattern, replacement in REWRITES:
                text = re.sub(pattern, replacement, text)
            number = parse_answer(text := unicodedata.normalize("NFKC", text).strip())
        verdict = super().check(number)
        if verdict.kind == "unreadable":
            return UNREADABLE
        is_bare = verdict.kind == "wrong" and re.match(BARE_PATTERN, text)
        if is_bare and self.is_proportion and super().check(number / 100).kind != "wrong":
            return Verdict("unreadable", PERCENT_MESSAGE.format(text))
        return verdict


def ask(label: str, answer: Any, slips: Slips = ()) -> Question:
    """Display an answer box, and return its Question, whose `check` takes an answer from code.

    >>> question = ask("P(two heads)", 1 / 4, {1 / 3: "HT and TH are different outcomes"})
    {...
    >>> question.check("1 in 4"), question.check(25)
    (Right., Did you mean 25%?)
    """
    question = Exercise(answer, slips)
    if accepted := question.passing_slips():
        raise ValueError(f"slips holds a value that would be accepted as {answer=}: {accepted[0]}")
    if is_static_mode():
        display_bundle({"text/html": render_answer_form(label, question)})
    else:
        values = [question.answer, *(value for value, _ in question.slips)]
        bundle = make_widget_bundle(create_answer_widget(label, question))
        bundle["text/plain"] = f"{label} = ?  (Run this cell for an answer box.)"
        display_bundle(bundle | {FACTS_MIME_TYPE: [f"{value:.7g}" for value in values]})
    return question


def render_answer_form(label: str, question: Exercise) -> str:
    """Return an HTML form that stores each interval's verdict, for answer.js to look up."""
    intervals = [[w.low, w.high, w.verdict.kind, w.verdict.message] for w in question.windows]
    return (
        f'<form class="answer tex2jax_ignore" data-intervals="{escape(json.dumps(intervals))}" '
        f'data-proportion="{json.dumps(question.is_proportion)}">'
        f'<label><span>{escape(label)} =</span> <input type="text" autocomplete="off" '
        'spellcheck="false"></label><button>Check</button><p role="status"></p></form>'
    )


def create_answer_widget(label: str, question: Question) -> Any:
    import ipywidgets as widgets

    field = widgets.Text(layout={"width": "9em"})
    button, feedback = widgets.Button(description="Check", layout={"width": "6em"}), widgets.HTML()

    def check_answer(*_: object) -> None:
        feedback.value = escape(question.check(field.value).message)

    field.observe(lambda _: setattr(feedback, "value", ""), "value")
    field.on_msg(check_answer)  # a text field's only custom message is for the Enter key
    button.on_click(check_answer)
    return widgets.VBox([widgets.HBox([widgets.Label(f"{label} ="), field, button]), feedback])
