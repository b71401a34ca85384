"""Run other people's validators and simulators on exports, each in an environment of its own.

    python tools/simulators.py EXPORT_FOLDER... [--only newton simready] [--envs DIR]

They cannot share one: SimReady's rules make NVIDIA's validator fail good files, and Newton pins its MuJoCo.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[1] / "tests" / "asset" / "export"
TRIAL = str(SCRIPTS / "trial.py")
PACKAGES = {
    "usd": ["usd-core"],
    "nvidia": ["usd-core", "usd-validation-nvidia", "numpy"],
    "simready": ["usd-core", "simready-validate", "simready-foundation-tier-core"],
    "mujoco": ["mujoco"],
    "newton": ["newton[sim]", "newton-usd-schemas", "usd-core", "scipy"],
}
# Each runs in the export's folder.
COMMANDS = {
    "usd": [["python", str(SCRIPTS / "usd_validators.py"), "robot.usda"]],
    "nvidia": [["nvidia_usd_validate", "robot.usda"]],
    "simready": [["simready-validate", "--profile", "Robotics-Prop", "--version", "5.0.0", "robot.usda"]],
    "mujoco": [["python", TRIAL, ".", "robot.urdf"], ["python", TRIAL, ".", "robot.xml"]],
    "newton": [["python", TRIAL, ".", "robot.usda"]],
}


def environment(name: str, folder: Path, python: str) -> Path:
    """The folder of programs of an environment, which is made unless it is complete."""
    root = folder.resolve() / name
    programs, complete = root / ("Scripts" if os.name == "nt" else "bin"), root / ".complete"
    if not complete.exists():
        print(f"Installing {' '.join(PACKAGES[name])}", file=sys.stderr)
        uv, inner = shutil.which("uv"), str(programs / "python")
        subprocess.run([python, "-m", "venv", *(["--without-pip"] if uv else []), str(root)], check=True)
        install = [uv, "pip", "install", "--python", inner] if uv else [inner, "-m", "pip", "install"]
        subprocess.run([*install, "--quiet", *PACKAGES[name]], check=True)
        complete.touch()
    return programs


def run(programs: Path, command: list[str], export: Path) -> tuple[bool, str]:
    """Whether it passed, and its figures or, after a failure, the end of its output."""
    done = subprocess.run([programs / command[0], *command[1:]], cwd=export, capture_output=True, text=True)
    output = done.stdout + done.stderr
    if done.returncode or "[FAILED]" in output:
        return False, output[-4000:]
    return True, next((line for line in done.stdout.splitlines() if line.startswith("{")), "")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("exports", nargs="+", type=Path)
    parser.add_argument("--only", nargs="+", choices=PACKAGES, default=list(PACKAGES))
    parser.add_argument("--envs", type=Path, help="keep the environments here for the next run")
    parser.add_argument("--python", default=sys.executable, help="the interpreter for the environments")
    args = parser.parse_args()
    for export in args.exports:
        if not (export / "robot.usda").is_file():
            parser.error(f"{export} holds no robot.usda")
    failures = 0
    with tempfile.TemporaryDirectory() as throwaway:
        for name in args.only:
            programs = environment(name, args.envs or Path(throwaway), args.python)
            for export in args.exports:
                for command in COMMANDS[name]:
                    passed, said = run(programs, command, export)
                    failures += not passed
                    print(f"{'pass' if passed else 'FAIL'} {name} {export / command[-1]} {said}", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
