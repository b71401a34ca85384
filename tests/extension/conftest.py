import os
import shutil
import sys

import pytest
from extension.harness import Blender


@pytest.fixture(scope="session")
def blender(tmp_path_factory):
    program = os.environ.get("DESIGN_LOOP_BLENDER")
    if not program or sys.platform != "linux" or not shutil.which("xvfb-run"):
        pytest.skip("needs Linux, xvfb-run, and a Blender executable named in DESIGN_LOOP_BLENDER")
    return Blender(program, tmp_path_factory.mktemp("blender")).install()


@pytest.fixture(scope="session")
def example(blender):
    return blender.save_example()


@pytest.fixture
def folder(example, tmp_path):
    for name in ("scene.blend", "target.png"):
        shutil.copy(example / name, tmp_path)
    return tmp_path
