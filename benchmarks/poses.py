"""A pose on the CPU, beside Blender's armature and beside a plain copy of the frame's bytes."""

from concurrent.futures import ThreadPoolExecutor

import blender
import numpy as np
import scenes
from timing import median_ms, report

import structsurfel as ss
from structsurfel import _core


def read(surfels: ss.Surfels) -> object:
    return surfels.positions[-1], surfels.normals[-1], surfels.radii[-1], surfels.colors[-1]


def copy_ms(surfels: ss.Surfels) -> float:
    """Of copying these arrays' bytes to warm memory, with as many threads as a pose has."""
    arrays = surfels.positions, surfels.normals, surfels.radii, surfels.colors
    threads, _ = _core.configuration()
    sources = np.array_split(np.ones(sum(array.nbytes for array in arrays), np.uint8), threads)
    targets = [source.copy() for source in sources]
    with ThreadPoolExecutor(threads) as pool:
        return median_ms(lambda _: list(pool.map(np.copyto, targets, sources)), scenes.POSES)


def time_poses(name: str, model: ss.Model, poses: scenes.Poses, peer: float | None) -> None:
    player = ss.Player(model, "cpu")
    parts = {".soft": lambda frame: frame.soft, ".surfels()": ss.Frame.surfels}
    for part, surfels_of in parts.items():
        ms = median_ms(lambda run, of=surfels_of: read(of(player.pose(poses[run]))), scenes.POSES)
        surfels = surfels_of(player.pose(poses[scenes.POSES // 2]))
        copy = copy_ms(surfels)
        counts = f"{len(surfels):,} surfels, {surfels.generated.sum():,} new"
        report(f"{name}: {part}", ms, peer, f"{counts}; {ms / copy:.1f} copies of {copy:.2f} ms")


def time_unmoved(model: ss.Model) -> None:
    """Gaps whose blocks move as one, beside the same gaps at work."""
    player, poses = ss.Player(model, "cpu"), scenes.spot_poses(model)
    head = model.blocks.names.index("#3cb44b")
    together = [np.broadcast_to(pose[head], pose.shape) for pose in poses]
    bent, ms = (
        median_ms(lambda run, each=each: read(player.pose(each[run]).soft), scenes.POSES)
        for each in (poses, together)
    )
    copy = copy_ms(player.pose(together[0]).soft)
    report("Spot, turning whole: .soft", ms, bent, f"bent; {ms / copy:.1f} copies of {copy:.2f} ms")


def main() -> None:
    spot, cloth = scenes.spot(), scenes.cloth()
    armature = blender.times().get("armature dual quaternion")
    time_poses("Spot", spot, scenes.spot_poses(spot), armature)
    time_unmoved(spot)
    time_poses("Cloth", cloth, scenes.cloth_poses(cloth), armature)
    for blend in ("linear", "dual-quaternion"):
        fox, peer = scenes.fox(blend), blender.times().get(f"armature {blend.replace('-', ' ')}")
        time_poses(f"Fox, {blend}", fox, scenes.fox_poses(fox), peer)
    sintel = scenes.sintel()
    time_poses(
        "Sintel", sintel, scenes.sintel_poses(sintel), blender.times().get("armature linear")
    )
    for work, ms in blender.addon_results("frame_change.py").items():
        for skinning in ("dual quaternion", "linear"):
            peer = blender.times()[f"armature {skinning}"]
            report(f"Spot, add-on: {work}", ms, peer, f"{skinning} armature")


if __name__ == "__main__":
    main()
