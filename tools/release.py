"""Writes a static extension repository to dist/repository: validated zips, index.json and index.html.

Its links are relative, so the folder works under any address.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import build_extension


def extension(blender: str, *words: str | Path) -> None:
    """Runs one of Blender's extension commands, in a profile of its own."""
    with tempfile.TemporaryDirectory() as profile:
        environment = os.environ | {"BLENDER_USER_RESOURCES": profile}
        try:
            code = subprocess.call([blender, "--command", "extension", *words], env=environment)
        except OSError as error:
            sys.exit(f"Cannot run {blender}: {error.strerror}. Name Blender's executable with --blender.")
    if code:
        sys.exit(f"Blender's `extension {words[0]}` failed on {words[-1]}.")


def release(blender: str, platforms: list[str], folder: Path) -> None:
    archives = [build_extension.build(platform, folder) for platform in platforms]
    for archive in archives:
        extension(blender, "validate", archive)
    # Blender takes two versions for one platform as a fault in the repository.
    for platform in platforms:
        for old in set(folder.glob(f"design_loop-*-{platform}.zip")) - set(archives):
            old.unlink()
    extension(blender, "server-generate", "--html", "--repo-dir", folder)


if __name__ == "__main__":
    parser = build_extension.arguments(__doc__, build_extension.ROOT / "dist" / "repository")
    parser.add_argument("--blender", default=os.environ.get("DESIGN_LOOP_BLENDER", "blender"))
    args = parser.parse_args()
    release(args.blender, args.platform or [*build_extension.PLATFORMS], args.out.resolve())
    print(args.out / "index.json")
