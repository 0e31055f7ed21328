"""Where an auto-rigged mesh is to be cut, as a table that a host can store, and the cut itself."""

import numpy as np

from structsurfel._base.arrays import Bytes, Doubles, Indices
from structsurfel._drivers.following import nearest_vertices
from structsurfel._painting.label_maps import corner_uvs
from structsurfel._painting.uv_layouts import texels_at
from structsurfel._rigging.auto_rig import AutoRig
from structsurfel._rigging.contacts import Contacts
from structsurfel._rigging.parting import parted
from structsurfel._sources.mesh import Mesh


def contact_table(rig: AutoRig, rigged: Mesh, mesh: Mesh) -> Doubles:
    """Rows of a place, a limb and two ties. The `rigged` mesh may be a subdivision of `mesh`."""
    is_same = len(rigged.vertices) == len(mesh.vertices)
    rows = slice(None) if is_same else nearest_vertices(mesh.vertices, rigged.vertices)
    contacts = rig._contacts(mesh.vertices, mesh.faces, rows)
    return np.column_stack(contacts).astype(float) if contacts else np.empty((0, 6))


def parted_with_paint(mesh: Mesh, paint: Bytes, table: Doubles) -> tuple[Mesh, Bytes, Indices]:
    """With the map `paint` as a colour for each vertex, since a face that is cut has one side's.

    Last comes the corner of `mesh` that each corner is shaded as.
    """
    numbers = table[:, 3:].astype(np.int32)
    contacts = Contacts(table[:, :3].astype(np.float32), numbers[:, 0], numbers[:, 1:])
    uvs, corners = np.zeros((len(mesh.vertices), 2), np.float32), corner_uvs(mesh)
    # A little way into a face, and so clear of a seam.
    uvs[mesh.faces] = 0.85 * corners + 0.15 * corners.mean(axis=1, keepdims=True)
    colors, cut = texels_at(paint, uvs), parted(mesh, contacts)
    # A face that is thinner than a texel can show the other side's paint. Soft takes its place.
    ids = contacts.at(mesh.vertices)
    rows = np.flatnonzero(ids >= 0)
    limbs, shades = contacts.limbs[ids[rows]], colors[rows, :3] @ (1 << 16, 1 << 8, 1)
    for shade in np.unique(shades):
        is_shade = shades == shade
        colors[rows[is_shade & (limbs != np.bincount(limbs[is_shade]).argmax())]] = 255
    models = np.resize(np.arange(mesh.faces.size, dtype=np.int32), cut.mesh.faces.shape)
    models[len(mesh.faces) :] = cut.cap_corners[:, None]
    cut.mesh.morph_targets = tuple(each._for_rows(cut.owners) for each in mesh.morph_targets)
    return cut.mesh, colors[cut.owners], models
