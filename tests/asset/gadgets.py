"""Products that are not boxes, as a model describes them: round, slanted, chained and made of pieces."""

import numpy as np


def _part(name, parent, joint_type, size, center=(0, 0, 0), axis=None, pivot=None, limits=None, **shape):
    joint = {"axis": axis, "pivot": pivot, "limits": limits, "value_in_photo": shape.pop("value", None)}
    placed = {"world_size": size, "world_center": list(center), "ends": shape.pop("ends", None)}
    return {"name": name, "parent": parent, "joint_type": joint_type, "joint": joint, "shape": shape} | placed


def _piece(op, color=None, finish=None, **settings):
    return {"make": {"op": op, "name": op, **settings}, "color": color, "finish": finish}


def _arm(name, parent, width, ends, **shape):
    return _part(
        name, parent, "revolute", [width, width, 1], axis=[0, 1, 0], pivot=ends[0], ends=ends, **shape
    )


def _blade(name, parent, side, z):
    edge = [
        [-0.03, 0.004 * side],
        [0, 0.008 * side],
        [0.1, 0.001 * side],
        [0, -0.006 * side],
        [-0.03, -0.008 * side],
    ]
    pieces = [
        _piece("extrude", outline=edge, depth=0.002, location=[0, 0, -0.001]),
        _piece(
            "primitive",
            "#d0501c",
            "plastic",
            shape="torus",
            size=[0.06, 0.036, 0.008],
            location=[-0.056, -0.0185 * side, 0],
        ),
    ]
    joint = ("revolute", [0.2, 0.04, 0.008], [0, 0, z], [0, 0, 1], [0, 0, z], [0, 60])
    return _part(name, parent, *joint, kind="custom", finish="steel", pieces=pieces, value=25)


_RED, _BLACK = {"color": "#b5342c", "finish": "gloss"}, {"color": "#26272a", "finish": "plastic"}
_STEEL, _CHROME = {"color": "#c4c6c9", "finish": "steel"}, {"color": "#d9dadc", "finish": "chrome"}
_FEET = [(0.3 * np.cos(a), 0.3 * np.sin(a)) for a in np.radians(np.arange(18, 360, 72))]

GADGETS = {
    # The first hinge is in the air above the base, and the cone misses the end of its arm.
    "task_lamp": [
        "task lamp",
        _part("base", None, "fixed", [0.17, 0.17, 0.025], [0, 0, 0.0125], round=True, widths=[1, 0.9], **_RED),
        _arm("lower_arm", "base", 0.014, [[0.03, 0, 0.045], [0.13, 0, 0.3]], kind="cylinder", **_STEEL),
        _arm("upper_arm", "lower_arm", 0.014, [[0.13, 0, 0.3], [-0.1, 0, 0.45]], kind="cylinder", **_STEEL),
        _part("shade", "upper_arm", "revolute", [0.15, 0.15, 1], axis=[0, 1, 0], pivot=[-0.1, 0, 0.45],
              ends=[[-0.21, 0, 0.35], [-0.135, 0, 0.47]], widths=[1, 0.35], **_RED),
    ],
    "swivel_lamp": [
        "desk lamp",
        _part("base", None, "fixed", [0.16, 0.16, 0.03], [0, 0, 0.015], kind="cylinder", **_BLACK),
        _part("turret", "base", "continuous", [0.04, 0.04, 0.04], [0, 0.03, 0.05], [0, 0, 1], kind="cylinder"),
        _part("lower_arm", "turret", "revolute", [0.025, 0.012, 1], axis=[1, 0, 0], pivot=[0, 0.03, 0.06],
              limits=[-30, 60], ends=[[0, 0.03, 0.06], [0, 0.1, 0.33]], kind="box", **_BLACK),
        _part("upper_arm", "lower_arm", "revolute", [0.025, 0.012, 1], axis=[1, 0, 0], pivot=[0, 0.1, 0.33],
              ends=[[0, 0.1, 0.33], [0, -0.15, 0.43]], kind="box", **_BLACK),
        _part("head", "upper_arm", "revolute", [0.14, 0.14, 1], axis=[1, 0, 0], pivot=[0, -0.15, 0.43],
              ends=[[0, -0.23, 0.32], [0, -0.16, 0.45]], kind="shade", **_BLACK),
    ],
    "tapered_bin": [
        "pedal bin",
        _part("body", None, "fixed", [0.26, 0.26, 0.38], [0, 0, 0.19], round=True, widths=[0.9, 1], **_STEEL,
              pieces=[_piece("primitive", "#26272a", "plastic", shape="cylinder", size=[0.245, 0.245, 0.03],
                             location=[0, 0, -0.175])]),
        _part("lid", "body", "revolute", [0.265, 0.265, 0.04], [0, 0, 0.4], [-1, 0, 0], [0, 0.135, 0.385],
              [0, 75], kind="panel", round=True, widths=[1, 0.95, 0.5], value=40, **_STEEL),
        _part("pedal", "body", "revolute", [0.08, 0.06, 0.01], [0, -0.15, 0.025], [1, 0, 0], [0, -0.11, 0.025],
              kind="panel", **_BLACK),
    ],
    # Its rim and its hinge are pieces that cut into the lid, and its bucket is a part.
    "trimmed_bin": [
        "step bin",
        _part("body", None, "fixed", [0.3, 0.3, 0.6], [0, 0, 0.3], round=True, **_STEEL,
              pieces=[_piece("primitive", shape="torus", size=[0.31, 0.31, 0.016], location=[0, 0, 0.298]),
                      _piece("primitive", shape="cube", size=[0.1, 0.03, 0.07], location=[0, 0.155, 0.29])]),
        _part("lid", "body", "revolute", [0.31, 0.31, 0.03], [0, 0, 0.615], [-1, 0, 0], [0, 0.16, 0.6], round=True,
              pieces=[_piece("primitive", shape="cube", size=[0.08, 0.03, 0.03], location=[0, 0.15, -0.015])]),
        _part("bucket", "body", "prismatic", [0.27, 0.27, 0.55], [0, 0, 0.31], [0, 0, 1], None, [0, 0.4],
              kind="body", round=True, wall=0.003, **_BLACK),
        _part("foot_pedal", "body", "revolute", [0.1, 0.05, 0.012], [0, -0.19, 0.02], [1, 0, 0], [0, -0.15, 0.02],
              kind="box", round=True, **_BLACK),
    ],
    "hubbed_lamp": [
        "reading lamp",
        _part("base", None, "fixed", [0.2, 0.14, 0.02], [0, 0, 0.01], kind="box", **_BLACK,
              pieces=[_piece("primitive", shape="cube", size=[0.03, 0.03, 0.05], location=[0, 0, 0.03])]),
        *(_arm(name, parent, 0.012, ends, kind="cylinder", **_STEEL,
               pieces=[_piece("primitive", shape="cylinder", size=[0.045, 0.045, 0.03], rotation=[90, 0, 0],
                              location=[0, 0, z]) for z in (-0.125, 0.125)])
          for name, parent, ends in (("lower_arm", "base", [[0, 0, 0.06], [0.07, 0, 0.3]]),
                                     ("upper_arm", "lower_arm", [[0.07, 0, 0.3], [-0.13, 0, 0.45]]))),
        _part("head", "upper_arm", "revolute", [0.2, 0.06, 0.015], [-0.235, 0, 0.45], [0, 1, 0], [-0.13, 0, 0.45],
              kind="panel", **_BLACK),
    ],
    "stove_kettle": [
        "kettle",
        _part("body", None, "fixed", [0.2, 0.2, 0.14], [0, 0, 0.07], widths=[0.95, 1, 0.9, 0.6], **_RED,
              pieces=[_piece("sweep", radius=0.018, end_radius=0.009, curved=True,
                             path=[[-0.09, 0, -0.02], [-0.125, 0, 0.01], [-0.15, 0, 0.06]])]),
        _part("lid", "body", "revolute", [0.09, 0.09, 0.015], [0, 0, 0.1475], [-1, 0, 0], [0, 0.045, 0.14],
              round=True, handle="knob", handle_at="center", **_STEEL),
        _part("handle", "body", "revolute", [0.16, 0.016, 0.13], [0, 0, 0.19], [1, 0, 0], [0, 0, 0.13],
              [-70, 70], kind="custom", **_BLACK,
              pieces=[_piece("sweep", radius=0.007, curved=True,
                             path=[[-0.072, 0, -0.06], [-0.07, 0, 0.02], [0, 0, 0.058], [0.07, 0, 0.02], [0.072, 0, -0.06]])]),
    ],
    "scissors": ["scissors", _blade("lower_blade", None, 1, 0.004), _blade("upper_blade", "lower_blade", -1, 0.0062)],
    "tap": [
        "mixer tap",
        _part("body", None, "fixed", [0.05, 0.05, 0.1], [0, 0, 0.05], kind="cylinder", **_CHROME),
        _part("spout", "body", "revolute", [0.024, 0.2, 0.22], [0, -0.088, 0.21], [0, 0, 1], [0, 0, 0.1],
              [-90, 90], kind="custom", **_CHROME,
              pieces=[_piece("sweep", radius=0.012, curved=True,
                             path=[[0, 0.088, -0.11], [0, 0.088, 0.02], [0, 0, 0.098], [0, -0.088, 0.02], [0, -0.088, -0.01]])]),
        _part("valve", "body", "revolute", [0.035, 0.04, 0.04], [0.04, 0, 0.06], [1, 0, 0], [0.04, 0, 0.06],
              [-45, 45], kind="cylinder", **_CHROME),
        _part("lever", "valve", "revolute", [0.01, 0.01, 1], axis=[0, 1, 0], pivot=[0.045, 0, 0.07], limits=[0, 25],
              ends=[[0.045, 0, 0.07], [0.06, 0, 0.16]], kind="cylinder", **_CHROME),
    ],
    "office_chair": [
        "office chair",
        _part("base", None, "fixed", [0.62, 0.62, 0.24], [0, 0, 0.18], kind="custom", **_BLACK,
              pieces=[_piece("primitive", shape="cylinder", size=[0.06, 0.06, 0.22], location=[0, 0, 0.01]),
                      *(_piece("sweep", radius=0.022, end_radius=0.015, path=[[0, 0, -0.06], [x, y, -0.105]])
                        for x, y in _FEET)]),
        *(_part(f"caster_{n}", "base", "continuous", [0.04, 0.055, 0.055], [x, y, 0.0275], [1, 0, 0], **_BLACK)
          for n, (x, y) in enumerate(_FEET)),
        _part("gas_lift", "base", "prismatic", [0.03, 0.03, 0.25], [0, 0, 0.295], [0, 0, 1], None, [0, 0.1],
              kind="cylinder", **_CHROME),
        _part("seat", "gas_lift", "continuous", [0.48, 0.46, 0.08], [0, 0, 0.46], [0, 0, 1], [0, 0, 0.42],
              kind="box", round=True, color="#35506b", finish="rubber",
              pieces=[_piece("sweep", "#26272a", radius=0.014, curved=True,
                             path=[[0.23 * s, 0.1, -0.02], [0.28 * s, 0.1, 0.17], [0.28 * s, -0.12, 0.2]]) for s in (-1, 1)]),
        _part("backrest", "seat", "revolute", [0.44, 0.06, 1], axis=[-1, 0, 0], pivot=[0, 0.24, 0.48], limits=[0, 20],
              ends=[[0, 0.25, 0.53], [0, 0.32, 1.0]], kind="box", round=True, color="#35506b", finish="rubber"),
    ],
}  # fmt: skip
