"""What may hang in the air is inferred when a scene is read, and every excuse is reported."""

from design_loop.pipeline.blender import files
from design_loop.pipeline.blender.audit.scenes import check_scene
from design_loop.pipeline.modeling.atmosphere import Haze
from design_loop.schemas.commands import Material
from support.scenes import done, studio
from support.service import build, verdict


def hovering(name, x, **more):
    return {
        "op": "primitive",
        "shape": "cube",
        "name": name,
        "size": [0.4] * 3,
        "location": [x, 0, 0.8],
    } | more


def excused(checks):
    return {one["subject"]: one["detail"] for one in checks if one["check"] == "airborne"}


def test_check_excuses_a_bird_and_says_why_but_not_a_fish_bowl(project):
    scene = studio()
    perched = hovering("Bird on the ground", 5) | {"location": [5, 0, 0.2]}
    done(scene, [hovering("Bird.001", 2), hovering("Fish bowl", 3), hovering("BirdCage", 4), perched])
    files.save_copy(scene, project.scene)
    result = project.cli("check", project.scene)
    failed = {one["subject"] for one in result["checks"] if not one["pass"]}
    assert (result["code"], failed) == (4, {"Fish bowl", "BirdCage"})
    assert excused(result["checks"]) == {"Bird.001": '"Bird.001" may hang in the air: it is named as a bird.'}


def test_the_property_outranks_the_name_and_children_follow_their_parent():
    scene = studio()
    done(
        scene,
        [hovering("Bird", 2), hovering("Geist", 3), hovering("Kite", 4), hovering("Tail", 5, parent="Kite")],
    )
    scene.objects["Bird"]["airborne"], scene.objects["Geist"]["airborne"] = False, True
    checks = [one.model_dump() for one in check_scene(scene)]
    assert [one["subject"] for one in checks if not one["pass"]] == ["Bird"]
    reasons = excused(checks)
    assert set(reasons) == {"Geist", "Kite", "Tail"}
    assert "custom property" in reasons["Geist"] and 'parent "Kite"' in reasons["Tail"]


def test_a_name_excuses_what_hangs_on_a_balloon_but_not_what_a_bird_sits_on():
    scene = studio()
    small = {"size": [0.1] * 3}
    done(scene, [hovering("Balloon", 2), hovering("Basket", 2) | small | {"location": [2, 0, 0.55]}])
    done(scene, [hovering("Shelf", 3), hovering("Bird", 3) | small | {"location": [3, 0, 1.05]}])
    checks = [one.model_dump() for one in check_scene(scene)]
    assert [one["subject"] for one in checks if not one["pass"]] == ["Shelf"]
    assert set(excused(checks)) == {"Balloon", "Basket", "Bird"}


def test_a_match_says_what_a_builders_names_excused(project, service, online):
    service.script += [verdict(4, "gap"), build(hovering("Balloon", 2)) | {"fit": False}, verdict(9)]
    result = project.match("--tier", "pro", "--yes", "--note", "plain", *online)
    assert result["excused"] == ['"Balloon" may hang in the air: it is named as a balloon.']
    assert "named as a balloon" in (project.run / "report.html").read_text(encoding="utf-8")


def test_haze_excuses_nothing_but_a_lamp_in_it_still_may_hang():
    haze, scene = Haze("#c0c8d0", 50), studio()
    materials = [Material(name="Plain"), Material(name="Lit", emission_strength=2)]
    things = [hovering("Crate", 3, material="Plain"), hovering("Globe", -3, material="Lit")]
    done(scene, [*(haze.over(material).model_dump() for material in materials), *things])
    failed = [
        check.subject for check in check_scene(scene) if check.check == "supported" and not check.passed
    ]
    assert failed == ["Crate"]
