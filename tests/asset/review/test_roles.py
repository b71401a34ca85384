"""The category and the roles in the sidebar's review."""


def test_the_inferred_fields_are_shown_and_a_rename_leaves_them(review):
    fields = review.fields("right_door")
    assert (fields.category, fields.role, fields.hinge) == ("cabinet", "door", "right")
    axis = review.axis("right_door").matrix_basis.copy()
    fields.part_name = "left pedal"
    assert review.axis("left pedal").matrix_basis == axis
    renamed = review.approved().named("left pedal")
    assert (renamed.role, renamed.hinge, renamed.opens_lid) == ("door", "right", None)


def test_they_can_be_set(review):
    fields = review.fields("right_door")
    fields.category, fields.role, fields.hinge = "oven", "glass_door", "automatic"
    parts = review.approved()
    door = parts.named("right_door")
    assert (parts.category, door.role, door.hinge) == ("oven", "glass_door", None)
