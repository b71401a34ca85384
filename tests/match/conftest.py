import pytest
from support.project import Project
from support.service import Service


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def service():
    server = Service()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def online(service):
    """Options for a run against the scripted service."""
    return ["--provider", "openai", "--base-url", service.url]
