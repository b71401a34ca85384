"""No provider skips the online check, consent or the cost cap, however little the registry says of it."""

import ast
import re
import sys
from pathlib import Path

import pytest
from design_loop.agents import worker
from design_loop.agents.catalog import Catalog
from design_loop.agents.providers import readiness, registry
from design_loop.agents.providers.entry import Provider
from design_loop.agents.roles import JUDGE
from design_loop.pipeline.runtime.storage.folder import STATE
from design_loop.schemas.calls import Connection, Request
from design_loop.schemas.errors import InputError, LoopError
from design_loop.schemas.jobs import AskJob

ROOT = Path(__file__).parents[2]
ENTRIES = [*registry.CHOICES.values(), registry.MESH_SERVICE]


@pytest.fixture
def bare_entry(monkeypatch):
    """A provider that someone added with a name, an address and nothing else."""
    monkeypatch.setitem(
        registry.CHOICES, "acme", Provider(name="acme", label="Acme", base_url="https://acme.invalid")
    )


def test_an_unknown_provider_counts_as_remote_and_as_dear_as_any():
    unknown = registry.lookup("acme")
    assert unknown.remote
    assert unknown.metered
    assert unknown.has_model
    assert registry.resume_option("acme") == ["--provider", "acme"]
    # Another provider's local server does not make it free.
    catalog = Catalog(Connection(provider="acme", base_url="http://localhost:1234/v1"))
    assert catalog.price(JUDGE).output == max(
        price.output for one in ENTRIES for price in one.prices.values()
    )


@pytest.mark.parametrize("name", ["acme", "fal"])
def test_a_run_cannot_start_with_a_provider_that_is_not_a_choice(name):
    with pytest.raises(InputError, match="choose one of none, openai, mailbox, replay"):
        readiness.check(Connection(provider=name), online=True)


def test_the_worker_sends_nothing_for_an_unknown_provider(tmp_path, service):
    job = AskJob(folder=str(tmp_path), provider="acme", request=Request(step="s", role="judge"))
    with pytest.raises(LoopError, match="nothing was sent"):
        worker.ask(job, Connection(provider="openai", base_url=service.url))
    assert not service.requests
    assert not list(tmp_path.iterdir())


def test_a_run_folder_cannot_choose_an_unknown_provider(project):
    assert project.match("--provider", "mailbox", "--note", "plain")["code"] == 3
    state = project.state
    state.provider = "acme"
    state.write(project.run / STATE)
    ending = project.cli("resume")
    assert ending["code"] == 2
    assert "--provider acme" in ending["message"]


def test_a_bare_entry_needs_online_access(bare_entry):
    with pytest.raises(InputError, match="Online access is off"):
        readiness.check(Connection(provider="acme"), online=False)


def test_a_bare_entry_waits_for_consent_and_then_at_the_cap(bare_entry, project):
    ending = project.match("--provider", "acme", "--note", "plain", "--max-cost", "0.01")
    assert ending["exit_reason"] == "plan"
    assert "to acme.invalid" in ending["message"]
    assert project.cli("approve", "--provider", "acme")["exit_reason"] == "cost_cap"
    assert project.state.calls == []


@pytest.mark.parametrize("provider", [one for one in ENTRIES if one.key], ids=lambda one: one.name)
def test_every_key_is_kept_out_of_messages_and_workers(provider):
    connection = Connection(**{provider.key.field: "a-long-secret"})
    assert "secret" not in repr(connection) + connection.without_keys("Bad key a-long-secret")
    assert provider.key.variable in registry.SECRET_VARIABLES


@pytest.mark.parametrize("provider", [one for one in ENTRIES if one.has_model], ids=lambda one: one.name)
def test_every_entry_is_complete(provider):
    assert (ROOT / "agents" / "providers" / f"{provider.backend}.py").is_file()
    assert set(provider.settings) <= set(Connection.model_fields)
    assert provider.remote or not provider.metered


def test_saved_preferences_keep_their_provider():
    assert " ".join(registry.CHOICES).startswith(
        "none openai mailbox replay anthropic gemini openrouter ollama lmstudio compatible"
    )


@pytest.mark.parametrize("name", ["registry", "services", "entry", "agent_presets"])
def test_the_registry_imports_the_standard_library_only(name):
    tree = ast.parse(Path(registry.__file__).with_stem(name).read_text(encoding="utf-8"))
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names}
    assert {name.partition(".")[0] for name in modules} <= sys.stdlib_module_names | {"entry", "services"}


def test_no_other_code_tests_a_providers_name():
    names = "|".join(one.name for one in ENTRIES)
    by_name = re.compile(rf"""provider\S* (==|!=|in|not in) [(\[{{]?"({names})["]""")
    sources = [
        path for top in ("agents", "operators", "panels", "pipeline") for path in (ROOT / top).rglob("*.py")
    ]
    assert [path.name for path in sources if by_name.search(path.read_text(encoding="utf-8"))] == []


def test_a_provider_is_sent_its_own_default_model_unless_the_user_names_one(monkeypatch):
    entry = Provider(name="acme", label="Acme", settings=("model",), default_model="acme-large")
    monkeypatch.setitem(registry.CHOICES, "acme", entry)
    assert Catalog(Connection(provider="acme")).model(JUDGE) == "acme-large"
    assert Catalog(Connection(provider="acme", model="acme-small")).model(JUDGE) == "acme-small"
