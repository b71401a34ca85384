from pathlib import Path

from support.product_photo import photograph_microwave

STORIES = Path(__file__).with_name("stories_parts.py")


def test_parts_are_fitted_from_clicks_edited_by_hand_and_exported(blender, folder):
    photograph_microwave(folder)
    blender.play(folder / "scene.blend", "by_hand", folder, stories=STORIES)


def test_a_height_in_centimetres_is_asked_about_and_corrected(blender, folder):
    blender.play(folder / "scene.blend", "doubted_height", folder, stories=STORIES)
