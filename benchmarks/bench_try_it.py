"""A Try-it cell against JupyterLite: the same code, on the same Pyodide, served on loopback.

JupyterLite gets empty packages for SciPy, pandas and matplotlib, which shortens its start.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import nbformat
import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import Page

from bayesnb_tools.checks.browser import launch_chromium, serve_site
from bayesnb_tools.publish.refresh import NOTEBOOK_METADATA
from benchmarks.timing import MIN_ROUNDS, Row
from tests.publish.helpers import run_bayesnb
from tests.publish.pyodide_runtime import build_runtime

ROOT = Path(__file__).parents[1]
TIMEOUT_MS = 300_000
LATER_RUN_COUNT = 9
SOURCE = """from bayesnb import datasets, read_bif

network = read_bif(datasets.path("asia.bif"))
posterior = network.query("lung", {"xray": "yes", "smoke": "yes"})
print(f"P(lung cancer) = {posterior['yes']:.3f}")"""
# Returns the seconds from the click on Run until the page has the result.
MEASURE_RUN = """() => new Promise((resolve, reject) => {
  const cell = document.querySelector(".try-it"), start = performance.now();
  new MutationObserver(() => {
    if (cell.dataset.state === "finished") resolve((performance.now() - start) / 1000);
    if (cell.dataset.state === "error") reject(new Error(cell.innerText));
  }).observe(cell, { attributes: true });
  cell.querySelector(".run").click();
})"""


def build_site(directory: Path) -> Path:
    """Build a book whose only page has `SOURCE` as a Try-it cell, and return the site's path."""
    config = yaml.safe_load((ROOT / "_config.yml").read_bytes())
    config["sphinx"]["config"]["pyodide_url"] = "./../runtime/pyodide.mjs"
    (directory / "_config.yml").write_text(yaml.safe_dump(config))
    (directory / "_toc.yml").write_text("format: jb-book\nroot: book/query\n")
    cells = [new_markdown_cell("# Query"), new_code_cell(SOURCE, metadata={"tags": ["try-it"]})]
    (directory / "book").mkdir()
    notebook = new_notebook(cells=cells, metadata=NOTEBOOK_METADATA)
    nbformat.write(notebook, directory / "book/query.ipynb")
    run_bayesnb("build", cwd=directory)  # this captures the log, which would break the table
    build_runtime(directory / "_build/html/runtime")
    return directory / "_build/html"


def measure_jupyterlite(page: Page, base_url: str) -> float:
    """Return the seconds from opening JupyterLite to its result, with no delay by the reader."""
    start = time.perf_counter()
    page.goto(f"{base_url}lite/lab/index.html?path=query.ipynb", wait_until="commit")
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.context?.isReady")
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    page.wait_for_function("document.querySelector('.jp-OutputArea')?.innerText.includes('= 0.')")
    return time.perf_counter() - start


def run_benchmarks() -> Iterator[Row]:
    first_times, later_times, peer_times = [], [], []
    with (
        TemporaryDirectory() as directory,
        serve_site(build_site(Path(directory))) as base_url,
        launch_chromium() as browser,
    ):
        # Each page has its own browser context, and so an empty cache.
        for _ in range(MIN_ROUNDS):
            with browser.new_page() as page:
                page.goto(f"{base_url}book/query.html")
                first_times.append(page.evaluate(MEASURE_RUN))
                later_times += [page.evaluate(MEASURE_RUN) for _ in range(LATER_RUN_COUNT)]
            with browser.new_page() as page:
                page.set_default_timeout(TIMEOUT_MS)
                peer_times.append(measure_jupyterlite(page, base_url))
    yield Row("Try-it cell: first result", min(first_times), "JupyterLite", min(peer_times))
    yield Row("Try-it cell: later results, median", median(later_times), "budget", 0.1, 1)
