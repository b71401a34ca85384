import pytest
from support.scenes import studio

from design_loop.pipeline.scene import revisions


@pytest.fixture
def scene():
    revisions.watch()
    yield studio()
    revisions.unwatch()
