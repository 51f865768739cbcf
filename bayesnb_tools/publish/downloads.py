"""What a reader takes from the site: each notebook, a zip of them all, and the package's wheel."""

import json
import re
from base64 import b64encode
from pathlib import Path
from urllib.parse import quote

from nbformat.v4 import new_code_cell
from sphinx.application import Sphinx
from sphinx.errors import ConfigError

from bayesnb_tools.publish.cells import TITLE_PREFIX
from bayesnb_tools.publish.launch import parse_site_url
from bayesnb_tools.publish.lite import build_jupyterlite
from bayesnb_tools.publish.page_copies import load_converted_page
from bayesnb_tools.publish.wheels import create_installable_wheel, create_zip, get_wheel_name
from bayesnb_tools.slides.deck import get_outline_path

WHEEL_NAME = get_wheel_name("bayesnb")
WHEEL_PLACEHOLDER = "bayesnb-VERSION-py3-none-any.whl"
# launch.js replaces a relative wheel path in this cell with the URL that the reader is visiting.
INSTALL_CELL = """Install bayesnb if it is missing
try:
    import bayesnb
except ImportError:
    %pip install -q {wheel}"""
# JupyterLab cannot render a page that has a MyST directive or a placeholder.
GENERATED_CONTENT = re.compile(rb"(?m)^(```|:::)\{|^<!--|" + WHEEL_PLACEHOLDER.encode())
SITE_LINK_PREFIX = "> Part of this page is generated. [Read it on the site]"
PROBLEM_SET_IMPORT = re.compile(rb"(?m)^(from|import) bayesnb\.homework\b")


def find_book_files(source_directory: Path) -> list[str]:
    """Return the relative paths of the files in book/, except those with a prefix "." or "_"."""
    paths = [path for path in sorted((source_directory / "book").rglob("*")) if path.is_file()]
    names = [path.relative_to(source_directory).as_posix() for path in paths]
    return [name for name in names if not re.search(r"/[._]", name)]


def reject_answer_files(app: Sphinx) -> None:
    """Stop the build if book/, which is published, holds a problem set or an assignment's key."""
    for name in find_book_files(Path(app.srcdir)):
        path = Path(app.srcdir, name)
        if path.name == "key.json" or (
            path.suffix == ".py" and PROBLEM_SET_IMPORT.search(path.read_bytes())
        ):
            raise ConfigError(
                f"{name} holds homework answers, and the files in book/ are published; "
                "move the problem set or the assignment's directory out of book/"
            )


def prepare_page_source(app: Sphinx, docname: str, source: list[str]) -> None:
    """Fill in the wheel's name, and remove the link that `add_site_link` gave a copied page."""
    if source[0].startswith(SITE_LINK_PREFIX):
        source[0] = source[0].partition("\n\n")[2]
    source[0] = source[0].replace(WHEEL_PLACEHOLDER, WHEEL_NAME)


def add_site_link(source: bytes, url: str) -> bytes:
    if source.startswith(SITE_LINK_PREFIX.encode()):
        source = source.partition(b"\n\n")[2]
    return f"{SITE_LINK_PREFIX}({url}).\n\n".encode() + source


def add_install_cell(content: bytes, wheel: str) -> bytes:
    """Return the notebook `content` with a first cell that installs `wheel`, a URL or a path."""
    notebook = json.loads(content)
    source = TITLE_PREFIX + INSTALL_CELL.format(wheel=wheel)
    cell = new_code_cell(source, id="install-bayesnb")
    if notebook["nbformat_minor"] < 5:  # cell ids are invalid before nbformat 4.5
        del cell["id"]
    notebook["cells"].insert(0, cell)
    return json.dumps(notebook, ensure_ascii=False, indent=1).encode()


def write_with_script(path: Path, content: bytes) -> None:
    """Write `content`, and a copy for launch.js: a file: page can load scripts but cannot fetch."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    script = b'document.currentScript.base64 = "%s";' % b64encode(content)
    path.with_name(f"{path.name}.js").write_bytes(script)


def write_downloads(app: Sphinx, error: Exception | None) -> None:
    """After an HTML build, write the notebooks, the zip, the wheel and JupyterLite."""
    if error or app.builder.name != "html":
        return
    site, root, site_url = Path(app.outdir), Path(app.srcdir), parse_site_url(app.config)
    page_paths = {
        docname: Path(app.env.doc2path(docname, False)).as_posix()
        for docname in sorted(app.env.found_docs)
    }
    # A notebook or Markdown file that is not in _toc.yml is a draft, and is not published.
    names = [name for name in find_book_files(root) if not name.endswith((".ipynb", ".md"))]
    sources = {name: (root / name).read_bytes() for name in [*page_paths.values(), *names]}
    readable_files, notebooks = dict(sources), {}
    for docname, name in page_paths.items():
        if name.endswith(".ipynb"):
            # In the zip, the wheel is beside the chapters.
            relative_path = "../" * name.removeprefix("book/").count("/") + WHEEL_NAME
            location = f"{site_url}downloads/{WHEEL_NAME}" if site_url else relative_path
            notebooks[name] = add_install_cell(sources[name], location)
            write_with_script(site / "_sources" / name, notebooks[name])
        elif GENERATED_CONTENT.search(sources[name]):
            readable_files[name] = load_converted_page(app, docname, page_paths)
            if site_url:
                sources[name] = add_site_link(sources[name], f"{site_url}{quote(docname)}.html")
    # `bayesnb copy` also needs these to build the same site.
    outlines = [get_outline_path(root / name) for name in notebooks]
    for path in filter(Path.exists, [root / "_config.yml", root / "_toc.yml", *outlines]):
        sources[path.relative_to(root).as_posix()] = path.read_bytes()
    wheel = create_installable_wheel(sources)
    (directory := site / "downloads").mkdir(exist_ok=True)
    (directory / WHEEL_NAME).write_bytes(wheel)
    members = readable_files | notebooks | {f"book/{WHEEL_NAME}": wheel}
    archive = create_zip({name.removeprefix("book/"): data for name, data in members.items()})
    (directory / "notebooks.zip").write_bytes(archive)
    if app.config.pyodide_url:
        build_jupyterlite(readable_files, site / "lite", app.config.pyodide_url)
