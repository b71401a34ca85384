from pathlib import Path


def test_a_scene_is_checked_from_the_sidebar_and_a_click_selects_the_fault(blender, folder):
    blender.play(
        folder / "scene.blend", "check", folder, stories=Path(__file__).with_name("stories_checks.py")
    )
