"""All that the Blender add-on needs beyond the public API. It imports nothing else that is private.

The add-on ships with its own copy of the library, so these names may change with it.
"""

from structsurfel._bake.bake import bake_aside
from structsurfel._base.arrays import Bytes, Doubles, Floats, Indices, read_only
from structsurfel._base.colors import linear_from_srgb, srgb_from_linear
from structsurfel._base.files import check_writable, numbered
from structsurfel._base.geometry import nearest_on_mesh
from structsurfel._base.pool import Allocate
from structsurfel._base.rotations import nearest_rotations, quaternion_from_matrix, unflattened
from structsurfel._base.up import SPLAT_UP, Up, turn_between
from structsurfel._core import depth_order
from structsurfel._demos.cloth import HEIGHT, WIDTH, texture
from structsurfel._demos.face import (
    EXPRESSIONS,
    SCHEDULE,
    SECONDS,
    STRENGTH,
    activation,
    head_pose,
    key_times,
    targets,
)
from structsurfel._demos.face_parts import head_parts
from structsurfel._demos.face_skin import Block, head
from structsurfel._demos.sculpting import Part
from structsurfel._drivers.following import (
    Riders,
    best_rigid,
    block_samples,
    nearest_segment,
    nearest_vertices,
)
from structsurfel._drivers.pinning import first_pins, flying_direction, is_cloth
from structsurfel._io.export import check_export
from structsurfel._io.load import CAPTURE_SUFFIXES, load_capture
from structsurfel._io.ssf import load_either, model_from_bytes, model_to_bytes
from structsurfel._model.clips import INTERPOLATIONS, Clips
from structsurfel._model.gaussians import GAUSSIAN_ATTRIBUTES, HARMONIC_COUNTS, is_gaussian
from structsurfel._painting.gaps import grow_aside
from structsurfel._painting.label_maps import (
    BLEED,
    face_mask,
    flat_colors,
    label_map,
    loose_parts,
    strongest_groups,
    texels_of_color,
)
from structsurfel._painting.picking import Outline, Screen, pick, usual_gap
from structsurfel._painting.sheet_layouts import square_uvs
from structsurfel._painting.texels import dilate
from structsurfel._painting.uv_layouts import sample, tells_places_apart
from structsurfel._pose.levels import Chunks
from structsurfel._pose.pose import Pose
from structsurfel._render.detail_sight import Lens, Sight
from structsurfel._render.draw_list import DrawList, Fade, draw_list
from structsurfel._render.gaussians import placements
from structsurfel._render.shaders import shared_glsl
from structsurfel._rigging.auto_rig import auto_rig_aside
from structsurfel._rigging.cage_groups import read_parents
from structsurfel._rigging.skins import Rigging, SmoothedSkin
from structsurfel._sources.placing import linear_between, placed
from structsurfel._sources.shading_normals import share_of_bent_normals

from .contents import clip_keys, dot_cage, set_unread, unread_of
from .playing import ViewDetail, guide_level, posed_list, soft_part, steered
from .probes import nearest_others, probe_triangles
from .pruning import Pruned, pruned
from .turning import turned_model

__all__ = [
    "BLEED",
    "CAPTURE_SUFFIXES",
    "EXPRESSIONS",
    "GAUSSIAN_ATTRIBUTES",
    "HARMONIC_COUNTS",
    "HEIGHT",
    "INTERPOLATIONS",
    "SCHEDULE",
    "SECONDS",
    "SPLAT_UP",
    "STRENGTH",
    "WIDTH",
    "Allocate",
    "Block",
    "Bytes",
    "Chunks",
    "Clips",
    "Doubles",
    "DrawList",
    "Fade",
    "Floats",
    "Indices",
    "Lens",
    "Outline",
    "Part",
    "Pose",
    "Pruned",
    "Riders",
    "Rigging",
    "Screen",
    "Sight",
    "SmoothedSkin",
    "Up",
    "ViewDetail",
    "activation",
    "auto_rig_aside",
    "bake_aside",
    "best_rigid",
    "block_samples",
    "check_export",
    "check_writable",
    "clip_keys",
    "depth_order",
    "dilate",
    "dot_cage",
    "draw_list",
    "face_mask",
    "first_pins",
    "flat_colors",
    "flying_direction",
    "grow_aside",
    "guide_level",
    "head",
    "head_parts",
    "head_pose",
    "is_cloth",
    "is_gaussian",
    "key_times",
    "label_map",
    "linear_between",
    "linear_from_srgb",
    "load_capture",
    "load_either",
    "loose_parts",
    "model_from_bytes",
    "model_to_bytes",
    "nearest_on_mesh",
    "nearest_others",
    "nearest_rotations",
    "nearest_segment",
    "nearest_vertices",
    "numbered",
    "pick",
    "placed",
    "placements",
    "posed_list",
    "probe_triangles",
    "pruned",
    "quaternion_from_matrix",
    "read_only",
    "read_parents",
    "sample",
    "set_unread",
    "share_of_bent_normals",
    "shared_glsl",
    "soft_part",
    "square_uvs",
    "srgb_from_linear",
    "steered",
    "strongest_groups",
    "targets",
    "tells_places_apart",
    "texels_of_color",
    "texture",
    "turn_between",
    "turned_model",
    "unflattened",
    "unread_of",
    "usual_gap",
]
