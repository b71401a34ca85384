"""Times the product against its speed targets, each feature through each interface, and a long run's memory.

python tools/benchmarks/speed.py [targets] [features] [memory]

It prints the tables of docs/benchmarks.md. Models and services are scripted, on loopback.
"""

import os
import sys
import tempfile
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
import speed_features
import speed_memory
import speed_targets

PARTS = {"targets": speed_targets.ROWS, "features": speed_features.ROWS, "memory": speed_memory.ROWS}

if __name__ == "__main__":
    # The bpy module can hang while it shuts down.
    sys.excepthook = lambda *error: (traceback.print_exception(*error), os._exit(1))
    out = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Blender logs every render there.
    wanted = sys.argv[1:] or list(PARTS)
    for part, rows in PARTS.items():
        for row in rows:
            if part in wanted or row.__name__ in wanted:
                with tempfile.TemporaryDirectory() as folder:
                    for cells in row(Path(folder)):
                        print("|", " | ".join(cells), "|", file=out)
    os._exit(0)
