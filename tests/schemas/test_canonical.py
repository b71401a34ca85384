"""The text from which stored hashes are made."""

from design_loop.schemas.canonical import canonical_json
from design_loop.schemas.commands import Delete, Modifier, Parent, Setting


def test_format_1s_defaults_and_the_tag_are_kept():
    assert canonical_json(Parent(object="A")) == '{"op":"parent","object":"A","to":null}'


def test_a_new_field_counts_only_once_it_differs_from_its_default():
    class NewerDelete(Delete):
        purge: bool = False

    assert canonical_json(NewerDelete(object="A", purge=False)) == canonical_json(Delete(object="A"))
    assert canonical_json(NewerDelete(object="A", purge=True)) != canonical_json(Delete(object="A"))


def test_fields_are_left_out_at_any_depth():
    command = Modifier(object="A", type="BEVEL", settings=[Setting(name="width", value=1)])
    assert canonical_json(command, without={Setting: {"value"}}).endswith('"settings":[{"name":"width"}]}')
