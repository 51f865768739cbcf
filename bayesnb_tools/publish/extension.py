"""The Sphinx extension: it executes the chapters, passes them to myst-nb and adds the assets."""

import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

import nbformat
from nbclient.exceptions import CellExecutionError
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError
from sphinx.util.display import status_iterator

from bayesnb_tools.publish import (
    assets,
    downloads,
    inline_math,
    launch,
    links,
    reference,
    search,
    sections,
    try_it,
)
from bayesnb_tools.publish.cells import convert_for_myst
from bayesnb_tools.publish.execute import get_cache_directory, get_cache_path, load_executed_chapter
from bayesnb_tools.publish.labs import is_lab


class ChapterError(SphinxError):
    category = "A chapter failed"


def find_outdated_chapters(app: Sphinx, env: BuildEnvironment, *_: Any) -> list[str]:
    """Return the chapters whose cache key has changed. Sphinx tracks only their own files."""
    previous_paths = vars(env).setdefault("bayesnb_cache_paths", {})
    return [
        docname
        for docname, path in reference.find_notebooks(env).items()
        if previous_paths.get(docname) != get_cache_path(path, get_cache_directory(app))
    ]


def execute_chapters(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    """Execute the uncached chapters of `docnames` in parallel, and stop at the first error."""
    cache_directory = get_cache_directory(app)
    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, 8)) as pool:
        futures = {
            pool.submit(load_executed_chapter, path, cache_directory): path.name
            for docname, path in reference.find_notebooks(env).items()
            if docname in docnames and not is_lab(path)
            if not get_cache_path(path, cache_directory).exists()
        }
        options: dict[str, Any] = {"length": len(futures), "stringify_func": futures.get}
        for future in status_iterator(as_completed(futures), "running chapters... ", **options):
            try:
                future.result()
            except CellExecutionError as error:
                pool.shutdown(cancel_futures=True)
                raise ChapterError(f"{futures[future]}: {error}") from None


def replace_chapter_source(app: Sphinx, docname: str, source: list[str]) -> None:
    """Give myst-nb the executed and converted notebook in place of the saved one."""
    if path := reference.find_notebooks(app.env).get(docname):
        notebook = load_executed_chapter(path, get_cache_directory(app))
        convert_for_myst(notebook)
        source[0] = nbformat.writes(notebook)
        cache_paths = vars(app.env).setdefault("bayesnb_cache_paths", {})
        cache_paths[docname] = get_cache_path(path, get_cache_directory(app))


def setup(app: Sphinx) -> dict[str, Any]:
    app.setup_extension("bayesnb_tools.slides.extension")
    app.add_config_value("pyodide_url", "", "html")
    app.connect("config-inited", assets.register_static_files)
    # This rejects an invalid repository URL before any chapter runs.
    app.connect("config-inited", lambda _, config: launch.parse_site_url(config))
    app.connect("builder-inited", downloads.reject_answer_files)
    app.connect("source-read", downloads.prepare_page_source)
    app.connect("env-get-outdated", find_outdated_chapters)
    app.connect("builder-inited", search.disable_sphinx_search)
    app.connect("env-get-outdated", reference.find_outdated_placeholders)
    app.connect("env-before-read-docs", execute_chapters)
    app.connect("source-read", replace_chapter_source)
    app.connect("source-read", reference.expand_placeholders)
    app.connect("doctree-read", sections.collect_sections)
    app.connect("env-updated", links.update_link_tables)
    app.connect("doctree-resolved", links.add_links)
    app.connect("html-page-context", links.link_code_blocks)
    app.connect("html-collect-pages", search.collect_search_page)
    app.connect("doctree-resolved", inline_math.split_inline_math)
    app.connect("html-page-context", assets.remove_thebe, priority=900)
    app.connect("html-page-context", launch.add_launch_buttons)
    app.connect("html-page-context", try_it.add_settings)
    app.connect("build-finished", assets.copy_mathjax_and_fonts)
    app.connect("build-finished", downloads.write_downloads)
    app.connect("build-finished", try_it.write_worker_files)
    return {"parallel_read_safe": False, "env_version": 2}
