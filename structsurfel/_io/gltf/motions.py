"""One clip of a glTF file as a motion. The file needs no mesh."""

from typing import BinaryIO

import numpy as np

from structsurfel._base.errors import InputError
from structsurfel._io.side_files import SideFiles
from structsurfel._kinematics.keyframes import Keyframes
from structsurfel._model.motion import Motion
from structsurfel._model.skeleton import Skeleton

from .parts import read_parts
from .scene import Scene
from .skeleton import SceneSkeleton

_USUAL_FPS = 30.0


# What overflows in a damaged file is refused as not finite.
@np.errstate(all="ignore")
def read_gltf_motions(file: BinaryIO, files: SideFiles) -> list[Motion]:
    scene = Scene(file, files)
    has_skin = any("skin" in scene.nodes.entries[node] for node, _ in scene.shown.get("mesh", ()))
    # A skin rests in its bind pose. Without one, any node may be a joint.
    parts, bones = (read_parts(scene), ()) if has_skin else ([], scene.nodes.shown)
    found = SceneSkeleton(scene.gltf, scene.nodes, parts, bones)
    if not found.is_animated:
        raise InputError("it has no clips that move joints")
    skeleton, clips = found.rig(np.zeros(3))
    return [_motion(skeleton, clips, number) for number in range(len(clips))]


def _motion(skeleton: Skeleton, keys: Keyframes, number: int) -> Motion:
    """Its rate is that of the channel with the most keys."""
    channels = keys._channels_of(number)
    *_, count, first, _ = channels[channels[:, 3].argmax()].tolist()
    step = float(np.median(np.diff(keys._times[first : first + count]))) if count > 2 else 0
    fps = round(1 / step, 2) if 1e-3 < step < 0.1 else _USUAL_FPS
    return Motion._of(skeleton, keys, number, fps, "+y")
