"""The built book's search, and its links between chapters and reference pages."""

import re

import pytest
from bs4 import BeautifulSoup

from bayesnb_tools.publish.reference import get_api_entries
from tests.book.paths import CHAPTERS

pytestmark = pytest.mark.build
GET_TOP_RESULTS = "(queries) => queries.map((q) => searchBook(q).slice(0, 3).map(({ url }) => url))"


def read_article(site, name):
    html = (site / "book" / f"{name}.html").read_text("utf-8")
    return BeautifulSoup(html, "html.parser").select_one("article")


@pytest.fixture(scope="module")
def glossary(site):
    """Each entry's term, Korean names and link to its defining section, which may be None."""
    entries = []
    for term in read_article(site, "glossary").select("dl.glossary > dt"):
        term.select_one(".headerlink").extract()
        definition = term.find_next_sibling("dd")
        korean = "(".join(span.get_text() for span in definition.select("[lang=ko]"))
        names = [name.strip() for name in re.split("[()]", korean) if name.strip()]
        link = definition.select_one(".chapter-links a")
        entries.append((term.get_text(), names, link and link["href"]))
    assert entries
    return entries


@pytest.fixture(scope="module")
def search_page(browser, site):
    (page := browser.new_page()).goto((site / "search.html").as_uri())
    return page


def test_every_glossary_term_is_bold_in_a_chapter(glossary):
    assert [term for term, _, link in glossary if not link] == []


def test_every_api_entry_links_to_a_chapter(site):
    sections = read_article(site, "api").select("section:has(> h3):has(> .chapter-links a)")
    assert set(get_api_entries()) - {section.h3.contents[0] for section in sections} == set()


def test_every_bold_term_of_the_notation_page_is_a_link(site):
    terms = read_article(site, "notation").select("strong")
    assert terms and [term.get_text() for term in terms if not term.a] == []


def test_the_map_has_a_box_for_each_chapter_with_its_title(site):
    links = read_article(site, "map").select(".picture a")
    titles = {f"{path.stem}.html": read_article(site, path.stem).h1 for path in CHAPTERS}
    expected = {url: re.sub("’", "'", h1.get_text()).rstrip("#") for url, h1 in titles.items()}
    assert {link["href"]: link.get_text() for link in links} == expected


@pytest.mark.browser
def test_every_term_finds_its_defining_section_in_the_first_three_results(search_page, glossary):
    cases = [(q, link) for term, names, link in glossary for q in (term, *names) if link]
    results = search_page.evaluate(GET_TOP_RESULTS, [query for query, _ in cases])
    assert [q for (q, link), urls in zip(cases, results) if f"book/{link}" not in urls] == []


@pytest.mark.browser
@pytest.mark.parametrize(
    "query, chapter",
    [("lasso", "08"), ("base rate", "02"), ("d-separation", "14"), ("사후", "02"), ("MCMC", "20")]
    + [("naive bayes", "09"), ("liklihood", "02"), ("baysian network", "14"), ("HMM", "22")],
)
def test_the_first_result_is_in_the_chapter_that_teaches_the_term(search_page, query, chapter):
    [urls] = search_page.evaluate(GET_TOP_RESULTS, [query])
    assert urls[0].startswith(f"book/{chapter}-")
