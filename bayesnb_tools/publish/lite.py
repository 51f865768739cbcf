"""Build JupyterLite, which runs the chapters in the reader's browser. It needs no network."""

import json
import shutil
import subprocess
import sys
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from mimetypes import guess_file_type
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from sphinx.errors import SphinxError

from bayesnb_tools.publish.execute import NUMERICAL_LIBRARIES, PACKAGE_DIRECTORY, hash_directory
from bayesnb_tools.publish.labs import is_lab
from bayesnb_tools.publish.wheels import create_browser_wheel, get_wheel_name

BUNDLED_PACKAGES = ("bayesnb", "comm", "ipywidgets")  # absent from Pyodide's distribution
KERNEL_PLUGIN = "@jupyterlite/pyodide-kernel-extension:kernel"
# Relative to the kernel's worker, in extensions/@jupyterlite/pyodide-kernel-extension/static.
WHEELS_URL = "../../../../wheels"
RUNTIME_DIRECTORY = Path(__file__).parent / "runtime"
STARTUP_HTML = """<link rel="stylesheet" href="../lite_startup.css">
<script type="module" src="../lite_startup.js"></script>"""
RESTORE_MENU = {"id": "jp-mainmenu-file", "items": [{"command": "bayesnb:restore", "rank": 5}]}


def is_runnable_in_browser(path: str) -> bool:
    """Return False for the labs, which import libraries that Pyodide does not have."""
    return path.startswith("book/") and not is_lab(Path(path))


def render_lite_config(pyodide_url: str) -> str:
    """Return the text of jupyter-lite.json."""
    # Preload every package: Pyodide detects a cell's imports, but not those inside bayesnb.
    wheel_urls = [f"{WHEELS_URL}/{get_wheel_name(package)}" for package in BUNDLED_PACKAGES]
    kernel = {
        "pyodideUrl": pyodide_url,
        "loadPyodideOptions": {"packages": [*NUMERICAL_LIBRARIES, *wheel_urls]},
        "disablePyPIFallback": True,
    }
    overrides = json.loads((RUNTIME_DIRECTORY / "overrides.json").read_bytes())
    overrides["@jupyterlab/mainmenu-extension:plugin"] = {"menus": [RESTORE_MENU]}
    config = {
        "litePluginSettings": {KERNEL_PLUGIN: kernel},
        "settingsOverrides": overrides,
        "contentsAllJsonFile": "all.json",
        # lite_startup.js reads these two.
        "exposeAppInBrowser": True,
        "requiredPackages": [*NUMERICAL_LIBRARIES, *BUNDLED_PACKAGES],
    }
    return json.dumps({"jupyter-lite-schema-version": 0, "jupyter-config-data": config})


def build_application(output_directory: Path, pyodide_url: str) -> None:
    """Build JupyterLite with no contents, unless its inputs are unchanged."""
    config = render_lite_config(pyodide_url)
    hashes = map(hash_directory, [PACKAGE_DIRECTORY, RUNTIME_DIRECTORY])
    versions = map(version, ["jupyterlite-core", "jupyterlite-pyodide-kernel"])
    cache_key, key_path = " ".join([*hashes, *versions, config]), output_directory / ".key"
    if key_path.exists() and key_path.read_text(encoding="utf-8") == cache_key:
        return
    shutil.rmtree(output_directory, ignore_errors=True)
    with TemporaryDirectory() as directory:
        Path(directory, "jupyter-lite.json").write_text(config, encoding="utf-8")
        command = [sys.executable, "-X", "utf8", "-m", "jupyterlite_core", "build", "--apps=lab"]
        command += ["--no-sourcemaps", "--no-unused-shared-packages", "--output-dir=_output"]
        process = subprocess.run(command, cwd=directory, capture_output=True)
        if process.returncode:
            log = (process.stdout + process.stderr).decode(errors="replace")
            raise SphinxError(f"the JupyterLite build failed:\n{log[-2000:]}")
        shutil.move(Path(directory, "_output"), output_directory)
    (output_directory / "wheels").mkdir()
    for package in BUNDLED_PACKAGES:
        wheel_path = output_directory / "wheels" / get_wheel_name(package)
        wheel_path.write_bytes(create_browser_wheel(package))
    for path in RUNTIME_DIRECTORY.glob("lite_startup.*"):
        shutil.copy(path, output_directory)
    page = output_directory / "lab" / "index.html"
    html = page.read_text(encoding="utf-8").replace("</head>", f"{STARTUP_HTML}</head>")
    page.write_text(html, encoding="utf-8")
    key_path.write_text(cache_key, encoding="utf-8")


def describe_entry(path: Path, root: Path) -> dict[str, Any]:
    """Return the model of `path` in Jupyter's contents API, without its content."""
    timestamp = datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat()
    file_type = "notebook" if path.suffix == ".ipynb" else "file"
    return {
        "name": path.name,
        "path": "/".join(path.relative_to(root).parts),
        "type": "directory" if path.is_dir() else file_type,
        "mimetype": guess_file_type(path)[0],
        "size": path.stat().st_size,
        "created": timestamp,
        "last_modified": timestamp,
        "writable": True,
        "format": None,
        "content": None,
    }


def build_jupyterlite(files: Mapping[str, bytes], output_directory: Path, pyodide_url: str) -> None:
    """Build JupyterLite with the book's `files`. Labs are included, so that links to them work."""
    build_application(output_directory, pyodide_url)
    # JupyterLite's own command would take seconds to index the files, after every edit to text.
    root, index_root = output_directory / "files", output_directory / "api" / "contents"
    for directory in (root, index_root):
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
    for name, content in files.items():
        (path := root / name.removeprefix("book/")).parent.mkdir(parents=True, exist_ok=True)
        # On disk, an output is a list of lines. A Jupyter server joins them; JupyterLite does not.
        if path.suffix == ".ipynb":
            content = json.dumps(nbformat.v4.reads(content)).encode()
        path.write_bytes(content)
    for directory, *_ in root.walk():
        entries = [describe_entry(path, root) for path in sorted(directory.iterdir())]
        listing = describe_entry(directory, root) | {"format": "json", "content": entries}
        (index_directory := index_root / directory.relative_to(root)).mkdir(exist_ok=True)
        (index_directory / "all.json").write_text(json.dumps(listing), encoding="utf-8")
