"""The repository that a release publishes, and the check that each zip's wheels are complete."""

import functools
import importlib
import json
import re
import subprocess
import sys
import threading
import tomllib
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MANIFEST = "blender_manifest.toml"


@pytest.fixture
def builder(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    return importlib.import_module("build_extension")


@pytest.fixture
def address(tmp_path):
    (tmp_path / "site").mkdir()
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/index.json"
        server.shutdown()


def backdate(archive, version):
    """Replaces a zip by an earlier version of itself, which has a file that the present one has not."""
    earlier = archive.with_name(archive.name.replace(version, "0.0.1"))
    with zipfile.ZipFile(archive) as new, zipfile.ZipFile(earlier, "w") as old:
        for name in set(new.namelist()) - {MANIFEST}:
            old.writestr(name, new.read(name))
        old.writestr(MANIFEST, new.read(MANIFEST).decode().replace(f'"{version}"', '"0.0.1"'))
        old.writestr("dropped.py", "")
    archive.unlink()


def test_it_installs_and_updates_from_a_repository(blender, builder, address, tmp_path):
    version, site = tomllib.loads((ROOT / MANIFEST).read_text())["version"], tmp_path / "site"
    (tmp_path / "profile").mkdir()
    user = type(blender)(blender.program, tmp_path)
    home = tmp_path / "profile/extensions/ours/design_loop"

    def extension(*words):
        done = user("--online-mode", "--command", "extension", *words)
        assert done.returncode == 0, done.stdout + done.stderr

    def installed():
        return tomllib.loads((home / MANIFEST).read_text())["version"], (home / "dropped.py").exists()

    backdate(builder.build("linux-x64", site), version)
    extension("server-generate", "--repo-dir", site)
    # --clear-all drops Blender's own repository, so that nothing but the loopback server is asked.
    extension("repo-add", "ours", "--url", address, "--clear-all")
    extension("install", "--sync", "--enable", "design_loop")
    assert installed() == ("0.0.1", True)

    release = [sys.executable, ROOT / "tools/release.py", "--blender", blender.program, "--out", site]
    subprocess.run([*release, "--platform", "linux-x64"], check=True, cwd=ROOT)
    [entry] = json.loads((site / "index.json").read_text())["data"]
    assert (entry["version"], entry["python_versions"]) == (version, ["3.11", "3.13"])
    assert entry["archive_url"] in (site / "index.html").read_text()
    extension("update", "--sync")
    assert installed() == (version, False)

    # It is still enabled, and its native wheels load.
    (tmp_path / "checks.json").write_text("[]")
    done = user("--background", "--command", "design_loop", "validate", tmp_path / "checks.json")
    assert done.returncode == 0 and "is a valid" in done.stdout, done.stderr


def test_wheels_are_checked_as_each_platform_and_python_would_unpack_them(builder, tmp_path):
    def wheel(name, version, tag, *fields):
        with zipfile.ZipFile(path := tmp_path / f"{name}-{version}-{tag}.whl", "w") as archive:
            archive.writestr(
                f"{name}-{version}.dist-info/METADATA", "\n".join([f"Version: {version}", *fields])
            )
        return path

    shipped = [
        wheel("bar", "1", "py3-none-any", "Requires-Dist: paint; platform_system == 'Windows'", "Requires-Dist: Core==2; extra == 'fast'"),
        wheel("core", "2", "cp311-cp311-any"),
        wheel("pure", "1", "py3-none-any"),
        wheel("pure", "2", "py3-none-any", "Requires-Python: >=3.12"),
    ]  # fmt: skip
    assert builder.unmet(["bar[fast]", "numpy"], shipped, "linux-x64", "3.11") == []
    assert builder.unmet(["bar"], shipped, "windows-x64", "3.11") == ["paint"]
    assert builder.unmet(["bar[fast]", "pure"], shipped, "macos-x64", "3.13") == ["core==2"]
    assert builder.unmet(["pure"], shipped, "linux-x64", "3.11") == ["pure"]


def test_the_shipped_code_keeps_the_platform_s_rules(builder):
    manifest = tomllib.loads((ROOT / MANIFEST).read_text())
    code = "\n".join(path.read_text(encoding="utf-8") for path in builder.sources() if path.suffix == ".py")
    assert not re.findall(r"(?<![\w.])(?:exec|eval)\(|sys\.path\b|\bensurepip\b|\"pip\"", code)
    assert ("clipboard" in manifest["permissions"]) == (".clipboard" in code)
    listing = (ROOT / "docs/release.md").read_text(encoding="utf-8")
    for text in (manifest["tagline"], manifest["blender_version_min"], *manifest["permissions"].values()):
        assert text in listing


def test_a_batch_starts_blenders_of_its_own(blender, tmp_path):
    (tmp_path / "list.csv").write_text(f"template,photo\ncabinet,{ROOT}/examples/cabinet.jpg\nsofa\n")
    words = ["batch", tmp_path / "list.csv", "--out", tmp_path]
    done = blender("--background", "--command", "design_loop", *words)
    assert done.returncode == 1 and 'sofa (row 3): failed. There is no template "sofa"' in done.stderr
    # The item's Blender has had a render worker read the photo.
    assert "cabinet (row 2): waiting" in done.stderr
    assert (tmp_path / ".blender-loop/cabinet/001/source.png").exists()
    assert list((blender.folder / "profile").rglob("pydantic_core/*.so")), "the wheels were deleted"
