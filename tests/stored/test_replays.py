"""A real vision model's replies, replayed: they must still give a good result that passes every gate."""

from pathlib import Path

from design_loop.schemas.assembly import Assembly

HERE = Path(__file__).parent


def replay(project, name, *words):
    ending = project.cli(*words, "--provider", "replay", "--replay", HERE / name, "--yes")
    assert (ending["code"], ending["exit_reason"], ending["replay"]) == (0, "score", True), ending["message"]
    return ending


def test_a_product_shot_from_nothing(project):
    target = HERE / "product" / "target.jpg"
    ending = replay(project, "product", "match", "--target", target, "--tier", "pro", "--out", project.out)
    assert ending["rounds"][-1]["error"] < 0.0025


def test_a_desk_lamp_from_its_photo(project):
    out = project.root / "export"
    replay(project, "desk_lamp", "asset", HERE / "desk_lamp" / "photo.jpg", "--height", 0.546, "--out", out)
    base, *links = Assembly.read(out / "assembly.json").parts
    assert [link.joint_type for link in links] == ["revolute"] * 3
    assert abs(base.world_size[0] - 0.18) < 0.01  # As the photographed lamp was modelled.
