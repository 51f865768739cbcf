"""The book's subcommands of `bayesnb`. Each imports its dependencies only when it runs."""

import os
import subprocess
import sys
from importlib.metadata import requires
from importlib.util import find_spec
from pathlib import Path

import click

PACKAGE_PARENT = Path(__file__).parents[2]
DIRECTORY = click.Path(file_okay=False, path_type=Path)
EXISTING_DIRECTORY = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
BUILD_MODULES = (
    "jupyter_book",
    "jupyterlite_pyodide_kernel",
    "sphinx-mathjax-offline",
    "sphinx_revealjs",
)


def echo_utf8(text: str) -> None:
    """Print as UTF-8, because the locale may be unable to encode a path."""
    click.echo(text.encode(errors="surrogateescape"))


def require_modules(book_modules: tuple[str, ...], *packages: str) -> None:
    """Exit with a pip command if `packages`, or `book_modules` of the extra `book`, are missing."""
    missing = [package for package in packages if not find_spec(package)]
    if not all(map(find_spec, book_modules)):
        # List the requirements: `pip install bayesnb[book]` would look for this package on PyPI.
        requirements = [line.partition(";") for line in requires("bayesnb") or []]
        missing += [f'"{name.strip()}"' for name, _, marker in requirements if marker]
    if missing:
        raise click.ClickException(
            f"this command needs packages that are not installed. With {sys.executable} as python, "
            f"run:\npython -m pip install {' '.join(missing)}"
        )


def require_book_sources(directory: Path) -> None:
    for name in ("_config.yml", "_toc.yml", "book"):
        if not (directory / name).exists():
            raise click.ClickException(f"{directory} has no {name}; run `bayesnb copy` first")


def run_jupyter_book(directory: Path) -> None:
    """Build the book in `directory` in a subprocess, with warnings as errors."""
    script = "from bayesnb_tools.startup import configure_process; configure_process(); "
    script += "from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-P", "-c", script, "build", ".", "-W", "--keep-going"]
    if subprocess.call(command, cwd=directory, env=os.environ | {"PYTHONUTF8": "1"}):
        raise click.ClickException("the build failed; the cause is above")


@click.command("copy")
@click.argument("directory", type=DIRECTORY)
def copy_book(directory: Path) -> None:
    """Write the book's sources into DIRECTORY, without overwriting any file."""
    installed_root = PACKAGE_PARENT / "bayesnb_book"  # absent in a checkout
    root = installed_root if installed_root.exists() else PACKAGE_PARENT
    written_count = 0
    for source in [root / "_config.yml", root / "_toc.yml", *sorted((root / "book").rglob("*"))]:
        relative_path = source.relative_to(root)
        if source.is_dir() or any(part.startswith((".", "__")) for part in relative_path.parts):
            continue
        target, content = directory / relative_path, source.read_bytes()
        if not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            written_count += 1
        elif not target.is_file() or target.read_bytes() != content:
            echo_utf8(f"Kept your {relative_path}, which differs. Rename it to copy the original.")
    echo_utf8(f'Files written: {written_count}. Open them with: bayesnb lab "{directory}"')


@click.command("build")
@click.argument("directory", type=EXISTING_DIRECTORY, default=".")
def build_book(directory: Path) -> None:
    """Run the chapters in DIRECTORY, and build the site in its _build/html."""
    require_modules(BUILD_MODULES)
    require_book_sources(directory)
    run_jupyter_book(directory)
    echo_utf8(f"Open {directory / '_build' / 'html' / 'index.html'}")


@click.command("lab", context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, metavar="[PATH] [JUPYTERLAB OPTIONS]")
def start_jupyterlab(arguments: tuple[str, ...]) -> None:
    """Open PATH, a notebook or a directory, in JupyterLab, with options such as --port=9000."""
    require_modules(("jupyterlab",))
    has_path = arguments and not arguments[0].startswith("-")
    name, *options = arguments if has_path else (".", *arguments)
    if not (path := Path(name).resolve()).exists():
        raise click.ClickException(f"{path} does not exist; name a notebook or a directory")
    if (path / "_toc.yml").exists() and (path / "book").is_dir():
        path /= "book"
    # Prefer this environment's kernel to any "python3" kernel spec of the user's.
    environment = os.environ | {"PYTHONUTF8": "1", "JUPYTER_PREFER_ENV_PATH": "1"}
    command = [sys.executable, "-P", "-m", "jupyterlab", str(path), *options]
    # The overrides.json in this directory makes Markdown files open rendered.
    command.append(f"--LabApp.app_settings_dir={Path(__file__).with_name('runtime')}")
    os.chdir(path if path.is_dir() else path.parent)
    if os.name == "posix":
        os.execve(sys.executable, command, environment)  # so that only JupyterLab receives SIGINT
    sys.exit(subprocess.call(command, env=environment))


@click.command("refresh")
@click.argument("notebooks", nargs=-1, type=EXISTING_FILE)
def refresh_notebooks(notebooks: tuple[Path, ...]) -> None:
    """Run, save and check NOTEBOOKS (default: book/*.ipynb)."""
    require_modules(BUILD_MODULES)
    from bayesnb_tools.publish.refresh import refresh_notebook

    if not notebooks:
        require_book_sources(Path.cwd())
    errors = []
    for path in notebooks or sorted(Path("book").glob("*.ipynb")):
        errors += [f"{path.name}: {error}" for error in refresh_notebook(path)]
        echo_utf8(f"Saved {path.name}")
    sys.exit("\n".join(errors) or None)


@click.command("preview")
@click.argument("page", type=EXISTING_FILE)
@click.argument("output_directory", type=DIRECTORY)
def preview_page(page: Path, output_directory: Path) -> None:
    """Build PAGE, or an outline in book/slides, alone; check it; and save screenshots."""
    require_modules(BUILD_MODULES, "playwright")
    root = next((path.parent for path in page.parents if path.name == "book"), page.parents[1])
    require_book_sources(root)
    from bayesnb_tools.publish import preview
    from bayesnb_tools.slides.preview import preview_deck

    output_directory = output_directory.resolve()
    if page.parent.name == "slides":
        errors = preview_deck(page, output_directory)
    else:
        page_path = preview.write_single_page_book(page, root, output_directory)
        run_jupyter_book(output_directory)
        errors = preview.check_and_screenshot(page_path, output_directory)
    echo_utf8("\n".join(map(str, sorted(output_directory.glob("*.png")))))
    sys.exit("\n".join(errors) or None)


@click.command("pdf")
@click.argument("site", type=EXISTING_DIRECTORY)
@click.argument("output_file", type=click.Path(dir_okay=False, path_type=Path))
def write_pdf(site: Path, output_file: Path) -> None:
    """Print the built SITE, such as _build/html, as one PDF."""
    require_modules(BUILD_MODULES, "playwright", "pypdf")
    from bayesnb_tools.checks.browser import launch_chromium
    from bayesnb_tools.publish import pdf, pdf_html

    html = pdf_html.render_document(site)
    with launch_chromium() as browser:
        output_file.write_bytes(pdf.render_pdf(browser, html))
    echo_utf8(f"Open {output_file.resolve()}")


BOOK_COMMANDS = [
    copy_book,
    build_book,
    start_jupyterlab,
    refresh_notebooks,
    preview_page,
    write_pdf,
]
