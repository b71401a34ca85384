"""Runs a development task, first setting up all that it needs inside the clone. It needs only Python.

python tools/dev.py demo [--out DIR]         solve the example
python tools/dev.py test [PYTEST ARGS]       the tests on Blender 4.5, but for the slow ones
python tools/dev.py test-slow [PYTEST ARGS]  the slow ones: the real window, killed runs, long fits
python tools/dev.py test-5.2 [PYTEST ARGS]   the tests that depend on the version, on Blender 5.2
python tools/dev.py windows [PYTEST ARGS]    the tests of Windows, under Wine
python tools/dev.py lint                     ruff and mypy
python tools/dev.py schemas                  regenerate schemas/json and the generated pages of docs/
python tools/dev.py run ARGS                 any design-loop command
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Blender builds its module for one Python version each.
PYTHONS = {"4.5": "3.11", "5.2": "3.13"}
WINDOWS_PYTHON = "DESIGN_LOOP_WINDOWS_PYTHON"
# Both lists hold files or folders of tests/.
SLOW = (
    "extension", "batch/test_batches.py", "runtime/faults/test_folders.py", "runtime/faults/test_kills.py",
    "stored/test_replays.py", "match/fit/test_fit_production.py", "match/fit/test_fit_targets.py",
    "match/test_production_files.py", "match/textures/test_textured_runs.py",
)  # fmt: skip
"""What `test` leaves to `test-slow`, so as to take under 8 minutes on two cores."""
RUN_ONCE = (
    "extension", "batch", "runtime/faults", "report", "stored/test_replays.py", "agents/test_providers.py",
    "runtime/test_specs.py", "match/fit/test_fit_targets.py", "match/test_loop.py",
    "stored/test_released_runs.py", "asset/workflow/test_export_folder.py",
    "asset/workflow/test_generated_meshes.py", "asset/workflow/test_paid_meshes.py",
    "asset/workflow/test_sizes.py", "match/textures/test_textured_runs.py", "mcp_server",
)  # fmt: skip
"""What `test-5.2` leaves out: long tests of things that do not depend on Blender's version."""


def call(*words: str | Path, cwd: Path | None = None, **environment: str) -> None:
    if code := subprocess.call([str(word) for word in words], cwd=cwd, env={**os.environ, **environment}):
        sys.exit(code)


def program(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if os.name == "nt" else environment / "bin" / name


def uv() -> Path:
    home = ROOT / ".venv-uv"
    if not program(home, "uv").exists():
        venv.create(home, with_pip=True)
        call(program(home, "python"), "-m", "pip", "install", "--quiet", "uv")
    return program(home, "uv")


def interpreter(version: str) -> str:
    """A Python for uv. Given only a version, uv finds or downloads one; pyenv's shims would mislead it."""
    if sys.version.startswith(f"{version}."):
        return sys.executable
    if shutil.which("pyenv"):
        root = subprocess.run(["pyenv", "root"], capture_output=True, text=True).stdout.strip()
        for found in Path(root).glob(f"versions/{version}.*/bin/python"):
            return str(found)
    return version


def environment(name: str, python: str, *needs: str) -> Path:
    home = ROOT / f".venv-{name}"
    stamp, wanted = home / "needs.txt", (ROOT / "pyproject.toml").read_text(encoding="utf-8") + str(needs)
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != wanted:
        print(f"Setting up {home.name}", file=sys.stderr)
        call(uv(), "venv", "--quiet", "--clear", "--python", interpreter(python), home)
        call(uv(), "pip", "install", "--quiet", "--compile-bytecode", "--python", home, *needs, cwd=ROOT)
        stamp.write_text(wanted, encoding="utf-8")
    return home


def with_blender(version: str = "") -> Path:
    version = version or ("5.2" if sys.version_info >= (3, 13) else "4.5")
    return environment(version, PYTHONS[version], "--editable", ".", "--group", "test")


def pytest(version: str, arguments: list[str], *, ignored: tuple[str, ...] = ()) -> None:
    """A path among the arguments is run even if it is one of those ignored."""
    # An independent USD to validate with. It cannot share a process with the one inside Blender.
    usd_python = program(environment("usd", "3.11", "usd-core"), "python")
    options = ["-n", "2", "--dist", "worksteal", *(f"--ignore=tests/{name}" for name in ignored)]
    call(
        program(with_blender(version), "python"),
        "-m",
        "pytest",
        *options,
        *arguments,
        cwd=ROOT,
        OPENBLAS_NUM_THREADS="1",
        USD_CORE_PYTHON=str(usd_python),
    )


def windows(arguments: list[str]) -> None:
    if not (python := os.environ.get(WINDOWS_PYTHON)):
        sys.exit(f"Name a launcher of Windows's Python in {WINDOWS_PYTHON}; docs/windows.md describes it.")
    call(python, "--install", ROOT, "psutil", "pytest")
    call(python, "-m", "pytest", "tests/windows", *arguments, cwd=ROOT)


def lint() -> None:
    # An environment of its own, since Blender's type stubs and its real module cannot share one.
    home = environment(
        "lint",
        "3.11",
        "--group",
        "lint",
        "--requirements",
        "pyproject.toml",
        "--excludes",
        "tools/not-linted.txt",
    )
    call(program(home, "ruff"), "check", cwd=ROOT)
    call(program(home, "ruff"), "format", "--check", cwd=ROOT)
    # mypy takes a package's name from its folder's.
    link = ROOT / ".mypy_root" / "design_loop"
    link.parent.mkdir(exist_ok=True)
    if not link.exists():
        link.symlink_to("..", target_is_directory=True)
    call(
        program(home, "mypy"), "--config-file", ROOT / "pyproject.toml", "-p", "design_loop", cwd=link.parent
    )


def main(task: str = "", *arguments: str) -> None:
    if task == "demo":
        call(program(with_blender(), "design-loop"), "demo", *arguments)
    elif task == "run":
        call(program(with_blender(), "design-loop"), *arguments)
    elif task == "test":
        pytest("4.5", list(arguments), ignored=SLOW)
    elif task == "test-slow":
        pytest("4.5", [*(f"tests/{name}" for name in SLOW), *arguments])
    elif task == "test-5.2":
        pytest("5.2", list(arguments), ignored=RUN_ONCE)
    elif task == "windows":
        windows(list(arguments))
    elif task == "lint":
        lint()
    elif task == "schemas":
        call(program(with_blender(), "python"), ROOT / "tools" / "write_schemas.py")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
