"""The icon by which the sidebar shows how a run ended."""

import pytest
from design_loop.panels.sidebar import status_icon
from design_loop.pipeline.runtime.storage.folder import read_state
from support.runs import stored_run


@pytest.mark.parametrize(
    ("ending", "icon"),
    [
        ({"exit_reason": "converged"}, "CHECKMARK"),
        ({"exit_reason": "partial_match"}, "INFO"),
        ({"exit_reason": "round_limit"}, "INFO"),
        ({"exit_reason": "one_round", "job": "asset"}, "INFO"),
        ({"exit_reason": "target_differs", "status": "unmatched"}, "ERROR"),
        ({"exit_reason": "converged", "status": "checks_fail"}, "ERROR"),
    ],
)
def test_only_a_good_match_gets_a_tick(tmp_path, ending, icon):
    assert status_icon(read_state(stored_run(tmp_path, [{}, {}], provider="none", **ending))) == icon
