"""All that the Blender add-on needs beyond the public API. It imports nothing else that is private.

The add-on ships with its own copy of the library, so these names may change with it.
"""

from structsurfel._bake.bake import bake_aside
from structsurfel._bake.simplify import simplify_aside
from structsurfel._base.arrays import Bytes, Doubles, Floats, Indices, read_only
from structsurfel._base.colors import linear_from_srgb, srgb_from_linear
from structsurfel._base.files import check_writable, numbered
from structsurfel._base.geometry import nearest_on_mesh
from structsurfel._base.pool import Allocate
from structsurfel._base.rotations import nearest_rotations, quaternion_from_matrix, unflattened
from structsurfel._base.up import SPLAT_UP, Up, turn_between
from structsurfel._core import depth_order
from structsurfel._demos import cloth as cloth_demo
from structsurfel._demos import face as face_demo
from structsurfel._demos.face_surface import Block as FaceBlock
from structsurfel._demos.sculpting import Part as SculptedPart
from structsurfel._drivers.following import (
    Riders,
    best_rigid,
    block_samples,
    nearest_segment,
    nearest_vertices,
)
from structsurfel._drivers.pinning import first_pins, flying_direction, is_cloth
from structsurfel._io.export import check_export
from structsurfel._io.load import CAPTURE_SUFFIXES, MOTION_SUFFIXES, load_capture, load_motions
from structsurfel._io.ssf import load_either, model_from_bytes, model_to_bytes
from structsurfel._kinematics.keyframes import INTERPOLATIONS
from structsurfel._kinematics.retarget import Target as MotionTarget
from structsurfel._model.clips import Clips
from structsurfel._model.gaussians import GAUSSIAN_ATTRIBUTES, HARMONIC_COUNTS, is_gaussian
from structsurfel._model.motion_target import surface_of
from structsurfel._model.report import ALPHA_WARNINGS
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
from structsurfel._painting.picking import Outline, Screen, pick, pick_at, usual_gap
from structsurfel._painting.sheet_layouts import square_uvs
from structsurfel._painting.texels import dilate
from structsurfel._painting.uv_layouts import sample as sample_map
from structsurfel._painting.uv_layouts import tells_places_apart
from structsurfel._pose.embedding import Embedding, Seats, SoftPoints, rides_own_mesh
from structsurfel._pose.levels import Chunks
from structsurfel._pose.pose import Pose
from structsurfel._render.detail_sight import Lens, Sight
from structsurfel._render.draw_list import DrawList, Fade, draw_list
from structsurfel._render.gaussians import DepthPart
from structsurfel._render.gaussians import placements as gaussian_placements
from structsurfel._render.shaders import shared_glsl
from structsurfel._rigging.auto_rig import auto_rig_aside
from structsurfel._rigging.cage_groups import read_parents
from structsurfel._rigging.skins import Rigging, SmoothedSkin
from structsurfel._sources.isolating import floaters_among, isolating
from structsurfel._sources.placing import linear_between, placed
from structsurfel._sources.shading_normals import share_of_bent_normals

from .contents import clip_keys, dot_cage, set_unread, unread_of
from .lighting import Lighting, lighting_of, posed_lighting
from .motions import HingedLimb, fitted_clip, hinged_limbs, motion_target
from .playing import (
    ViewDetail,
    animation_of,
    guide_level,
    posed_list,
    posed_surfels,
    soft_part,
    steered,
)
from .probes import nearest_others, probe_triangles
from .pruning import Pruned
from .rigged_captures import Closure, bake_paint_aside, mark_name, repainted_ties, rig_pieces
from .rigged_meshes import contact_table, parted_with_paint
from .triangles import carried_points, embedding_aside, shading_normals, wedges_of, with_flakes
from .turning import turned_model
from .warps import (
    Correction,
    corrected_aside,
    followed_at_rest,
    followed_faces,
    following_aside,
    matching_pose,
    painted_labels,
    posed_near,
    sorted_by_block,
    with_keyed_shapes,
)
