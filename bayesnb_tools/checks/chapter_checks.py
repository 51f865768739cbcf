"""Static checks of a saved chapter. Each `check_` function produces one message for each error."""

import builtins
import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from symtable import SymbolTable, symtable

from nbformat import NotebookNode

from bayesnb_tools.checks.quoted_numbers import check_quoted_numbers
from bayesnb_tools.publish.cells import (
    get_code_cells,
    get_published_cells,
    get_role,
    get_tags,
    parse_title_label,
)

VALID_TAGS = {"imports", "figure", "exercise", "answer", "solution", "numbers", "reveal", "try-it"}
UNROUNDED_FLOAT = re.compile(r"\d+\.\d{11,}")
MYST_SYNTAX = re.compile(r"^\s*(?:```|:::)\{|^:::|\{[a-z:]+\}`|^\([\w-]+\)=", re.MULTILINE)


def check_execution(notebook: NotebookNode) -> Iterator[str]:
    """Require one complete run, since nbval passes a notebook that has no saved outputs."""
    counts = [cell.execution_count for cell in get_code_cells(notebook)]
    if counts != list(range(1, len(counts) + 1)):
        yield "it was not saved after one run from top to bottom; run `bayesnb refresh`"
    for cell in get_code_cells(notebook):
        if "NBVAL_" in cell.source or any(tag.startswith("nbval") for tag in get_tags(cell)):
            yield f"a cell disables nbval: {cell.source[:50]!r}"


def check_outputs(notebook: NotebookNode) -> Iterator[str]:
    """Reject errors, warnings and unrounded floats, whose last digits differ between machines."""
    for cell in get_code_cells(notebook):
        for output in cell.outputs:
            bundle = output.get("data", {})
            text = output.get("text") or bundle.get("text/plain", "")
            if output.output_type == "error" or output.get("name") == "stderr":
                yield f"a cell shows an error or a warning: {(text or cell.source)[:200]}"
            if "text/markdown" not in bundle and (match := UNROUNDED_FLOAT.search(text)):
                yield f"a cell prints {match[0]}; round it"


def check_markdown(notebook: NotebookNode) -> Iterator[str]:
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and (match := MYST_SYNTAX.search(cell.source)):
            yield f"the MyST syntax {match[0]!r} would show as raw text in JupyterLab"


def check_exercises(notebook: NotebookNode) -> Iterator[str]:
    """Require exercises numbered from the title's label, each followed by a collapsed solution."""
    chapter_number = parse_title_label(notebook) or "1"
    groups = [(role, list(run)) for role, run in groupby(get_published_cells(notebook), get_role)]
    number = 0
    for (role, cells), (next_role, _) in pairwise([*groups, ("text", [])]):
        if role == "exercise":
            number += 1
            if not re.match(rf"\*\*Exercise {chapter_number}\.{number}\b", cells[0].source):
                yield f"exercise {chapter_number}.{number} begins {cells[0].source[:30]!r}"
            exercise_count = sum(cell.source.startswith("**Exercise") for cell in cells)
            if next_role != "solution" or exercise_count > 1:
                yield f"exercise {chapter_number}.{number} has no solution"
    for cell in notebook.cells:
        is_hidden = cell.metadata.get("jupyter", {}).get("source_hidden")
        reveals_answer = get_role(cell) == "solution" or "= ask(" in cell.source
        if reveals_answer and not (is_hidden or cell.source.startswith("<details>")):
            yield f"an answer is not collapsed: {cell.source[:50]!r}"


def check_tags(notebook: NotebookNode) -> Iterator[str]:
    """Require valid tags, a tag on each figure, and answer boxes named after their exercises."""
    number = ""
    for cell in notebook.cells:
        if unknown := set(get_tags(cell)) - VALID_TAGS:
            yield f"there is no tag {min(unknown)!r}; the tags are {', '.join(sorted(VALID_TAGS))}"
        if cell.cell_type == "markdown":
            if match := re.match(r"\*\*Exercise \w+\.(\d+)", cell.source):
                number = match[1]
        elif re.search(r"(?m)^(with figure|explore)\(", cell.source) and not get_tags(cell):
            yield f"a cell that draws lacks the tag 'figure': {cell.source[:50]!r}"
        elif (match := re.search(r"(\w+) = ask\(", cell.source)) and match[1] != f"ex{number}":
            yield f"the answer box {match[1]} should be named ex{number}, after its exercise"


def check_hidden_definitions(notebook: NotebookNode) -> Iterator[str]:
    """Reject visible code that uses a name which was last assigned in a collapsed cell."""
    hidden_names: set[str] = set()
    for cell in get_code_cells(notebook):
        table = symtable(cell.source, "cell", "exec")
        assigned_names = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_local()}
        if {"figure", "numbers", "answer"}.intersection(get_tags(cell)):
            hidden_names |= assigned_names
            continue
        hidden_names -= assigned_names
        for name in sorted(hidden_names & find_referenced_globals(table)):
            yield f"visible code uses {name}, which only a collapsed cell defines"


def check_try_it_cells(notebook: NotebookNode) -> Iterator[str]:
    """Reject a `try-it` cell that uses a name from another cell, since a page runs it alone."""
    for cell in get_code_cells(notebook):
        if "try-it" in get_tags(cell):
            table = symtable(cell.source, "cell", "exec")
            defined = {s.get_name() for s in table.get_symbols() if s.is_local()}
            for name in sorted(find_referenced_globals(table) - defined - set(dir(builtins))):
                yield f"a try-it cell uses {name}, which it does not define"


def find_referenced_globals(table: SymbolTable) -> set[str]:
    names = {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return names.union(*map(find_referenced_globals, table.get_children()))


def check_notebook(notebook: NotebookNode) -> list[str]:
    """Run every check that needs no kernel."""
    return [
        *check_execution(notebook),
        *check_outputs(notebook),
        *check_markdown(notebook),
        *check_exercises(notebook),
        *check_tags(notebook),
        *check_hidden_definitions(notebook),
        *check_try_it_cells(notebook),
        *check_quoted_numbers(notebook),
    ]
