"""Read a chapter's cells, and convert them for myst-nb. docs/writing.md describes the tags."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import count, groupby
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from bayesnb.interactive.figures import CAPTION_PREFIX

MYST_TAGS = {"imports": "hide-input", "figure": "hide-input", "answer": "remove-input"}
# JupyterLab and Colab show this first line in place of a collapsed cell's code.
TITLE_PREFIX = "# @title "
# The comments that tie the numbers in a cell's prose to their sources, by cell type.
BINDING_COMMENTS = {
    "markdown": re.compile(r"(?s)\s*<!-- numbers\b(.*?)-->"),
    "code": re.compile(r"(?m)\n*^# numbers: (.*)"),
}
EXERCISE_LABEL = re.compile(r"Exercise [A-Z\d]+(?:\.\d+)*")
# matplotlib puts a label's box before the label's link, outside it.
SVG_LINK = re.compile(r'(<g><path [^>]*/></g>)?<a xlink:href=("[^"]*")[^>]*>')
WRAPPER_TAGS = {
    "exercise": ('<div class="exercise">', "</div>"),
    "solution": ('<details class="solution"><summary>Solution</summary>', "</details>"),
    "reveal": ('<details class="reveal"><summary>Check your prediction</summary>', "</details>"),
}


def read_notebook(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def read_cell_sources(path: Path) -> list[NotebookNode]:
    """Return cells that have only a type and a source, without nbformat's slow validation."""
    cells = json.loads(path.read_bytes())["cells"]
    return [NotebookNode(cell_type=c["cell_type"], source="".join(c["source"])) for c in cells]


def get_code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def get_published_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if "numbers" not in get_tags(cell)]


def get_tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def get_role(cell: NotebookNode) -> str:
    """Return "solution", "exercise" or "reveal" if the cell has that tag, and otherwise "text"."""
    roles = ("solution", "exercise", "reveal")
    return next((tag for tag in roles if tag in get_tags(cell)), "text")


def strip_details(source: str) -> str:
    """Remove the details element that collapses a Markdown solution in a notebook."""
    match = re.fullmatch(r"\s*<details>\s*<summary>.*?</summary>(.*)</details>\s*", source, re.S)
    return match[1].strip() if match else source


def split_bindings(cell: NotebookNode) -> tuple[str, list[str]]:
    """Return the cell's source without its `BINDING_COMMENTS`, and the lines that they hold."""
    pattern = BINDING_COMMENTS["code" if cell.cell_type == "code" else "markdown"]
    lines = "\n".join(pattern.findall(cell.source)).splitlines()
    return pattern.sub("", cell.source), [line.strip() for line in lines if line.strip()]


def strip_title(source: str) -> str:
    return source.partition("\n")[2] if source.startswith(TITLE_PREFIX) else source


def extract_captions(cells: list[NotebookNode], number_prefix: str) -> Iterator[NotebookNode]:
    """Yield the cells, with each caption output moved to a numbered cell, where its TeX renders."""
    numbers = count(1)
    for cell in cells:
        yield cell
        for output in list(cell.get("outputs", [])):
            text = output.get("data", {}).get("text/markdown", "")
            if text.startswith(CAPTION_PREFIX):
                cell.outputs.remove(output)
                label = f"**Figure {number_prefix}{next(numbers)}.** "
                caption = label + text.removeprefix(CAPTION_PREFIX)
                source = f":::{{container}} figure-caption\n{caption}\n:::"
                yield new_markdown_cell(source, metadata={"tags": [get_role(cell)]})


def wrap_exercises(cells: Iterable[NotebookNode]) -> Iterator[NotebookNode]:
    """Yield the cells, with each run of cells of one role inside its `WRAPPER_TAGS`."""
    for role, group in groupby(cells, get_role):
        if role == "text":
            yield from group
        else:
            start, end = (f"```{{raw}} html\n{tag}\n```" for tag in WRAPPER_TAGS[role])
            yield from (new_markdown_cell(start), *group, new_markdown_cell(end))


def expose_figure_links(html: str) -> str:
    """Make a figure's links, from matplotlib's `url`, open in place and reach screen readers."""
    if not SVG_LINK.search(html):
        return html
    html = html.replace('role="img"', 'role="group"', 1).replace(' aria-hidden="true"', "", 1)
    return SVG_LINK.sub(r"<a href=\2>\1", html)


def parse_title_label(notebook: NotebookNode) -> str | None:
    """Return the number or letter of a title such as "# 4. Tests" or "# Lab B. PyMC"."""
    match = notebook.cells and re.match(r"# (?:Lab )?(\d+|[A-Z])\. ", notebook.cells[0].source)
    return match[1] if match else None


def convert_for_myst(notebook: NotebookNode) -> None:
    """Convert an executed notebook in place. Figures take the number or letter of its title."""
    cells = get_published_cells(notebook)
    for cell in cells:
        tags = get_tags(cell)
        cell.metadata["tags"] = tags + [MYST_TAGS[tag] for tag in tags if tag in MYST_TAGS]
        cell.metadata.pop("jupyter", None)  # or myst-nb would collapse the cell twice
        cell.source = strip_title(split_bindings(cell)[0])
        if "solution" in tags or "reveal" in tags:
            cell.source = strip_details(cell.source)
        if "imports" in tags:
            cell.metadata["mystnb"] = {"code_prompt_show": "Show the imports"}
        for output in cell.get("outputs", []):
            if html := output.get("data", {}).get("text/html"):
                output.data["text/html"] = expose_figure_links(html)
    label = parse_title_label(notebook)
    notebook.cells = list(wrap_exercises(extract_captions(cells, f"{label}." if label else "")))
