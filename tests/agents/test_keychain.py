"""A remembered key is fetched by the agent worker alone, just before it is sent."""

import pytest
from design_loop.agents import keychain, worker
from design_loop.agents.providers import registry
from design_loop.agents.providers.entry import IN_KEYCHAIN
from design_loop.schemas.calls import Connection
from design_loop.schemas.errors import LoopError
from design_loop.schemas.jobs import KeychainJob
from support.service import verdict
from support.vendors import KEY

WITH_KEYS = [name for name, provider in registry.CHOICES.items() if provider.key]


class MemoryKeyring(dict):
    def get_password(self, service, name):
        return self.get((service, name))

    def set_password(self, service, name, secret):
        self[service, name] = secret

    def delete_password(self, service, name):
        del self[service, name]


@pytest.mark.parametrize("vendor", WITH_KEYS, indirect=True)
def test_a_key_is_remembered_used_and_forgotten(run, vendor, monkeypatch):
    held = MemoryKeyring()
    monkeypatch.setattr(keychain, "_backend", lambda: held)
    job = KeychainJob(variable=registry.lookup(vendor.name).key.variable)
    run.options.connection.api_key = IN_KEYCHAIN
    vendor.script.append(verdict(5) | {"reasoning": KEY})
    with pytest.raises(LoopError, match="paste the key again"):
        run.judge()
    assert (vendor.requests, run.state.cost) == ([], 0)

    worker.change_keychain(job, Connection(api_key=KEY))
    assert run.judge().reasoning == "[key]"
    assert not [
        path for path in run.folder.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]
    worker.change_keychain(job, Connection())
    assert not held


def test_with_no_keychain_the_key_is_not_kept_and_not_repeated(monkeypatch):
    def missing():
        raise RuntimeError(f"No daemon for {KEY}")

    monkeypatch.setattr(keychain, "_backend", missing)
    with pytest.raises(LoopError, match=r"locked or missing.*set GEMINI_API_KEY") as failure:
        keychain.remember("GEMINI_API_KEY", KEY)
    assert KEY not in str(failure.value)
