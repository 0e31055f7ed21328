"""A four-legged animal's walk and idle. Lengths are in metres, and angles in degrees."""

from structsurfel._kinematics.recording import Recording

from .puppet import SIDES, Joints, Puppet, eased, vectors, wave_at
from .steps import footfall, rolled

_TAIL = [f"tail.{number:03}" for number in range(1, 5)]
_JOINTS: Joints = {
    "hips": ("", (0, 0.62, -0.32)),
    "spine": ("hips", (0, 0.62, -0.1)),
    "chest": ("spine", (0, 0.62, 0.14)),
    "neck": ("chest", (0, 0.66, 0.38)),
    "head": ("neck", (0, 0.76, 0.52)),
    **{
        name: (parent, (0, 0.62, -0.42 - 0.1 * row))
        for row, (name, parent) in enumerate(zip(_TAIL, ["hips", *_TAIL], strict=False))
    },
    "upper_arm.L": ("chest", (0.09, 0.55, 0.3)),
    "forearm.L": ("upper_arm.L", (0.09, 0.33, 0.245)),
    "hand.L": ("forearm.L", (0.09, 0.09, 0.28)),
    "finger.L": ("hand.L", (0.09, 0, 0.31)),
    "thigh.L": ("hips", (0.09, 0.57, -0.32)),
    "shin.L": ("thigh.L", (0.09, 0.36, -0.26)),
    "foot.L": ("shin.L", (0.09, 0.15, -0.36)),
    "toe.L": ("foot.L", (0.09, 0, -0.33)),
}
_PAWS = ("foot", "toe"), ("hand", "finger")


def walk() -> Recording:
    """A lateral sequence: left hind, left front, right hind, right front."""
    figure, stride, stance = Puppet(_JOINTS, 1.0, 60), 0.5, 0.65
    phase = figure.phase
    height = -0.022 + 0.004 * wave_at(phase, 0.3, 2)
    figure.shift = vectors(0.008 * wave_at(phase, 0.35), height, stride * phase)
    figure.turn(
        "hips", 0.7 * wave_at(phase, 0.3, 2), -3.5 * wave_at(phase), 2 * wave_at(phase, 0.25)
    )
    figure.turn("spine", 0, 3.5 * wave_at(phase, 0.03), -2 * wave_at(phase, 0.25))
    figure.turn("chest", 0, -3 * wave_at(phase, 0.25), 1.5 * wave_at(phase, 0.5))
    figure.turn("neck", 5 + 2.5 * wave_at(phase, 0.35, 2), 2.5 * wave_at(phase, 0.3))
    figure.turn("head", -3 - 2 * wave_at(phase, 0.41, 2), wave_at(phase, 0.36))
    for row, name in enumerate(_TAIL):
        figure.turn(
            name, 1.5 * wave_at(phase, 0.4 + 0.06 * row, 2), 6 * wave_at(phase, 0.1 * row + 0.1)
        )
    for side, sign in SIDES:
        for (paw, toe), landing, curl in zip(_PAWS, (0, 0.25), (32, 58), strict=True):
            landing += (sign < 0) / 2
            own = phase - landing
            pitch = eased(own % 1, (0, -9), (0.3, 0), (0.35, 0), (0.75, curl), (1, -9))
            figure.turn(toe + side, -pitch * eased(own % 1, (stance, 1), (0.82, 0.4), (1, 1)))
            figure.turn(paw + side, pitch)
            ankle = figure.rest(paw + side)
            path = footfall(own, stance, stride, 0.04) + (0, 0, stride * (landing + 0.52 * stance))
            figure.plant(paw + side, ankle + rolled(figure.rest(toe + side) - ankle, pitch) + path)
    return figure.record("walk")


def idle() -> Recording:
    """It breathes, looks about and wags its tail."""
    figure = Puppet(_JOINTS, 6, 90)
    phase = figure.phase
    breath, weight = wave_at(phase, 0.1, 3), wave_at(phase, 0.25)
    figure.shift = vectors(0.008 * weight, -0.003 + 0.0015 * breath, 0.006 * wave_at(phase, 0.1))
    look = eased(phase, (0.08, 0), (0.22, 26), (0.42, 26), (0.6, -20), (0.8, -20), (0.95, 0))
    figure.turn("hips", 0, 0, weight)
    figure.turn("chest", 0, 0.06 * look, -weight)
    figure.turn("neck", -0.8 * breath, 0.5 * look)
    figure.turn("head", 3 * wave_at(phase, 0.05, 2), 0.5 * look, -0.2 * look)
    for row, name in enumerate(_TAIL):
        figure.turn(name, 0, (5 + 3 * weight) * wave_at(phase, 0.02 * row, 5))
    for side, _ in SIDES:
        for paw, _ in _PAWS:
            figure.plant(paw + side, figure.rest(paw + side))
    return figure.record("idle")
