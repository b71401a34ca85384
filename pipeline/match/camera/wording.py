"""A solved camera in words: for the user, and for a builder as a call to start from."""

from ....schemas.camera import SolvedCamera

OPEN_LENS = 0.3
"""The standard deviation, as a share of the lens, beyond which it is a mere guess."""


def summary(camera: SolvedCamera) -> str:
    tilt = f"a tilt of {abs(camera.pitch):.1f}° {'up' if camera.pitch > 0 else 'down'}"
    facts = [f"a lens of {camera.lens:.1f} mm (full frame)", tilt if round(camera.pitch, 1) else "no tilt"]
    if any(camera.shift):
        facts.append("a shift, since the photo was cropped or straightened,")
    roll = f"a roll of {camera.roll:.1f}°" if camera.roll else "a level horizon"
    return f"The camera has {', '.join(facts)} and {roll}."


def doubt(camera: SolvedCamera) -> str:
    """Empty if there is none."""
    errors = camera.errors
    if camera.certainty == "sure":
        return ""
    tilt = f"the tilt may be {max(errors.pitch, errors.roll):.1f}° off"
    if errors.lens > OPEN_LENS:
        return f"The lines leave the lens open, and {tilt}."
    return f"The lens may be {errors.lens:.0%} off, and {tilt}."


def for_builder(camera: SolvedCamera) -> str:
    if camera.certainty == "unknown":
        return "The camera: the target has too few straight lines to measure it, so settle it yourself."
    x, y, z = camera.location
    shift = f", shift=({camera.shift[0]:.4f}, {camera.shift[1]:.4f})" if any(camera.shift) else ""
    call = (
        f"camera(({x:.2f}, {y:.2f}, {z:g}), pitch={camera.pitch:.2f}, yaw={camera.yaw:.2f}, "
        f"roll={camera.roll:.2f}, lens={camera.lens:.1f}{shift})"
    )
    trust = "It is sure: use its angles and lens as they are."
    if camera.certainty == "rough":
        trust = f"It is only rough. {doubt(camera)} Keep it unless things of known shape disagree."
    return (
        f"The camera, measured from the target's lines, with the world's axes along the main ones:\n\n"
        f"`{call}`\n\n{trust} "
        "Only its place is a guess: scale that so that a thing of known size comes out right."
    )
