"""Writes one installable zip per platform to dist/, each with the wheels that it needs.

It runs on any Python from 3.11, with pip. Wheels are kept in build/wheels between runs.
"""

import argparse
import email
import json
import subprocess
import sys
import tomllib
import zipfile
from email.message import Message
from pathlib import Path
from typing import NamedTuple

# pip's own copy, so that building needs nothing installed.
from pip._vendor.packaging.requirements import Requirement
from pip._vendor.packaging.specifiers import SpecifierSet
from pip._vendor.packaging.utils import canonicalize_name, parse_wheel_filename

ROOT = Path(__file__).resolve().parents[1]


class Platform(NamedTuple):
    tags: list[str]
    """The newest wheel tags that run wherever Blender 4.2 does: glibc 2.28, macOS 11."""
    os_name: str
    sys_platform: str
    platform_system: str
    platform_machine: str


MANYLINUX = ["manylinux_2_28_x86_64", "manylinux_2_17_x86_64", "manylinux2014_x86_64"]
PLATFORMS = {
    "linux-x64": Platform(MANYLINUX, "posix", "linux", "Linux", "x86_64"),
    "windows-x64": Platform(["win_amd64"], "nt", "win32", "Windows", "AMD64"),
    "macos-arm64": Platform(["macosx_11_0_arm64"], "posix", "darwin", "Darwin", "arm64"),
    "macos-x64": Platform(["macosx_11_0_x86_64"], "posix", "darwin", "Darwin", "x86_64"),
}
PYTHONS = ("3.11", "3.13")
BUNDLED = ("bpy", "numpy", "requests")


def pyproject() -> dict:
    return tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def installed(shipped: list[Path], python: str) -> dict[str, Message]:
    """The metadata of what Blender unpacks: of each package, the highest version whose tag fits."""
    chosen = {}
    for wheel in sorted(shipped, key=lambda wheel: parse_wheel_filename(wheel.name)[1]):
        name, _, _, tags = parse_wheel_filename(wheel.name)
        if any(
            tag.abi == "abi3" or tag.interpreter in ("py3", f"cp{python.replace('.', '')}") for tag in tags
        ):
            with zipfile.ZipFile(wheel) as archive:
                entry = next(e for e in archive.namelist() if e.partition(".dist-info/")[2] == "METADATA")
                chosen[name] = email.message_from_bytes(archive.read(entry))
    return chosen


def unmet(needs: list[str], shipped: list[Path], platform: str, python: str) -> list[str]:
    """What is still missing on that platform. pip reads markers for the machine that it runs on."""
    there = PLATFORMS[platform]._asdict() | {"python_version": python, "python_full_version": f"{python}.7"}
    have, missing, seen = installed(shipped, python), set(), set()
    queue = [(need, "") for need in needs]
    while queue:
        seen.add(entry := queue.pop())
        need = Requirement(entry[0])
        name = canonicalize_name(need.name)
        if name in BUNDLED or (need.marker and not need.marker.evaluate(there | {"extra": entry[1]})):
            continue
        found = have.get(name)
        if (
            found is None
            or not need.specifier.contains(found["Version"], prereleases=True)
            or there["python_full_version"] not in SpecifierSet(found["Requires-Python"] or "")
        ):
            missing.add(f"{name}{need.specifier}")
        else:
            extras = ["", *need.extras]
            queue += {(line, extra) for line in found.get_all("Requires-Dist", []) for extra in extras} - seen
    return sorted(missing)


def download(needs: list[str], platform: str, python: str, folder: Path) -> None:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:", "--dest", folder]
    command += ["--python-version", python, *(f"--platform={tag}" for tag in PLATFORMS[platform].tags)]
    subprocess.run([*command, *needs], check=True)


def wheels(platform: str) -> list[Path]:
    project = pyproject()["project"]
    needs = [*project["dependencies"], *project["optional-dependencies"]["mcp"]]
    needs = [need for need in needs if Requirement(need).name not in BUNDLED]
    folder = ROOT / "build" / "wheels" / platform
    stamp, wanted = folder / "needs.json", json.dumps([needs, PLATFORMS[platform].tags, PYTHONS])
    if not stamp.exists() or stamp.read_text() != wanted:
        stamp.unlink(missing_ok=True)
        for old in folder.glob("*.whl"):
            old.unlink()
        for python in PYTHONS:
            download(needs, platform, python, folder)
            if missing := unmet(needs, [*folder.glob("*.whl")], platform, python):
                download(missing, platform, python, folder)
    shipped = sorted(folder.glob("*.whl"))
    for python in PYTHONS:
        if missing := unmet(needs, shipped, platform, python):
            sys.exit(
                f"On {platform} with Python {python}, no wheel that Blender would unpack meets {missing}."
            )
    stamp.write_text(wanted)
    return shipped


def sources() -> list[Path]:
    """The files of the pip package, so that the two cannot drift apart."""
    setup = pyproject()["tool"]["setuptools"]
    files = [ROOT / "LICENSE", ROOT / "README.md"]
    for package in setup["packages"]:
        for pattern in ["*.py", *setup["package-data"].get(package, [])]:
            files += sorted(ROOT.joinpath(*package.split(".")[1:]).glob(pattern))
    return files


def build(platform: str, folder: Path) -> Path:
    manifest, shipped = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8"), wheels(platform)
    listing = json.dumps([f"./wheels/{wheel.name}" for wheel in shipped], indent=2)
    path = folder / f"design_loop-{tomllib.loads(manifest)['version']}-{platform}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:

        def add(name: str, content: bytes | str, method: int = zipfile.ZIP_DEFLATED) -> None:
            entry = zipfile.ZipInfo(name)  # Undated, so that the same files give the same hash in the index.
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, method)

        add("blender_manifest.toml", f'platforms = ["{platform}"]\nwheels = {listing}\n{manifest}')
        for source in sources():
            add(source.relative_to(ROOT).as_posix(), source.read_bytes())
        for wheel in shipped:
            add(f"wheels/{wheel.name}", wheel.read_bytes(), zipfile.ZIP_STORED)
    return path


def arguments(description: str | None, out: Path) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--platform", action="append", choices=PLATFORMS, help="default: all")
    parser.add_argument("--out", type=Path, default=out)
    return parser


if __name__ == "__main__":
    args = arguments(__doc__, ROOT / "dist").parse_args()
    for name in args.platform or PLATFORMS:
        print(build(name, args.out))
