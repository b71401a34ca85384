"""Each provider keeps its own address, key and models."""

import design_loop
import pytest
from design_loop.agents.providers.entry import IN_KEYCHAIN
from design_loop.operators import session
from design_loop.operators.state import api_keys, preferences
from design_loop.pipeline.api import RunRequest
from design_loop.pipeline.runtime.control import request_options


@pytest.fixture
def chosen():
    design_loop.register()
    yield (settings := preferences.current())
    for name in preferences.PreferenceFields.__annotations__:
        settings.property_unset(name)
    design_loop.unregister()


def used(**request):
    connection = request_options.connection(RunRequest(**request), session.host())
    return connection.base_url, connection.api_key, connection.model, connection.models


def test_switching_provider_sends_nothing_of_one_to_another_and_loses_nothing(chosen):
    chosen.provider = "openai"
    chosen.base_url, chosen.api_key, chosen.model, chosen.judge = "https://gateway.invalid", "first", "m", "j"
    first = ("https://gateway.invalid", "first", "m", {"judge": "j"})
    chosen.provider = "anthropic"
    assert used() == ("https://api.anthropic.com", "", "", {}) and preferences.lacks_key()
    chosen.api_key = "second"
    assert (used()[1], used(provider="openai"), used(provider="ollama")[1]) == ("second", first, "")
    assert "first" not in chosen.other_settings
    chosen.provider = "mailbox"
    chosen.provider = "openai"
    assert used() == first


def test_a_remembered_key_is_left_for_the_worker_to_fetch_unless_another_is_pasted(chosen):
    chosen.provider = "gemini"
    api_keys.set_remembered(chosen, "GEMINI_API_KEY", True)
    assert used()[1] == IN_KEYCHAIN and not preferences.lacks_key()
    chosen.api_key = "newer"
    assert used()[1] == "newer"


def test_an_agent_command_given_for_one_run_outranks_the_preferred_agent(chosen):
    chosen.provider, chosen.agent, chosen.agent_command = "mailbox", "codex", "earlier"
    preferred = request_options.connection(RunRequest(), session.host())
    once = request_options.connection(RunRequest(agent_command="mine"), session.host())
    assert (preferred.agent, preferred.agent_command, once.agent, once.agent_command) == (
        "codex",
        "",
        "",
        "mine",
    )
