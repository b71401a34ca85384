"""What names were taken for is shown in the parts review, and stays when they change."""

import json

from design_loop.schemas.parts import Parts


def test_the_review_shows_and_stores_what_was_inferred(project, make, parts, capsys):
    parts["object"] = "mid-range cabinet"
    parts["parts"][1] |= {"name": "right_door", "description": ""}
    assert "Its category is cabinet." in make(parts=parts)["message"]
    assert "right_door (role door, hinge right): revolute" in capsys.readouterr().err

    file = project.run / "parts.json"
    edited = json.loads(file.read_text()) | {"object": "range"}
    edited["parts"][1]["name"] = "pedal"
    knob = {"name": "knob", "parent": "pedal", "world_size": [0.02] * 3, "world_center": [-0.2, -0.23, 0.4]}
    file.write_text(json.dumps(edited | {"parts": [*edited["parts"], knob]}))
    assert project.cli("resume")["exit_reason"] == "parts"
    stored = Parts.read(file)
    assert (stored.category, stored.parts[1].role) == ("cabinet", "door")
    assert stored.parts[1].description == "the right door of this mid-range cabinet"
    assert json.loads(file.read_text())["parts"][2]["role"] == "knob"
