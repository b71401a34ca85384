import pytest
from support.jobs import Job


@pytest.fixture(params=["match", "asset"])
def job(request, project, service):
    return Job(request.param, project, service)
