"""Takes a whole model between Blender's axes and a file's."""

from dataclasses import replace

import numpy as np

from structsurfel._base.arrays import Doubles, Floats, read_only
from structsurfel._base.rotations import homogeneous
from structsurfel._model.clips import Clips
from structsurfel._model.gaussians import is_gaussian
from structsurfel._model.model import Model
from structsurfel._model.skeleton import Skeleton
from structsurfel._sources.placing import harmonics_under, turned_rotations


def turned_model(model: Model, turn: Doubles) -> Model:
    """By a (3, 3) rotation, and without its clips and its mesh, which Blender has itself."""
    model = replace(model, clips=Clips(), _source=None, _plain=None)
    if np.array_equal(turn, np.eye(3)):
        return model

    def vectors(rows: Floats) -> Floats:
        return read_only(rows @ turn.T.astype(np.float32))

    surfels, structure, skeleton = model.surfels, model._structure, model.skeleton
    own = dict(surfels.attributes)
    if is_gaussian(surfels):
        own["rotations"] = turned_rotations(own["rotations"], turn)
        own["harmonics"] = harmonics_under(own["harmonics"], turn)
    cage, field = structure.cage, structure.field
    carrier = cage.carrier and replace(cage.carrier, points=vectors(cage.carrier.points))
    field = field and replace(field, slopes=vectors(field.slopes))
    warp, examples = structure.warp, model._examples
    if warp:
        targets = replace(warp.targets, offsets=vectors(warp.targets.offsets))
        followed = None if warp.followed is None else vectors(warp.followed)
        warp = replace(warp, points=vectors(warp.points), targets=targets, followed=followed)
    if examples:
        whole = homogeneous(np.column_stack([turn, np.zeros(3)]))
        poses = read_only(whole @ examples.transforms @ whole.T)
        examples = replace(
            examples, transforms=poses, vectors=(examples.vectors @ turn.T).astype(np.float16)
        )
    if skeleton is not None:
        floor = None if skeleton.floor is None else (*turn @ skeleton.floor[:3], skeleton.floor[3])
        joints, axes = vectors(skeleton.joints), turn @ skeleton.axes
        skeleton = Skeleton(joints, skeleton.parents, skeleton.names, axes, floor)
    return replace(
        model,
        surfels=replace(
            surfels,
            positions=vectors(surfels.positions),
            normals=vectors(surfels.normals),
            attributes=own,
        ),
        blocks=replace(model.blocks, centers=vectors(model.blocks.centers)),
        features=replace(model.features, positions=vectors(model.features.positions)),
        origin=turn @ model.origin,
        _structure=replace(structure, cage=replace(cage, carrier=carrier), field=field, warp=warp),
        _examples=examples,
        skeleton=skeleton,
    )
