"""Writes one installable zip per platform to dist/, each with the wheels that it needs.

It runs on any Python from 3.11, with pip. Wheels are kept in build/wheels between runs.
"""

import argparse
import json
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Blender's name for each platform, and the wheel tags that run on it.
PLATFORMS = {
    "linux-x64": ["manylinux_2_28_x86_64", "manylinux_2_17_x86_64", "manylinux2014_x86_64"],
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_11_0_arm64"],
    "macos-x64": ["macosx_11_0_x86_64"],
}
PYTHONS = ("3.11", "3.13")
BUNDLED = ("bpy", "numpy", "requests")


def wheels(platform: str) -> list[Path]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needs = [need for need in project["dependencies"] if not need.startswith(BUNDLED)]
    folder = ROOT / "build" / "wheels" / platform
    stamp, wanted = folder / "needs.json", json.dumps([needs, PLATFORMS[platform], PYTHONS])
    if not stamp.exists() or stamp.read_text() != wanted:
        for old in folder.glob("*.whl"):
            old.unlink()
        for python in PYTHONS:
            command = [
                sys.executable,
                "-m",
                "pip",
                "download",
                "--quiet",
                "--only-binary=:all:",
                "--dest",
                str(folder),
            ]
            command += ["--python-version", python, *(f"--platform={tag}" for tag in PLATFORMS[platform])]
            subprocess.run([*command, *needs], check=True)
        stamp.write_text(wanted)
    return sorted(folder.glob("*.whl"))


def sources() -> list[Path]:
    """The files of the pip package, so that the two cannot drift apart."""
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]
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
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "blender_manifest.toml", f'platforms = ["{platform}"]\nwheels = {listing}\n{manifest}'
        )
        for source in sources():
            archive.write(source, source.relative_to(ROOT).as_posix())
        for wheel in shipped:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", action="append", choices=PLATFORMS, help="default: all")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    args = parser.parse_args()
    for name in args.platform or PLATFORMS:
        print(build(name, args.out))
