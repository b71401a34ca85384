"""The package is complete, its generated files are current, and its imports run one way."""

import ast
import functools
import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

from design_loop.pipeline.job_registry import JOBS, load
from design_loop.schemas import published
from design_loop.schemas.state import State

ROOT = Path(__file__).parents[2]
SOURCES = [
    path
    for top in ("agents", "operators", "panels", "pipeline", "schemas")
    for path in (ROOT / top).rglob("*.py")
]
# A package may import those in its own row and in later rows.
LAYERS = [
    ["operators"],
    ["panels"],
    ["operators.state"],
    ["pipeline.cli"],
    ["pipeline.batch", "pipeline.mcp"],
    ["pipeline.api"],
    ["pipeline.examples"],
    [f"pipeline.{job}" for job in JOBS],
    ["pipeline.runtime"],
    ["pipeline.blender"],
    ["pipeline.asset.checks"],
    [f"pipeline.{job}.{module}" for job in JOBS for module in ("description", "worker_messages")],
    ["pipeline.asset.joint_viewer", "pipeline.edit.turns"],
    ["pipeline.report"],
    ["pipeline.job_registry"],
    ["pipeline.asset.export", "pipeline.asset.photo_fit"],
    ["pipeline.asset.assembly"],
    ["pipeline.asset.shapes"],
    ["pipeline.asset.mechanics"],
    ["pipeline.asset.run_files", "pipeline.asset.parts"],
    ["pipeline.modeling"],
    ["pipeline.checks", "pipeline.match.fit"],
    ["pipeline.vision"],
    ["pipeline.geometry"],
    ["agents"],
    ["schemas"],
]
ROWS = {name: number for number, row in enumerate(LAYERS) for name in row}
WITHOUT_BPY = [name for name in ROWS if ROWS[name] > ROWS["pipeline.blender"]]


def layer(module):
    return max((name for name in ROWS if f"{module}.".startswith(f"{name}.")), key=len, default=None)


@functools.cache
def imports():
    """The importing file, its layer, what it imports, and whether it does so relatively."""
    found = []
    for path in SOURCES:
        package = path.relative_to(ROOT).parts[:-1]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                base = [*package[: len(package) - node.level + 1]] if node.level else []
                names = [".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names]
            else:
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            found += (
                (path.name, layer(".".join([*package, path.stem])), name, bool(getattr(node, "level", 0)))
                for name in names
            )
    return found


def test_imports_run_one_way():
    ours = [(file, own, layer(name)) for file, own, name, relative in imports() if relative]
    assert len(ours) > 100
    assert [row for row in ours if ROWS[row[2]] < ROWS[row[1]]] == []


def test_imports_are_relative_and_the_lower_layers_are_free_of_bpy():
    foreign = [(file, own, name.split(".")[0]) for file, own, name, relative in imports() if not relative]
    assert [row for row in foreign if row[2] == "design_loop"] == []
    assert [row for row in foreign if row[2] in ("bpy", "bmesh", "mathutils") and row[1] in WITHOUT_BPY] == []
    assert {file for file, _, name in foreign if name == "threading"} == {"serving.py"}


def imported_by(*layers):
    return [(file, name) for file, own, name, relative in imports() if relative and own in layers]


def is_in(name, *modules):
    return any(f"{name}.".startswith(f"{module}.") for module in modules)


def test_front_ends_start_and_steer_runs_only_through_the_api():
    behind_the_api = [
        *(
            f"pipeline.runtime.control.{name}"
            for name in ("launch", "resuming", "steering", "headless", "standalone", "scene_session")
        ),
        *(f"pipeline.{job}.{name}" for job in JOBS for name in ("requests", "start", "workflow", "job")),
        "pipeline.blender.transactions.execution",
        "pipeline.blender.audit",
    ]
    assert all(list(ROOT.glob(f"{module.replace('.', '/')}*")) for module in behind_the_api)
    front_ends = imported_by(
        "operators", "operators.state", "panels", "pipeline.cli", "pipeline.batch", "pipeline.mcp"
    )
    assert [row for row in front_ends if is_in(row[1], *behind_the_api)] == []
    add_on = imported_by("operators", "operators.state", "panels")
    assert {file for file, name in add_on if is_in(name, "pipeline.cli", "pipeline.batch")} == {
        "command_line.py"
    }


def test_panels_only_draw():
    assert [row for row in imported_by("panels") if is_in(row[1], "pipeline.api")] == []
    drawing = (
        "panels.text",
        "panels.tab",
        "panels.image_overlay",
        "panels.overlay_shapes",
        "panels.preferences.draw_connection",
    )
    taken = [row for row in imported_by("operators") if is_in(row[1], "panels")]
    assert taken and [row for row in taken if not is_in(row[1], *drawing)] == []


def job_of(module):
    return next((job for job in JOBS if f"{module}.".startswith(f"pipeline.{job}.")), None)


def test_no_job_imports_another():
    pairs = {(job_of(own), job_of(name)) for _, own, name, relative in imports() if relative}
    assert {pair for pair in pairs if all(pair)} == {(job, job) for job in JOBS}


def test_blender_s_code_knows_assets_only_where_it_builds_them_or_checks_a_usd_file():
    folder = ROOT / "pipeline" / "blender"
    users = {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*.py")
        if re.search(r"from \.+asset\b", path.read_text(encoding="utf-8"))
    }
    assert {name for name in users if not name.startswith("asset/")} == {"audit/documents.py"}


def test_the_maths_knows_nothing_of_parts():
    maths = ("pipeline.geometry", "pipeline.vision")
    assert [
        file for file, own, name, _ in imports() if own in maths and name.startswith("schemas.parts")
    ] == []


def test_the_runtime_and_the_reports_know_no_job():
    shared = ("pipeline.runtime", "pipeline.report")
    assert [(file, name) for file, own, name, _ in imports() if own in shared and job_of(name)] == []
    # Jobs are named by ordinary words, which only quotes or a comparison of `job` turn into a name.
    names = "|".join(JOBS)
    naming = re.compile(rf"""["']({names})["']|\.job (==|!=|in|not in) """)
    files = [
        path
        for name in shared
        for path in ROOT.joinpath(*name.split(".")).rglob("*")
        if path.suffix in (".py", ".html")
    ]
    assert len(files) > 30
    assert [path.name for path in files if naming.search(path.read_text(encoding="utf-8"))] == []


def test_every_job_is_complete():
    assert get_args(State.model_fields["job"].annotation) == JOBS
    for job in JOBS:
        assert load(job, "job").JOB.default_output and load(job, "description").DESCRIPTION.image_label
        assert callable(load(job, "worker_jobs").handle) and load(job, "worker_messages")


def test_the_sidebar_has_every_job():
    from design_loop.operators.state import jobs
    from design_loop.panels.jobs import panels_of

    assert tuple(jobs.JOBS) == JOBS and all(panels_of(SimpleNamespace(job=job)) for job in JOBS)


def test_every_package_is_listed_and_the_versions_agree():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    found = {".".join(["design_loop", *path.parent.relative_to(ROOT).parts]) for path in SOURCES}
    assert set(project["tool"]["setuptools"]["packages"]) == found | {"design_loop"}
    assert (
        tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]
        == project["project"]["version"]
    )


def test_the_generated_files_are_current():
    wanted = runpy.run_path(str(ROOT / "tools" / "write_schemas.py"))["generated"]()
    on_disk = {path: path.read_text(encoding="utf-8") for path in {*wanted, *published.FOLDER.iterdir()}}
    assert on_disk == wanted, "run: python tools/dev.py schemas"


def test_the_manuals_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        (page, link)
        for page in pages
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 30
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_enabling_the_add_on_and_reading_a_run_load_nothing_heavy():
    def loaded(code):
        code += "; import os, sys; print(*sys.modules, flush=True); os._exit(0)"
        return set(
            subprocess.run(
                [sys.executable, "-c", code], capture_output=True, text=True, check=True
            ).stdout.split()
        )

    assert not loaded("import bpy, design_loop; design_loop.register()") & {"pydantic", "PIL", "httpx2"}
    assert not loaded("import design_loop.pipeline.cli.reading") & {"bpy", "numpy", "httpx2"}
    assert not loaded("import design_loop.pipeline.cli.main") & {"bpy", "numpy", "pydantic"}
    descriptions = ", ".join(f"design_loop.pipeline.{job}.description" for job in JOBS)
    assert not loaded(f"import {descriptions}") & {"bpy", "numpy", "httpx2"}
