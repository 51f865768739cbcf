"""JupyterLite in Chromium, under a sub-path, with a Pyodide runtime that the test serves."""

import csv
import re
import shutil
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from playwright.sync_api import expect

from bayesnb_tools.checks.browser import serve_site
from tests.book.paths import ROOT
from tests.publish.helpers import (
    LOCAL_PYODIDE_URL,
    TIMEOUT_MS,
    add_page,
    click_menu_item,
    make_exercise_cells,
    open_page,
    run_all_cells,
    run_bayesnb,
    submit_answer,
    write_book,
)
from tests.publish.lite_harness import run_notebook_in_lite, serve_with_runtime
from tests.publish.pyodide_runtime import STUB_PACKAGES

pytestmark = [pytest.mark.browser, pytest.mark.build, pytest.mark.download]
GLOSSARY = "# Glossary\n\n```{glossary}\nprior\n  $P(H) = P(H, D) + P(H, D^c)$.\n```"
SECTIONS = "## First section\n\n" + "Text.\n\n" * 80 + "## Last section's title\n\nThe **prior**."
DELAY_GLOSSARY = """Object.defineProperty(window, "jupyterapp", { configurable: true, set(app) {
  const { contents } = app.serviceManager, get = contents.get.bind(contents);
  contents.get = async (path, options) => {
    if (path === "glossary.md") await new Promise((resolve) => setTimeout(resolve, 3000));
    return get(path, options);
  };
  Object.defineProperty(window, "jupyterapp", { value: app });
} })"""
SLIDER_CODE = """import ipywidgets
slider, square = ipywidgets.SelectionSlider(options=[2, 3]), ipywidgets.Label()
slider.observe(lambda _: setattr(square, "value", f"square {slider.value**2}"), "index")
ipywidgets.VBox([slider, square])"""


@pytest.fixture(scope="module")
def small_site(pyodide_runtime, tmp_path_factory):
    directory = tmp_path_factory.mktemp("lite")
    int32_checks = Path(__file__).with_name("int32_checks.py").read_text(encoding="utf-8")
    cells = [*make_exercise_cells(), new_code_cell(SLIDER_CODE), new_code_cell(int32_checks)]
    write_book(directory, cells, pyodide_url=LOCAL_PYODIDE_URL)
    saved_output = new_output("stream", name="stdout", text="saved result\n")
    add_page(directory, "saved.ipynb", [new_code_cell("print(6 * 7)", outputs=[saved_output])])
    caption = new_output("display_data", {"text/markdown": "A caption\nof two lines."})
    cells = [new_code_cell("pass", outputs=[caption]), new_markdown_cell(SECTIONS)]
    add_page(directory, "sections.ipynb", cells)
    # This cell passes the build, and raises only in the browser.
    source = "import sys\nassert sys.platform != 'emscripten', 'planted'"
    add_page(directory, "faulty.ipynb", [new_code_cell(source), new_code_cell("print(1)")])
    add_page(directory, "glossary.md", GLOSSARY)
    add_page(directory, "api.md", (ROOT / "book/api.md").read_text(encoding="utf-8"))
    run_bayesnb("build", cwd=directory)
    shutil.copytree(pyodide_runtime, directory / "_build/html/runtime")
    return directory / "_build/html"


@pytest.fixture(scope="module")
def lite(browser, small_site):
    """The page that "Run in browser" opens, with all cells run, and the URLs requested."""
    # JupyterLab renders only the cells inside the viewport.
    with (
        serve_site(small_site) as base_url,
        browser.new_context(viewport={"width": 1200, "height": 4000}) as context,
    ):
        urls = []
        context.set_default_timeout(TIMEOUT_MS)
        context.on("request", lambda request: urls.append(request.url))
        context.route(lambda url: not url.startswith(base_url), lambda route: route.abort())
        page = context.new_page()
        page.goto(base_url + "book/01-coins.html", wait_until="networkidle")
        urls_before_click = urls.copy()
        with context.expect_page() as new_page:
            page.get_by_role("link", name="Run in browser").click()
        run_all_cells(new_page.value)
        yield SimpleNamespace(
            page=new_page.value, base_url=base_url, urls_before_click=urls_before_click, urls=urls
        )


def test_runtime_is_requested_only_after_the_click(lite):
    assert not [url for url in lite.urls_before_click if "/runtime/" in url or "/lite/" in url]
    assert all(any(f"/runtime/{name}-" in url for url in lite.urls) for name in STUB_PACKAGES)
    hosts = {urlsplit(url.removeprefix("blob:")).netloc for url in lite.urls}
    assert hosts == {urlsplit(lite.base_url).netloc}


def test_results_are_correct_with_32_bit_integers(lite):
    expect(lite.page.get_by_text("Passed with 32-bit integers")).to_be_visible()


def test_widgets_respond_and_the_solution_stays_collapsed(lite):
    page = lite.page
    submit_answer(page, "25%", "Right.")
    page.locator(".noUi-handle").press("ArrowRight")
    expect(page.get_by_text("square 9")).to_be_visible()
    assert not page.get_by_text("one in 4").is_visible()
    page.locator(".bayesnb-fold summary").click()
    expect(page.get_by_text("one in 4")).to_be_visible()


def test_homework_is_uploaded_answered_downloaded_and_graded(lite, tmp_path):
    page = lite.page
    options = ["--problems", ROOT / "problems", "--out", "hw", "--pool", 5]
    run_bayesnb("assign", "4.1", *options, cwd=tmp_path)
    page.locator(".jp-FileBrowser").wait_for()
    with page.expect_file_chooser() as chooser:
        page.locator("[title='Upload Files']").first.click()
    chooser.value.set_files(tmp_path / "hw/student/hw.ipynb")
    page.locator(".jp-DirListing-item", has_text="hw.ipynb").dblclick()
    formula = (
        "(p := percent_faulty * sensitivity) / (p + (100 - percent_faulty) * (1 - specificity))"
    )
    for assignment, value in [("STUDENT_ID =", '"ada"'), ("answer_flagged_weld =", formula)]:
        editor = page.locator(".jp-CodeCell .cm-content:visible", has_text=assignment)
        editor.fill(f"{assignment} {value}")
    run_all_cells(page)
    expect(page.get_by_text("Every answer is there")).to_be_visible()
    click_menu_item(page, "File", "Save Notebook")
    expect(page.locator(".lm-TabBar-tab.jp-mod-current.jp-mod-dirty")).to_have_count(0)
    with page.expect_download() as download:
        click_menu_item(page, "File", "Download")
    download.value.save_as(tmp_path / "submissions/ada.ipynb")
    run_bayesnb("grade", "hw", "submissions", "--unconfined", "--jobs", 1, cwd=tmp_path)
    (row,) = csv.DictReader((tmp_path / "hw/grades.csv").read_text("utf-8-sig").splitlines())
    assert (row["student"], row["status"]) == ("ada", "graded")
    assert float(row["score"]) == float(row["max_score"]) > 0


@pytest.mark.parametrize(
    "name, selector, text", [("glossary.md", "dt", "prior"), ("api.md", "h3", "Distribution")]
)
def test_generated_page_is_readable(lite, name, selector, text):
    lite.page.locator(".jp-DirListing-item", has_text=name).dblclick()
    viewer = lite.page.locator(".jp-MarkdownViewer:visible")
    expect(viewer.locator(selector, has_text=text).first).to_be_visible()
    assert "<span" not in viewer.inner_text()


def test_glossary_has_formulas_and_links_to_a_section_that_the_contents_list(browser, small_site):
    with serve_site(small_site) as base_url, open_page(browser, base_url) as page:
        page.goto(base_url + "lite/lab/index.html?path=glossary.md")
        viewer = page.locator(".jp-MarkdownViewer")
        expect(viewer.locator("mjx-container")).to_have_count(1)
        assert "$" not in viewer.inner_text()
        viewer.get_by_role("link", name="Last section").click()
        expect(page.locator(".jp-Notebook h2", has_text="Last section")).to_be_in_viewport()
        page.evaluate("jupyterapp.commands.execute('toc:show-panel')")
        expect(page.locator(".jp-TableOfContents")).to_contain_text("First section")


def test_requested_notebook_is_in_front_of_a_slowly_restored_tab(browser, small_site):
    with serve_site(small_site) as base_url, open_page(browser, base_url) as page:
        page.goto(base_url + "lite/lab/index.html?path=glossary.md")
        expect(page.locator(".jp-MarkdownViewer dt")).to_be_visible()
        page.wait_for_timeout(3000)  # JupyterLab saves its layout after a delay
        page.add_init_script(DELAY_GLOSSARY)
        page.goto(base_url + "lite/lab/index.html?path=saved.ipynb")
        tabs = page.locator("#jp-main-dock-panel .lm-TabBar-tab")
        expect(tabs.filter(has_text="glossary.md")).to_be_visible()
        page.evaluate("jupyterapp.restored.then(() => new Promise((f) => setTimeout(f, 1000)))")
        assert tabs.and_(page.locator(".lm-mod-current")).inner_text() == "saved.ipynb"


def test_notebook_fills_a_phone(browser, small_site):
    with serve_site(small_site) as base_url, open_page(browser, base_url) as page:
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto(base_url + "lite/lab/index.html?path=saved.ipynb")
        expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle")
        assert page.locator(".jp-Notebook").bounding_box()["width"] > 300


def test_reopened_notebook_shows_text_for_a_dead_widget(lite):
    page = lite.page
    page.locator(".lm-TabBar-tab", has_text="01-coins.ipynb").first.click()
    fallback = page.locator(".bayesnb-fallback")
    expect(fallback).to_be_hidden()
    page.evaluate("jupyterapp.commands.execute('docmanager:save-all')")
    page.goto(lite.base_url + "lite/lab/index.html?path=01-coins.ipynb")
    expect(page.locator("#jp-main-statusbar")).to_contain_text("| Idle")
    expect(
        page.get_by_text("Run this cell for an answer box").locator("visible=true")
    ).to_have_count(1)


def test_harness_passes_a_numpy_notebook_and_reports_a_faulty_one(browser, small_site, tmp_path):
    with serve_with_runtime(small_site, tmp_path, LOCAL_PYODIDE_URL) as base_url:
        assert run_notebook_in_lite(browser, base_url, "01-coins.ipynb") == []
        assert run_notebook_in_lite(browser, base_url, "faulty.ipynb") == [
            "code cell 1: <class 'AssertionError'>: planted",
            "code cell 2 was not executed",
        ]


@pytest.mark.parametrize(
    "missing_files, expected_cause",
    [
        ("*", "HTTP 404|pyodide.mjs"),
        ("pyodide.asm.wasm", "pyodide.asm.wasm gave HTTP 404"),
        ("micropip-*", "micropip"),
        ("pandas-*", "not downloaded: pandas"),
    ],
)
def test_failed_start_is_reported_and_erases_no_output(
    browser, small_site, tmp_path, missing_files, expected_cause
):
    with (
        serve_with_runtime(small_site, tmp_path, LOCAL_PYODIDE_URL) as base_url,
        open_page(browser, base_url) as page,
    ):
        for path in (tmp_path / "html/runtime").glob(missing_files):
            path.unlink()
        page.goto(base_url + "lite/lab/index.html?path=saved.ipynb")
        expect(page.get_by_text("saved result")).to_be_visible()
        click_menu_item(page, "Run", "Run All Cells")
        report = page.locator("#startup-report")
        expect(report).to_contain_text("Python did not load from 127.0.0.1")
        expect(report).to_contain_text(re.compile(expected_cause))
        report.get_by_role("button", name="Close").click()
        page.locator(".jp-CodeCell .cm-content").press("Shift+Enter")
        expect(report).to_be_visible()
        assert page.get_by_text("saved result").is_visible()
        assert "*" not in page.locator(".jp-CodeCell .jp-InputPrompt").inner_text()


def test_chapter_is_restored_and_runs_once_the_runtime_is_back(browser, small_site, tmp_path):
    with (
        serve_with_runtime(small_site, tmp_path, LOCAL_PYODIDE_URL) as base_url,
        open_page(browser, base_url) as page,
    ):
        (tmp_path / "html/runtime").rename(tmp_path / "runtime")
        page.goto(base_url + "lite/lab/index.html?path=saved.ipynb")
        editor = page.locator(".jp-CodeCell .cm-content:visible")
        expect(editor).to_have_text("print(6 * 7)")
        editor.fill("my_work = 1")
        click_menu_item(page, "Edit", "Clear Outputs of All Cells")
        expect(page.get_by_text("saved result")).to_have_count(0)
        page.get_by_role("button", name="Restore the original chapter").click()
        expect(page.locator("#startup-report")).to_contain_text("Your version is now")
        expect(editor).to_have_text("print(6 * 7)")
        expect(page.get_by_text("saved result")).to_be_visible()
        page.locator(".jp-DirListing-item", has_text=re.compile("copy", re.I)).dblclick()
        expect(editor).to_have_text("my_work = 1")
        click_menu_item(page, "File", "Restore the Original Chapter")
        expect(page.locator("#startup-report")).to_contain_text("was not restored")

        page.locator(".jp-DirListing-item", has_text="saved.ipynb").dblclick()
        expect(editor).to_have_text("print(6 * 7)")
        editor.press("Shift+Enter")
        (tmp_path / "runtime").rename(tmp_path / "html/runtime")
        with page.expect_navigation():
            page.get_by_role("button", name="Try again").click()
        run_all_cells(page)
        expect(page.locator(".jp-OutputArea-output:visible")).to_have_text("42")
