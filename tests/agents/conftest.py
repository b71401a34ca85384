import pytest
from design_loop.agents.providers import registry, transport
from support.calls import CallingRun
from support.vendors import KEY, Vendor

SERVERS = [name for name, provider in registry.CHOICES.items() if provider.remote]


@pytest.fixture(params=SERVERS)
def vendor(request, monkeypatch):
    """Each provider's server in turn. The environment has its key, and another for everyone else."""
    own = registry.lookup(request.param).key
    for variable in registry.KEY_VARIABLES:
        monkeypatch.setenv(variable, KEY if own and variable == own.variable else f"foreign-{variable}")
    monkeypatch.setattr(transport, "BUSY_WAIT_SECONDS", 0)
    with Vendor(request.param) as server:
        yield server
        server.shutdown()


@pytest.fixture
def run(vendor, tmp_path):
    return CallingRun(tmp_path, provider=vendor.name, base_url=vendor.url)
