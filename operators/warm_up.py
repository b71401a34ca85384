"""Loads the pipeline a piece per timer tick once the tab is first shown, so that no click waits for it."""

import importlib
from collections.abc import Iterator

# In an order in which each adds only a few hundredths of a second to those before it.
LIBRARIES = (
    "numpy", "pydantic.fields", "pydantic.main", "asyncio", "filelock", "PIL.Image", "PIL.ImageCms",
    *(f"PIL.{kind}ImagePlugin" for kind in ("Png", "Tiff", "Jpeg", "WebP", "Bmp", "Gif", "Avif", "Tga")),
)  # fmt: skip
MODULES = (
    "schemas.base", "schemas.commands", "schemas.parts", "schemas.state", "schemas.jobs",
    "pipeline.asset.parts.templates", "pipeline.blender.transactions.execution",
    "pipeline.runtime.live_scene",
    "pipeline.asset.job", "pipeline.match.job", "pipeline.asset.requests", "pipeline.match.requests",
    "pipeline.edit.job", "pipeline.edit.requests",
    "pipeline.runtime.control.resuming", "pipeline.runtime.control.standalone",
    "pipeline.runtime.scene_runs", "pipeline.runtime.scene_changes",
)  # fmt: skip
# Their validators are built when they are first used.
MODELS = ("schemas.state", "schemas.transactions", "schemas.jobs", "schemas.replies")
_ROOT = (__package__ or "").rpartition(".")[0]


def _pieces() -> Iterator[bool]:
    for name in (*LIBRARIES, *(f"{_ROOT}.{module}" for module in MODULES)):
        importlib.import_module(name)
        yield True
    for module in MODELS:
        for model in list(vars(importlib.import_module(f"{_ROOT}.{module}")).values()):
            if hasattr(model, "model_rebuild") and model.__module__.endswith(module):
                model.model_rebuild()
                yield True


_left = _pieces()


def step() -> bool:
    """Load one more piece. False once there is none left."""
    return next(_left, False)
