"""Renders the target and the photo that Try an Example starts from."""

import os
import tempfile
from pathlib import Path

from design_loop.pipeline import examples
from design_loop.pipeline.cli import demo
from PIL import Image

if __name__ == "__main__":
    demo.render_target().save(examples.TARGET, quality=95, subsampling=0)
    with tempfile.TemporaryDirectory() as folder:
        demo.render_photo(photo := Path(folder, "photo.png"))
        Image.open(photo).convert("RGB").save(examples.PHOTO, quality=95, subsampling=0)
    os._exit(0)  # The bpy module can hang in its own shutdown.
