import pytest
from design_loop.pipeline.scene import files


@pytest.fixture
def scene():
    return files.empty_scene()
