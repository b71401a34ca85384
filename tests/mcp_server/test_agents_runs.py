"""What stays the user's to decide when an agent starts and answers runs."""

import bpy
import pytest
from design_loop.pipeline.mcp.wording import FOR_THE_USER
from design_loop.pipeline.runtime.control.steering import editing_state
from design_loop.schemas.calls import Call, Outcome
from design_loop.schemas.state import Pause
from support.service import lift, verdict


def test_an_agent_cannot_consent_spend_resend_or_rule(project, open_file, service):
    agent = open_file(provider="openai", base_url=service.url, max_cost=1, max_rounds=1)
    assert FOR_THE_USER in agent("start_run", target="target.png").text
    for question in ("plan", "cost_cap", "unknown_call", "spec"):
        with editing_state(project.run) as state:
            state.pause = Pause(question=question, about="1", message="")
        reply = agent("answer_run", answer="approve", note="Do it")
        assert reply.failed and FOR_THE_USER in reply.text
    assert not project.state.decisions and not service.requests

    with editing_state(project.run) as state:
        paid = Outcome(status="accepted", cost_usd=0.7)
        state.calls.append(
            Call(step="1", inputs="", folder="calls/001-builder", provider="openai", outcome=paid)
        )
    agent("start_run", target="target.png", wait_seconds=0)
    assert project.state.limits.max_cost == pytest.approx(0.3)
    assert "Paused" in agent("stop_run").text


def test_the_user_s_scope_can_be_narrowed_but_not_widened(open_file):
    agent = open_file(scope=["lights"], only=["Key"])
    assert "leaves out placement, Ball" in agent("fit", target="target.png", scope=["placement"], only=["Ball"]).text  # fmt: skip
    assert "leaves out materials" in agent("texture", target="target.png", scope=["materials"]).text
    assert "must include it" in agent("solve_camera", target="target.png").text


def test_a_camera_is_solved_from_pairs_and_reverted(open_file):
    from bpy_extras.object_utils import world_to_camera_view
    from mathutils import Vector

    agent, scene = open_file(), bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = 480, 360
    points = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (0, 1)]
    seen = [world_to_camera_view(scene, scene.camera, Vector(point)) for point in points]
    pairs = [{"point": p, "pixel": [480 * s.x, 360 * (1 - s.y)]} for p, s in zip(points, seen, strict=True)]
    scene.camera.location.x = 2
    assert not agent("solve_camera", target="target.png", marks={"size": [480, 360], "pairs": pairs}).failed
    assert scene.camera.location.x == pytest.approx(0, abs=0.02)
    assert not agent("revert").failed and scene.camera.location.x == 2


def test_more_rounds_than_the_user_s_limit_cannot_be_had_by_asking(project, open_file, service):
    agent = open_file(provider="openai", base_url=service.url, tier="pro", max_rounds=1, yes=True)
    service.script += [verdict(3), lift(0.9), verdict(5)]
    assert "round_limit" in agent("start_run", target="target.png", note="Lift the ball").text
    assert "round_limit" in agent("answer_run", answer="approve").text
    assert len(service.requests) == 3 and project.state.limits.max_rounds == 1
    assert not agent("revert").failed and bpy.data.objects["Ball"].location.z == 0.5


def test_an_asset_s_parts_are_the_agent_s_to_answer_for_but_no_folder_is_its_to_replace(project, open_file):
    agent = open_file()
    assert "name a new folder" in agent("start_asset", template="box", out=".").text
    assert "Use answer_run" in agent("start_asset", template="box", out="box").text
    assert "declined" in agent("answer_run", answer="reject").text
