"""A person's walk, wave and idle. Lengths are in metres, and angles in degrees."""

import numpy as np

from structsurfel._base.arrays import Doubles
from structsurfel._kinematics.recording import Recording

from .puppet import SIDES, Joints, Puppet, eased, vectors, wave_at
from .steps import footfall, rolled

_JOINTS: Joints = {
    "hips": ("", (0, 0.98, 0)),
    "spine": ("hips", (0, 1.1, 0)),
    "chest": ("spine", (0, 1.26, 0)),
    "neck": ("chest", (0, 1.48, 0)),
    "head": ("neck", (0, 1.58, 0)),
    "shoulder.L": ("chest", (0.02, 1.43, 0)),
    "upper_arm.L": ("shoulder.L", (0.18, 1.43, 0)),
    "forearm.L": ("upper_arm.L", (0.18, 1.14, 0)),
    "hand.L": ("forearm.L", (0.18, 0.88, 0)),
    "thigh.L": ("hips", (0.09, 0.94, 0)),
    "shin.L": ("thigh.L", (0.09, 0.51, 0)),
    "foot.L": ("shin.L", (0.09, 0.08, 0)),
    "toe.L": ("foot.L", (0.09, 0, 0.14)),
}
_HEEL = -0.05
_TOE_OUT = 6


def walk() -> Recording:
    """The left heel strikes at the start. Each part lags behind the one that carries it."""
    figure, stride, stance = Puppet(_JOINTS, 1.12, 68), 1.16, 0.6
    phase = figure.phase
    height = -0.0225 + 0.0145 * wave_at(phase, 0.275, 2)
    figure.shift = vectors(0.02 * wave_at(phase, 0.3), height, stride * phase)
    figure.turn("hips", 2, -5 * wave_at(phase), 3 * wave_at(phase, 0.17))
    figure.turn("spine", 0.5, 4 * wave_at(phase, 0.02), -2.5 * wave_at(phase, 0.19))
    figure.turn(
        "chest", 0.7 * wave_at(phase, 0.1, 2), 5 * wave_at(phase, 0.04), -1.5 * wave_at(phase, 0.22)
    )
    figure.turn("neck", -1, -2 * wave_at(phase, 0.06), 0.7 * wave_at(phase, 0.25))
    figure.turn("head", -1 + wave_at(phase, 0.18, 2), -1.5 * wave_at(phase, 0.08))
    for side, sign in SIDES:
        own = phase + (sign < 0) / 2
        pitch = eased(own % 1, (0, -17), (0.11, 0), (0.3, 0), (0.7, 62), (1, -17))
        figure.turn(f"toe{side}", -pitch.clip(0) * eased(own % 1, (stance, 1), (0.8, 0)))
        figure.turn(f"foot{side}", pitch, sign * _TOE_OUT)
        ankle, out = figure.rest(f"foot{side}"), np.radians(sign * _TOE_OUT)
        ball = figure.rest("toe.L")[2]
        pivot = eased(own % 1, (0.11, _HEEL), (0.3, ball), (0.72, ball), (1, _HEEL))
        roll = rolled(vectors(0, -ankle[1], pivot), pitch)
        roll = vectors(roll[:, 2] * np.sin(out), roll[:, 1], roll[:, 2] * np.cos(out))
        landing = (-0.015 * sign, 0, stride * (0.24 - (sign < 0) / 2))
        path = footfall(own, stance, stride, 0.05) + landing
        figure.plant(f"foot{side}", ankle + roll + path)

        figure.turn(f"shoulder{side}", 0, 2 * sign * wave_at(own, 0.03))
        figure.turn(f"upper_arm{side}", 3 + 16 * wave_at(own, 0.03), -8 * sign, 8 * sign)
        figure.turn(f"forearm{side}", -23 + 11 * wave_at(own, 0.09))
        figure.turn(f"hand{side}", -3 + 6 * wave_at(own, 0.16))
    return figure.record("walk")


def idle() -> Recording:
    figure = Puppet(_JOINTS, 6, 60)
    phase = figure.phase
    _stand(figure, np.tanh(1.5 * wave_at(phase, 0.25)), breaths=2)
    look = eased(phase, (0.1, 0), (0.25, 14), (0.45, 14), (0.62, -10), (0.8, -10), (0.95, 0))
    figure.turn("neck", 0, 0.4 * look)
    figure.turn("head", 1.5 * wave_at(phase, 0.1, 2), 0.6 * look)
    for side, sign in SIDES:
        _hang(figure, side, sign, np.ones_like(phase))
    return figure.record("idle")


def wave() -> Recording:
    """The right hand rises, waves from the elbow, and sinks again."""
    figure = Puppet(_JOINTS, 3.2, 96)
    phase = figure.phase

    def raised(lag: float) -> Doubles:
        return eased(phase - lag, (0.02, 0), (0.22, 1), (0.74, 1), (0.95, 0))

    def waving(lag: float) -> Doubles:
        share = eased(phase - lag, (0.15, 0), (0.27, 1), (0.68, 1), (0.8, 0))
        return share * wave_at(phase - lag, 0.3, 6)

    _stand(figure, 0.8 * raised(0), breaths=1)
    figure.turn("chest", 0, -4 * raised(0.01), -3 * raised(0.01) + 0.4 * waving(0.02))
    figure.turn("head", -2 * raised(0.03), 3 * raised(0.03), 6 * raised(0.03))
    _hang(figure, ".L", 1, np.ones_like(phase))
    _hang(figure, ".R", -1, 1 - raised(0))
    figure.turn("shoulder.R", 0, 0, -8 * raised(0))
    figure.turn("upper_arm.R", 0, -78 * raised(0.02))
    figure.turn("upper_arm.R", 0, 0, -58 * raised(0) - 4 * waving(-0.01))
    figure.turn("upper_arm.R", 0, 22 * raised(0))
    figure.turn(
        "forearm.R", -94 * eased(phase, (0, 0), (0.18, 1), (0.78, 1), (0.99, 0)) - 19 * waving(0)
    )
    figure.turn("hand.R", -13 * waving(0.025), 15 * raised(0.02))
    return figure.record("wave")


def _stand(figure: Puppet, weight: Doubles, breaths: int) -> None:
    """`weight` is 1 on the left foot, and -1 on the right."""
    breath = wave_at(figure.phase, 0.2, breaths)
    figure.shift = vectors(0.028 * weight, -0.004 - 0.0035 * weight**2, 0.012)
    figure.turn("hips", 0, 1.5 * weight, 2.2 * weight)
    figure.turn("spine", -0.5 * breath, 0, -2 * weight)
    figure.turn("chest", -0.9 * breath, -weight, -1.4 * weight)
    figure.turn("neck", 1.1 * breath, 0, weight)
    for side, sign in SIDES:
        figure.turn(f"thigh{side}", 0, sign * _TOE_OUT)
        figure.turn(f"shoulder{side}", 0, 0, sign * 0.8 * breath)
        figure.turn(f"foot{side}", 0, sign * (_TOE_OUT + 2))
        figure.plant(f"foot{side}", figure.rest(f"foot{side}") + (0.025 * sign, 0, 0))


def _hang(figure: Puppet, side: str, sign: int, share: Doubles) -> None:
    sway = wave_at(figure.phase, 0.35 + 0.1 * sign)
    figure.turn(f"upper_arm{side}", share * (3 + 1.2 * sway), -10 * sign * share, 9 * sign * share)
    figure.turn(f"forearm{side}", share * (-16 + 1.5 * sway))
