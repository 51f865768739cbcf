"""Build a Pyodide runtime from npm and PyPI: the interpreter, IPython and NumPy."""

import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from jupyterlite_pyodide_kernel.constants import PYODIDE_VERSION
from packaging.utils import canonicalize_name

# The only WebAssembly wheel of NumPy on PyPI. Pyodide's own distribution has an earlier version.
NUMPY_VERSION = "2.6.0"
# PyPI has no WebAssembly wheels of these. Empty stubs show that the kernel requests them.
STUB_PACKAGES = ("scipy", "pandas", "matplotlib")


def resolve_dependencies(names: list[str], packages: dict) -> Iterator[str]:
    for name in map(canonicalize_name, names):
        yield name
        yield from resolve_dependencies(packages[name]["depends"], packages)


def build_runtime(directory: Path) -> None:
    directory.mkdir()
    command = [shutil.which("npm") or "npm", "pack", "--silent", f"pyodide@{PYODIDE_VERSION}"]
    subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
    with tarfile.open(next(directory.glob("*.tgz"))) as archive:
        for member in archive:
            if content := archive.extractfile(member):
                name = member.name.rpartition("/")[2]
                (directory / name).write_bytes(content.read())
    lock = json.loads((directory / "pyodide-lock.json").read_bytes())
    locked_packages = lock["packages"]
    names = resolve_dependencies(
        ["micropip", "ipython", "jedi", "typing-extensions"], locked_packages
    )
    versions = {name: locked_packages[name]["version"] for name in names} | {"numpy": NUMPY_VERSION}
    command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:"]
    command += [f"--python-version={lock['info']['python']}"]
    command += [f"--platform=pyemscripten_{lock['info']['abi_version']}_wasm32"]
    subprocess.run([*command, *map("==".join, versions.items())], cwd=directory, check=True)
    for name in STUB_PACKAGES:
        stem = f"{name}-{locked_packages[name]['version']}"
        with zipfile.ZipFile(directory / f"{stem}-py3-none-any.whl", "w") as stub:
            stub.writestr(f"{name}/__init__.py", "")
            stub.writestr(f"{stem}.dist-info/METADATA", f"Name: {name}\nVersion: 0\n")
        locked_packages[name]["depends"] = []
    lock["packages"] = {}
    for wheel in directory.glob("*.whl"):
        name, version, *_ = wheel.name.split("-")
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        entry = {"file_name": wheel.name, "version": version, "sha256": digest}
        lock["packages"][canonicalize_name(name)] = locked_packages[canonicalize_name(name)] | entry
    (directory / "pyodide-lock.json").write_text(json.dumps(lock), encoding="utf-8")
