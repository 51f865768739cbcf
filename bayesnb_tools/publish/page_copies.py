"""Markdown copies of the generated pages, which JupyterLab can show beside the notebooks."""

import posixpath
import re
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from bs4 import BeautifulSoup
from sphinx.application import Sphinx

from bayesnb_tools.publish.sections import iterate_sections

EXPLORABLE_NOTICE = "(The slider and the answer box are on the book's site.)"


def load_converted_page(app: Sphinx, docname: str, page_paths: dict[str, str]) -> bytes:
    """Return `convert_article` of a built page, from the cache if its inputs are unchanged."""
    html = Path(app.outdir, f"{docname}.html").read_text(encoding="utf-8")
    article = html[html.index("<article") : html.rindex("</article>")]
    headings = {(s.docname, s.anchor): s.title for s in iterate_sections(app.env) if s.depth > 1}
    inputs = article, docname, page_paths, headings
    key = sha256(repr(inputs).encode() + Path(__file__).read_bytes()).digest()
    cache_path = Path(app.doctreedir, f"{docname}.converted")
    if not (cache_path.exists() and cache_path.read_bytes().endswith(key)):
        cache_path.write_bytes(convert_article(*inputs) + key)  # a partial write lacks the key
    return cache_path.read_bytes().removesuffix(key)


def convert_article(
    html: str, docname: str, page_paths: dict[str, str], headings: dict[tuple[str, str], str]
) -> bytes:
    """Return a page's article as Markdown (one HTML block) that links to the source files.

    `page_paths` maps each docname to its source file, and `headings` (docname, anchor) to a title.
    """
    article = BeautifulSoup(html, "html.parser")
    for explorable in article.select(".explorable"):
        explorable.replace_with(article.new_tag("p", string=EXPLORABLE_NOTICE))
    for element in article.select(".headerlink, form, script, svg"):
        element.extract()
    for formula in article.select(".math"):
        delimiter = "$$" if formula.name == "div" else "$"
        formula.string = delimiter + re.sub(r"\\[()[\]]", "", formula.text).strip() + delimiter
    for element in article.select("[class]"):
        del element["class"]  # MathJax skips the content of Sphinx's "mathjax_ignore"
    directory = posixpath.dirname(docname)
    for link in article.select("a[href]"):
        url = urlsplit(str(link["href"]))
        if url.path and not url.scheme:
            target = posixpath.normpath(f"{directory}/{unquote(url.path)}").removesuffix(".html")
            if target in page_paths:
                # JupyterLab's anchor for a heading is its source text, with hyphens for spaces.
                title = headings.get((target, url.fragment), "").replace("’", "'")
                anchor = title.replace(" ", "-")
                path = quote(posixpath.relpath(page_paths[target], directory))
                link["href"] = f"{path}#{quote(anchor, safe="'")}" if anchor else path
            else:
                link.unwrap()
    # inline_math.py splits a long formula into adjacent spans, whose "$$" would open a display.
    text = f"<div>{article}</div>".replace("{}$</span></span><span><span>$", " ")
    return re.sub(r"\n(?=\s*\n)", "&#10;", text).encode()  # a blank line would end the HTML block
