"""The search page and its data, which replace Sphinx's search of whole pages."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.search.en import SearchEnglish

from bayesnb_tools.publish.links import API_ENTRY_DEPTH, API_PAGE, get_link_tables, get_page_name
from bayesnb_tools.publish.sections import get_plain_text, iterate_sections, normalize_term

UNINDEXED_PAGES = ("bibliography",)  # it repeats the chapters' "Further reading"


def disable_sphinx_search(app: Sphinx) -> None:
    if isinstance(app.builder, StandaloneHTMLBuilder):
        app.builder.search = False


def build_search_documents(app: Sphinx) -> Iterator[dict[str, Any]]:
    """Yield one document for each section, with the names of each glossary term that it defines."""
    sections, definitions = list(iterate_sections(app.env)), get_link_tables(app.env).definitions
    terms: dict[tuple[str, str], list[list[str]]] = defaultdict(list)
    for entry in sections:
        if entry.kind == "glossary":
            names = [entry.title, *entry.aliases]
            terms[entry.docname, entry.anchor].append(names)
            if definition := definitions.get(normalize_term(entry.title)):
                terms[definition.docname, definition.anchor].append(names)
    for section in sections:
        page_name = get_page_name(section.docname)
        # A heading that only groups API entries would outrank the chapter of the same name.
        is_api_group = page_name == API_PAGE and section.depth == API_ENTRY_DEPTH - 1
        if page_name not in UNINDEXED_PAGES and not is_api_group:
            yield {
                "url": f"{app.builder.get_target_uri(section.docname)}#{section.anchor}",
                "page": get_plain_text(app.env.titles[section.docname]),
                "title": section.title,
                "kind": section.kind,
                "terms": terms[section.docname, section.anchor],
                "text": section.text.strip(),
                "code": section.code,
            }


def collect_search_page(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Add the search page, and write its documents with Sphinx's Porter stemmer and stop words."""
    # They go in a script, because a page at a file: URL cannot fetch JSON.
    documents = json.dumps(list(build_search_documents(app)), ensure_ascii=False)
    script = f"const searchDocuments = {documents};\n{SearchEnglish.js_stemmer_code}\n"
    script += f"const stopWords = new Set({json.dumps(sorted(SearchEnglish.stopwords))});\n"
    Path(app.outdir, "search-documents.js").write_text(script, encoding="utf-8")
    yield "search", {}, "search.html"
