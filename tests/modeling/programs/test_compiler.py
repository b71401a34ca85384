import numpy as np
from design_loop.pipeline.modeling import array_files
from design_loop.pipeline.modeling.meshing import volume
from design_loop.pipeline.modeling.programs.changes import changes
from design_loop.pipeline.modeling.programs.merging import merge

PROGRAM = """\
oak = wood('#a07040')
with prototype('Nut'):
    sphere(0.02, material=food())
with section('Table'):
    steel = metal()
    for x in range(40):
        box((0.1, 1, 0.02), material=oak, at=(x / 10, 0, 0.7))
        cylinder(0.01, 0.7, material=steel, at=(x / 10, 0))
    box((0.1, 0.1, 0.1), material=oak, name='Drawer')
with section('Snack'):
    for x in range(5):
        copies('Nut', at=(x, 0, 0))
    sphere(0.1, material=food())
"""


def test_a_section_is_one_root_with_a_few_named_children_and_shared_materials(programs):
    compiled = programs.run(PROGRAM)
    assert [section.objects for section in compiled.sections] == [
        ["Nut", "Nut Sphere"],
        ["Table", "Table Box", "Table Cylinder", "Table Drawer"],
        ["Snack", "Snack Nut", "Snack Sphere"],
    ]
    assert [section.lines for section in compiled.sections] == [(2, 3), (4, 9), (10, 13)]
    crust, *others = sorted(material.name for material in compiled.materials)
    assert crust.startswith("Crust ") and others == ["Oak", "Table Steel"]
    assert compiled.sections[1].commands[1].bevel > 0 and compiled.sections[2].copies == 5


def test_only_what_differs_is_rebuilt(programs):
    before = programs.run(PROGRAM)

    def after(reply):
        return changes(before, programs.run(merge(PROGRAM, reply)))

    assert after("# Nothing.\nunused = 1").commands == []
    assert [(c.op, c.name) for c in after("oak = wood('#302010')").commands] == [("material", "Oak")]
    assert after("with prototype('Nut'):\n    box((1, 1, 1))").built == ["Nut"]
    removed = after("remove('Table')")
    assert (removed.built, removed.removed, [c.op for c in removed.commands]) == ([], ["Table"], ["delete"])


def test_a_mirrored_piece_still_faces_outward(programs):
    mirrored = programs.sections("with section('A'), frame(scale=(-2, 1, 1)): box((1, 1, 1), at=(1, 0))")["A"]
    assert np.isclose(volume(array_files.read_geometry(programs.folder, mirrored.commands[1].file)), 2)
    assert np.allclose(mirrored.bounds, [[-3, -0.5, 0], [-1, 0.5, 1]])


def test_an_order_stands_where_it_is_placed(programs):
    text = (
        "with section('Vase'), frame(at=(1, 2, 0), scale=2): order('A blue vase', (1, 2, 3, 4), 0.3, turn=90)"
    )
    order = programs.sections(text)["Vase"].commands[1]
    assert (order.op, order.parent, order.location, order.rotation) == (
        "order",
        "Vase",
        [1, 2, 0],
        [0, 0, 90],
    )
    assert np.isclose(order.height, 0.6)


def test_lamps_follow_their_frame_and_get_names_of_their_own(programs):
    sections = programs.sections("""
        with section('Desk'), frame(at=(5, 0, 0)):
            box((1, 1, 1))
            lamp((0, 0, 2), (0, 0, 0))
            lamp((1, 0, 2), (0, 0, 0))
        with section('Key'): sun()
    """)
    first, second = sections["Desk"].commands[2:]
    assert (first.name, second.name, sections["Key"].objects) == ("Desk Lamp", "Desk Lamp 2", ["Key"])
    assert (first.location, first.look_at, first.parent) == ([5, 0, 2], [5, 0, 0], "Desk")
