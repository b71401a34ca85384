import pytest
from design_loop.pipeline.blender import files


@pytest.fixture
def scene():
    return files.empty_scene()
