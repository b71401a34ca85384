import atexit
import os
import socket
import sys
import tempfile

import pytest
from design_loop.agents.processes import exit_now
from design_loop.agents.providers.registry import KEY_VARIABLES
from PIL import Image
from support.service import Service

# Before anything imports bpy: tests never see, or damage, the developer's Blender profile.
_profile = tempfile.TemporaryDirectory(prefix="design-loop-profile-")
os.environ["BLENDER_USER_RESOURCES"] = _profile.name
for _name in (*KEY_VARIABLES, "OPENAI_BASE_URL", "DESIGN_LOOP_AGENT_COMMAND"):
    os.environ.pop(_name, None)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        assert host in (None, "localhost", "127.0.0.1", "::1"), f"a test tried to reach {host}"
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def project(tmp_path):
    from support.project import Project

    return Project(tmp_path)


@pytest.fixture
def service():
    with Service() as server:
        yield server
        server.shutdown()


@pytest.fixture
def online(service):
    """Options for a run against the scripted service."""
    return ["--provider", "openai", "--base-url", service.url]


@pytest.fixture
def references(tmp_path):
    """Two green images of other sizes, shapes and formats than a run's, one with its author's name in it."""
    (folder := tmp_path / "studio work").mkdir()
    exif = Image.Exif()
    exif[0x013B] = "SECRET AUTHOR"
    Image.new("RGB", (300, 400), (40, 200, 40)).save(folder / "a&lt;b.jpg", exif=exif, comment="SECRET NOTE")
    Image.new("RGBA", (640, 200), (40, 200, 40, 255)).save(folder / "wide.PNG")
    return folder


def pytest_sessionfinish(session, exitstatus):
    def leave():
        _profile.cleanup()
        sys.stdout.flush()
        exit_now(int(exitstatus))

    # The bpy module can hang while it shuts down, once an add-on such as the glTF importer has run.
    atexit.register(leave)
