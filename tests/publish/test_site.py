"""Search, links, answer boxes, progress and the phone layout, on a small book."""

import re
import shutil
import subprocess
import tarfile
import zipfile
from fractions import Fraction
from xml.etree import ElementTree

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image, ImageColor
from playwright.sync_api import expect

from bayesnb.plots import style
from bayesnb_tools.checks.browser import DESKTOP, load_page, serve_site
from bayesnb_tools.checks.page_checks import check_page
from bayesnb_tools.publish.assets import STATIC_DIRECTORY
from tests.answer_cases import ANSWER_CASES
from tests.book.paths import BOOK
from tests.publish.helpers import run_bayesnb, write_book

pytestmark = [pytest.mark.browser, pytest.mark.build]
CHAPTER, LAB = "book/01-coins.html", "book/labs/dice.html"
PHONE_390 = {"width": 390, "height": 800}
MEASURE_SMALLEST_TEXT = """(picture) => Math.min(...[...picture.querySelectorAll("text")].map(
  (text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a))"""
TOC = """format: jb-book
root: book/intro
parts:
- {caption: I. Chance, chapters: [{file: book/01-coins}, {file: book/labs/dice}]}
- {caption: Reference, chapters: [{file: book/notation}, {file: book/glossary}, {file: book/api},
  {file: book/bibliography}]}
"""
GLOSSARY = """# Glossary

```{glossary}
base rate
  <span lang="ko">기저율</span>. How common a class is.

posterior
  <span lang="ko">사후 확률</span>. A probability after the data. Abbreviated PP.

regularisation
  <span lang="ko">규제 (정칙화)</span>. A penalty.
```
"""
FIGURE = """with figure("A line.", alt="A line.") as ax:
    ax.text(0.5, 0.5, "plottingword", size={size}, url={url!r}, bbox={{"pad": 8}})"""
EXPLORABLE = """def draw(ax, n):
    ax.set_title(f"n is {n}")
explore(draw, n=[1, 2, 3])"""


def make_cell(source, *tags, is_code=False):
    return (new_code_cell if is_code else new_markdown_cell)(source, metadata={"tags": list(tags)})


def make_chapter_cells():
    imports = (
        "from fractions import Fraction\nfrom bayesnb import Distribution, ask, explore, figure"
    )
    yield make_cell(imports, "imports", is_code=True)
    yield make_cell("## Opening\n\nThe base rate, base rate and posterior posterior come later.")
    yield make_cell("## History\n\nA celebrated database. `x <img src=x onerror=alert(1)>` markup.")
    yield make_cell("## Counting\n\nThe **base rate** is a proportion. Use `Distribution.uniform`.")
    yield make_cell("coin = Distribution.uniform('HT')", is_code=True)
    yield make_cell(FIGURE.format(size=10, url="labs/dice.html"), "figure", is_code=True)
    yield make_cell(EXPLORABLE, "figure", is_code=True)
    yield make_cell("It grows: revealword.", "reveal")
    yield make_cell("## Updating\n\nThe **posteriors** follow, as does the **base rate**.")
    for number, (answer, slips, _) in enumerate(ANSWER_CASES, 1):
        yield make_cell(f"**Exercise 1.{number}.** Toss coin{number}.", "exercise")
        code = f"question = ask('x', {answer!r}, {slips!r})"
        yield make_cell(code, "exercise", "answer", is_code=True)
        yield make_cell("Because solutionword.", "solution")
    yield make_cell(FIGURE.format(size=4, url=None), "solution", is_code=True)
    yield make_cell("## Ending\n\nAn endingword.")


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    write_book(root, list(make_chapter_cells()))
    (root / "book/labs").mkdir()
    lab = ["# Dice", "## Penalty\n\nThis is **regularisation**.", "## Further reading\n\nA paper."]
    nbformat.write(new_notebook(cells=[*map(make_cell, lab)]), root / "book/labs/dice.ipynb")
    intro = "# Small book\n\n<!-- live example -->\n\n<!-- from the table of contents -->\n"
    pages = {"intro": intro, "glossary": GLOSSARY, "notation": "# Notation\n\nThe **posterior**."}
    pages["bibliography"] = "# Bibliography\n\n<!-- from the chapters -->\n"
    for name, text in pages.items():
        (root / f"book/{name}.md").write_text(text, encoding="utf-8")
    shutil.copy(BOOK / "api.md", root / "book")
    (root / "_toc.yml").write_text(TOC)
    run_bayesnb("build", cwd=root)
    return root


@pytest.fixture(scope="module")
def site(book):
    return book / "_build/html"


@pytest.fixture(scope="module")
def base_url(site):
    with serve_site(site) as url:
        yield url


@pytest.fixture
def page(browser):
    with browser.new_context(viewport=DESKTOP) as context:
        yield context.new_page()


def read_links(site, page_path, selector):
    soup = BeautifulSoup((site / page_path).read_text("utf-8"), "html.parser")
    return [link["href"] for link in soup.select(f"article {selector}")]


def search_site(page, site, query):
    """Return the results' URLs. The page is opened as a file, so no server is involved."""
    page.goto((site / "search.html").as_uri())
    page.locator(".bd-search-container input").fill(query)
    return [link.get_attribute("href") for link in page.locator("#search-results a").all()]


def submit_answer(page, index, text):
    field = page.locator("form.answer input").nth(index)
    field.fill(text)
    field.press("Enter")
    return page.locator("form.answer [role=status]").nth(index).inner_text()


@pytest.mark.parametrize("page_path", ["book/intro.html", "book/bibliography.html", "search.html"])
def test_generated_page_passes_its_checks(browser, site, base_url, page_path):
    assert check_page(browser, site, base_url, page_path) == []


def test_search_ranks_the_defining_section_first(page, site):
    for query, expected in {
        "base rate": f"{CHAPTER}#counting",
        "Base-rates": f"{CHAPTER}#counting",
        "기저율": f"{CHAPTER}#counting",
        "posterior": f"{CHAPTER}#updating",
        "postirior": f"{CHAPTER}#updating",
        "PP": f"{CHAPTER}#updating",
        "사후": f"{CHAPTER}#updating",
        "사후확률": f"{CHAPTER}#updating",
        "regularization": f"{LAB}#penalty",
        "정칙화": f"{LAB}#penalty",
        "exercise 1.2": f"{CHAPTER}#exercise-1-2",
        "coin3": f"{CHAPTER}#exercise-1-3",
        "endingword": f"{CHAPTER}#ending",
        "endingw": f"{CHAPTER}#ending",
        "endinkword": f"{CHAPTER}#ending",
        "bayes_table": "book/api.html#bayes-table",
    }.items():
        assert search_site(page, site, query)[0] == expected, query
    search_site(page, site, "사후")
    expect(page.locator("#search-results mark").first).to_have_text("posteriors")


def test_search_omits_figure_code_folded_answers_and_parts_of_words(page, site):
    for query in "plottingword", "solutionword", "revealword", "", "(*[":
        assert search_site(page, site, query) == [], query
    assert f"{CHAPTER}#history" not in search_site(page, site, "base rate")


def test_search_shows_text_as_text_and_returns_after_back(page, base_url):
    page.goto(base_url + CHAPTER)
    page.keyboard.press("Control+k")
    page.keyboard.type("onerror\n")
    expect(page.locator("#search-results p")).to_contain_text("<img src=x onerror=alert(1)>")
    page.locator(".bd-search-container input").fill("endingword")
    page.locator("#search-results a").click()
    expect(page.locator("#ending")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#search-results mark")).to_have_text("endingword")


@pytest.mark.download
def test_minisearch_is_the_published_release(tmp_path):
    subprocess.run(["npm", "pack", "--silent", "minisearch@7.3.1"], cwd=tmp_path, check=True)
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as package:
        expected = package.extractfile("package/dist/umd/index.js").read()
    assert (STATIC_DIRECTORY / "search/minisearch.js").read_bytes() == expected


def test_links_run_both_ways(site):
    definitions = ["01-coins.html#counting", "01-coins.html#updating", "labs/dice.html#penalty"]
    assert read_links(site, "book/glossary.html", "dd a") == definitions
    assert read_links(site, "book/notation.html", "strong a") == ["01-coins.html#updating"]
    entries = ["glossary.html#term-base-rate", "glossary.html#term-posterior"]
    assert read_links(site, CHAPTER, "strong a") == entries
    assert read_links(site, LAB, "strong a") == ["../glossary.html#term-regularisation"]
    for selector in "p a:has(code)", ".cell:not(.tag_figure, .tag_solution) pre a":
        assert read_links(site, CHAPTER, selector) == ["api.html#distribution"]
    assert read_links(site, "book/api.html", "#distribution p a") == ["01-coins.html#counting"]
    assert "labs/dice.html" in read_links(site, "book/bibliography.html", "h2 a")


def test_a_figures_box_is_a_link(page, base_url):
    page.goto(base_url + CHAPTER)
    page.get_by_role("link", name="plottingword").click(position={"x": 3, "y": 3})
    page.wait_for_url(base_url + LAB)


def test_the_page_gives_the_expected_feedback(page, base_url):
    page.goto(base_url + CHAPTER)
    for index, (_, _, cases) in enumerate(ANSWER_CASES):
        for expected, texts in cases.items():
            for text in texts:
                assert submit_answer(page, index, text).startswith(expected), text


def test_the_front_page_has_a_live_example_and_the_contents(page, base_url):
    page.goto(base_url + "book/intro.html")
    page.locator(".explorable.ready input").press("End")
    expect(page.locator(".picture")).to_contain_text("about 95 are sick")
    assert submit_answer(page, 0, str(Fraction(95, 95 + 495))) == "Right."
    page.reload()
    expect(page.locator(".progress-panel")).to_contain_text("Right answers so far: 1.")
    expect(page.locator(".book-contents")).to_contain_text(re.compile(r"I\. Chance\s+1\. Coins"))


def test_progress_survives_a_reload_and_a_second_tab_until_reset(page, base_url):
    total = len(ANSWER_CASES)
    page.goto(base_url + CHAPTER)
    (other_tab := page.context.new_page()).goto(base_url + CHAPTER)
    submit_answer(other_tab, 1, "2^21")
    expect(page.locator(".progress-panel")).to_contain_text(f"1 of {total}")
    submit_answer(page, 0, "0.05")
    page.locator("form.answer input").nth(3).fill("0")  # right, but not submitted
    page.reload()
    values = [field.input_value() for field in page.locator("form.answer input").all()]
    assert values[:4] == ["0.05", "2^21", "", "0"]
    feedback = page.locator("form.answer [role=status]").all_inner_texts()
    assert feedback[:4] == ["Not quite: that is the miss rate.", "Right.", "", ""]
    other_tab.goto(base_url + "book/intro.html")
    for container in ".bd-links", ".book-contents":
        expect(other_tab.locator(f"{container} .progress-count")).to_have_text(f"1/{total} right")
    page.get_by_role("button", name="Reset").click()  # Playwright dismisses the confirmation
    expect(page.locator(".progress-panel")).to_contain_text(f"1 of {total}")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Reset").click()
    page.reload()
    assert page.locator("form.answer input").nth(1).input_value() == ""
    expect(other_tab.locator(".progress-count")).to_have_count(0)


def test_the_front_pages_reset_keeps_other_sites_progress(page, base_url):
    page.goto(base_url + CHAPTER)
    page.evaluate("localStorage['bayesnb-progress:/other/book/01-coins'] = 'kept'")
    submit_answer(page, 1, "2^21")
    page.goto(base_url + "book/intro.html")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Reset").click()
    keys = [key for key in page.evaluate("Object.keys(localStorage)") if "progress" in key]
    assert keys == ["bayesnb-progress:/other/book/01-coins"]


def test_answers_are_checked_when_storage_is_full(page, base_url):
    page.goto(base_url + CHAPTER)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('quota') } }")
    assert submit_answer(page, 1, "2^21") == "Right."
    expect(page.locator(".progress-panel")).to_contain_text("cannot save")


def test_a_predictions_answer_is_folded_until_asked_for(page, base_url):
    page.goto(base_url + CHAPTER)
    assert not page.get_by_text("revealword").is_visible()
    page.get_by_text("Check your prediction").click()
    assert page.get_by_text("revealword").is_visible()


def test_figures_span_a_phone_and_open_enlarged(page, base_url):
    page.set_viewport_size(PHONE_390)
    load_page(page, base_url + CHAPTER)
    pictures = page.locator(".picture").all()
    assert [(p.bounding_box()["x"], p.bounding_box()["width"]) for p in pictures] == [(0, 390)] * 3
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    sizes = [picture.evaluate(MEASURE_SMALLEST_TEXT) for picture in pictures]
    assert min(sizes[:2]) >= 10 > sizes[2]
    page.get_by_role("button", name="Enlarge").nth(2).click()
    assert page.locator("dialog .picture").evaluate(MEASURE_SMALLEST_TEXT) >= 14
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Enlarge").nth(1).click()
    page.locator("dialog .explorable input").press("End")
    page.get_by_role("button", name="Close").click()
    expect(page.locator("article .explorable")).to_contain_text("n is 3")
    expect(page.locator("article .picture")).to_have_count(3)


def test_a_figure_downloads_as_svg_and_png_in_the_light_theme(page, base_url):
    page.emulate_media(color_scheme="dark")
    load_page(page, base_url + CHAPTER)
    page.get_by_role("button", name="Enlarge").nth(1).click()
    page.locator("dialog .explorable input").press("End")
    files = {}
    for extension in "svg", "png":
        with page.expect_download() as event:
            page.get_by_role("button", name=f"Download {extension}").click()
        assert event.value.suggested_filename == f"01-coins-explorable-1.{extension}"
        files[extension] = event.value.path()
    assert "n is 3" in ElementTree.parse(files["svg"]).getroot().itertext()
    assert "var(" not in files["svg"].read_text("utf-8")
    image = Image.open(files["png"]).convert("RGBA")
    assert image.width == 300 * style.WIDTH and image.getpixel((1, 1)) == (255, 255, 255, 255)
    assert ImageColor.getcolor(style.INK, "RGBA") in {color for _, color in image.getcolors(10**6)}


def test_the_contents_drawer_closes_after_a_choice(page, base_url):
    page.set_viewport_size(PHONE_390)
    page.goto(base_url + CHAPTER)
    page.locator(".bd-header-article .secondary-toggle").click()
    page.locator("dialog[open]").get_by_role("link", name="Updating").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#updating > h2")).to_be_in_viewport()


def test_a_slider_an_answer_box_and_the_search_work_in_firefox(base_url):
    from selenium import webdriver
    from selenium.webdriver.common.keys import Keys
    from selenium.webdriver.support.wait import WebDriverWait

    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (firefox and (geckodriver := shutil.which("geckodriver"))):
        pytest.skip("Firefox and geckodriver must be on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = firefox
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:

        def find_element(selector):
            wait = WebDriverWait(driver, 60)
            return wait.until(lambda _: driver.find_element("css selector", selector))

        driver.get(base_url + CHAPTER)
        find_element(".explorable.ready input").send_keys(Keys.END)
        assert "n is 3" in find_element(".explorable .picture").get_attribute("textContent")
        find_element("form.answer input").send_keys("1 in 1,882", Keys.ENTER)
        driver.refresh()
        assert find_element("form.answer [role=status]").text == "Right."
        driver.get(f"{base_url}search.html?q=사후")
        assert find_element("#search-results a").get_attribute("href").endswith("#updating")


def test_a_rebuild_reads_only_the_edited_page_and_updates_links_and_search(book, site, page):
    def rebuild_after_edit(path, old, new):
        original = path.read_text("utf-8")
        path.write_text(original.replace(old, new), "utf-8")
        output = run_bayesnb("build", cwd=book)
        assert "0 added, 1 changed, 0 removed" in output
        return original

    chapter, glossary = book / "book/01-coins.ipynb", book / "book/glossary.md"
    lab_write_time = (site / LAB).stat().st_mtime_ns
    original = rebuild_after_edit(chapter, "An endingword", "A newword, **regularisation**")
    assert read_links(site, "book/glossary.html", "dd a")[2] == "01-coins.html#ending"
    assert search_site(page, site, "newword") == [f"{CHAPTER}#ending"]
    rebuild_after_edit(glossary, "A penalty", "A cost")
    archive = zipfile.ZipFile(site / "downloads/notebooks.zip")
    downloaded_glossary = archive.read("glossary.md").decode()
    assert "A cost" in downloaded_glossary and downloaded_glossary.endswith("</div>")
    assert (site / LAB).stat().st_mtime_ns == lab_write_time
    rebuild_after_edit(chapter, chapter.read_text("utf-8"), original)
