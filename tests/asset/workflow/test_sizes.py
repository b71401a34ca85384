"""A size that is wildly unlike the parts' own is a question, even with `--yes`."""

import json

import pytest
from design_loop.pipeline.asset.parts.edits import scaled_to_height
from design_loop.pipeline.asset.parts.plausibility import advice, is_doubtful, overall_size
from design_loop.pipeline.asset.parts.templates import TEMPLATES, template
from design_loop.schemas.parts import Parts

FINE = {"size_ok": True, "position_ok": True, "orientation_ok": True}


def clamshell(depth=0.2, height=0.02):
    """Its lid stands upright in the photo, where it is about `depth + height` tall."""
    joint = {"axis": [-1, 0, 0], "pivot": [0, depth / 2, height], "value_in_photo": 90}
    base = {"name": "base", "world_size": [0.3, depth, height], "world_center": [0, 0, height / 2]}
    lid = {"name": "lid", "parent": "base", "joint_type": "revolute", "joint": joint}
    lid |= {"world_size": [0.3, depth, 0.005], "world_center": [0, 0, height + 0.0025]}
    return {"object": "laptop", "parts": [base, lid]}


def ending(result):
    return result["code"], result["exit_reason"]


def width(project):
    return overall_size(Parts.read(project.run / "parts.json"))[0]


@pytest.mark.parametrize(
    ("height", "words"),
    [(70, "centimetres, give a height of 0.7 m"), (28, "inches, give a height of 0.711 m"), (2.3, "feet")],
)
def test_a_slip_of_units_is_doubted_and_named(parts, height, words):
    assert is_doubtful(Parts(**parts), height, from_template=False)
    assert words in advice(Parts(**parts), height, from_template=False)


def test_the_height_of_an_open_chest_is_doubted_but_ordinary_rescalings_are_not(parts):
    chest = Parts(**clamshell(depth=0.3, height=0.3))
    doubted = [h for h in (0.15, 0.3, 0.4, 0.6, 0.8) if is_doubtful(chest, h, from_template=False)]
    assert doubted == [0.6]
    assert not any(is_doubtful(Parts(**parts), height, from_template=False) for height in (0.3, 0.6, 2))


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_takes_any_sensible_height_in_metres(name):
    parts = template(name)
    own = overall_size(parts)[2]
    extremes = {"cabinet": [0.2, 2.4], "refrigerator": [0.45, 2.1], "box": [0.04, 0.9], "oven": [0.22]}
    assert not any(
        is_doubtful(parts, h, from_template=True) for h in [own * 0.6, own * 1.2, *extremes.get(name, [])]
    )
    assert all(is_doubtful(parts, own / unit, from_template=True) for unit in (0.01, 0.0254, 100))


@pytest.mark.parametrize(
    ("answer", "metres"), [(["reject"], 0.3), (["approve"], 2.64), (["resume", "--height", 0.03], 0.36)]
)
def test_an_open_height_waits_for_one_of_three_answers(project, make, answer, metres):
    result = make("--height", 0.22, "--yes", parts=clamshell())
    assert ending(result) == (3, "size") and not (project.root / "export").exists()
    for words in ("2.64 x 1.76 x 0.22 m", "0.3 x 0.2 x 0.025 m", "Open, they are 0.22 m tall"):
        assert words in result["message"]
    assert ending(project.cli(*answer)) in [(3, "parts"), (0, "one_round")]
    assert width(project) == pytest.approx(metres)
    assert project.cli("resume", "--height", 1)["code"] == 2


def test_a_height_in_millimetres_is_refused_with_its_conversion(make):
    result = make("--template", "cabinet", "--height", 850)
    assert result["code"] == 2 and "850 mm is 0.85" in result["message"]


def test_an_item_of_a_batch_waits_too(project):
    (project.root / "items.csv").write_text("name,template,height\nnotebook,laptop,0.22\n")
    words = ["batch", project.root / "items.csv", "--out", project.root / "out", "--yes"]
    result = project.cli(*words)
    assert ending(result) == (3, "size") and "0.32 x 0.22 x 0.019 m" in result["items"][0]["message"]


@pytest.mark.parametrize(("answer", "metres"), [("approve", 0.3), ("reject", 3)])
def test_a_critics_very_different_size_is_asked_about_and_does_not_fail_the_spec(
    project, make, service, online, exported, answer, metres
):
    right = Parts(**clamshell())
    entries = [
        FINE
        | {
            "name": part.name,
            "corrected_world_size": part.world_size,
            "corrected_world_center": part.world_center,
        }
        for part in right.parts
    ]
    entries[1]["shape"] = {"color": "#102030"}
    service.script += [
        {"reasoning": "Scripted.", "score": 50, "parts": entries},
        {"reasoning": "Scripted.", "score": 90, "parts": []},
    ]
    huge = json.loads(scaled_to_height(right, 0.25).model_dump_json())
    make("--height", 0.25, *online, parts=huge)
    result = [project.cli("approve", *online) for _ in ("plan", "parts")][-1]
    assert ending(result) == (3, "size") and "0.3 x 0.2 x 0.025 m instead of 3 x 2" in result["message"]
    assert ending(project.cli(answer, *online)) == (3, "layout")
    built = exported(project.run / "iterations/002/assembly.json")
    assert built["base"]["world_size"][0] == pytest.approx(metres, rel=0.01)
    assert built["lid"]["shape"]["color"] == "#102030"
    assert ending(project.cli("resume", *online)) == (3, "layout")
    assert (project.state.result, len(service.requests)) == (2, 2)
