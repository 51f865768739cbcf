"""The buttons under a chapter's title, with and without a repository URL."""

import json
from types import SimpleNamespace

import nbformat
import pytest
from bs4 import BeautifulSoup
from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL
from sphinx.errors import ConfigError

from bayesnb_tools.publish.cells import read_notebook
from bayesnb_tools.publish.execute import execute_notebook
from bayesnb_tools.publish.launch import JUPYTER_BOOK_DEFAULT_URL, parse_site_url
from tests.book.paths import BOOK, NOTEBOOKS
from tests.publish.helpers import (
    LOCAL_PYODIDE_URL,
    add_page,
    make_exercise_cells,
    run_bayesnb,
    write_book,
)


def read_launch_links(path):
    soup = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
    return {link.text: link["href"] for link in soup.select("nav.launch a")}


def make_config(url, base_url=""):
    return SimpleNamespace(html_theme_options={"repository_url": url}, html_baseurl=base_url)


@pytest.mark.build
@pytest.mark.parametrize("chapter", NOTEBOOKS, ids=lambda path: path.stem)
def test_chapter_links_to_jupyterlite_and_its_download(site, chapter):
    page = site / "book" / chapter.relative_to(BOOK).with_suffix(".html")
    links = read_launch_links(page)
    if chapter.parent.name == "labs":
        assert "Run in browser" not in links
    else:
        assert links["Run in browser"] == f"../lite/lab/index.html?path={chapter.name}"
        assert read_notebook(site / "lite/files" / chapter.name) == read_notebook(chapter)
    download = read_notebook(page.parent / links["Download notebook"])
    assert download.cells[1:] == read_notebook(chapter).cells


@pytest.mark.build
def test_pyodide_version_matches_the_kernel(site):
    settings = json.loads((site / "lite/jupyter-lite.json").read_bytes())["jupyter-config-data"]
    (kernel,) = settings["litePluginSettings"].values()
    assert kernel["pyodideUrl"] == f"{PYODIDE_CDN_URL}/pyodide.mjs"


@pytest.mark.build
def test_repository_url_enables_colab_and_the_install_cell(tmp_path):
    site = tmp_path / "_build/html"

    def build_with_urls(**urls):
        write_book(tmp_path, make_exercise_cells(), **urls)
        add_page(tmp_path, "labs/pymc.ipynb", [])
        run_bayesnb("build", cwd=tmp_path)
        download = read_notebook(site / "_sources/book/01-coins.ipynb")
        return read_launch_links(site / "book/01-coins.html"), download

    repository_url = "https://github.com/owner/name.git"
    links, download = build_with_urls(repository_url=repository_url, pyodide_url=LOCAL_PYODIDE_URL)
    colab = "https://colab.research.google.com/github/owner/name/blob/gh-pages/"
    assert links["Open in Colab"] == f"{colab}_sources/book/01-coins.ipynb"
    (wheel,) = site.glob("downloads/*.whl")
    assert download.cells[0].source.endswith(
        f" https://owner.github.io/name/downloads/{wheel.name}"
    )
    nbformat.validate(download)
    execute_notebook(download, tmp_path, "notebook")
    assert download.cells[0].outputs == [] and download.cells[-1].outputs[0].text == "one in 4\n"
    lab_links = read_launch_links(site / "book/labs/pymc.html")
    assert "Run in browser" in links and list(lab_links) == ["Download notebook", "Open in Colab"]
    assert (site / "book/labs" / lab_links["Download notebook"]).exists()

    links, download = build_with_urls()
    assert list(links) == ["Download notebook"] and "github" not in str(download)
    assert "github.com" not in (site / "book/01-coins.html").read_text("utf-8")


@pytest.mark.parametrize(
    "url, base_url, expected",
    [
        ("", "", ""),
        (None, "", ""),
        (JUPYTER_BOOK_DEFAULT_URL, "", ""),
        ("https://github.com/Owner/Book/", "", "https://owner.github.io/Book/"),
        ("https://github.com/Owner/owner.github.io", "", "https://owner.github.io/"),
        ("https://github.com/owner/book", "https://example.org/~me", "https://example.org/~me/"),
    ],
)
def test_site_url_follows_the_configuration(url, base_url, expected):
    assert parse_site_url(make_config(url, base_url)) == expected


@pytest.mark.parametrize(
    "url, base_url",
    [
        ("github.com/owner/name", ""),
        ("git@github.com:owner/name.git", ""),
        ("https://github.com/owner", ""),
        ("https://github.com/owner/name/tree/main", ""),
        ("https://me:password@github.com/owner/name", ""),
        ("https://github.com/owner/my book", ""),
        ("", "example.org"),
        ("", "https://example.org/my book"),
        ("", "https://example.org/a;b"),
    ],
)
def test_invalid_url_is_rejected(url, base_url):
    with pytest.raises(ConfigError, match="repository.url" if url else "html.baseurl"):
        parse_site_url(make_config(url, base_url))


@pytest.mark.browser
@pytest.mark.build
def test_button_explains_how_to_serve_a_file_url(browser, site):
    page = browser.new_page()
    page.goto((site / "book/01-counting.html").as_uri())
    page.get_by_role("link", name="Run in browser").click()
    assert "http.server" in page.locator("nav.launch").get_by_role("alert").inner_text()
