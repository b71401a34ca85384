"""Where a worker process starts. It is run as a script, so it loads the package by its path."""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    root = Path(__file__).resolve().parents[3]
    spec = importlib.util.spec_from_file_location("design_loop", root / "__init__.py")
    assert spec and spec.loader
    sys.modules["design_loop"] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    module = {"item": "batch.item_worker", "mcp": "cli.mcp"}.get(sys.argv[-1], "runtime.workers.serving")
    importlib.import_module(f"design_loop.pipeline.{module}").serve(sys.argv[-1])
