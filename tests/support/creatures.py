"""Figures made of capsules, with known joints. They stand along y and face +z, so +x is left."""

import numpy as np
import shapes
import trimesh

import structsurfel as ss


def capsules(limbs):
    """One closed part for each (start, end, radius). They overlap, as a robot's parts do."""
    parts = []
    for start, end, radius in limbs:
        along = np.subtract(end, start)
        part = trimesh.creation.capsule(np.linalg.norm(along), radius, count=[10, 10])
        part.apply_transform(trimesh.geometry.align_vectors([0, 0, 1], along))
        parts.append(part.apply_translation(np.add(start, end) / 2))
    whole = trimesh.util.concatenate(parts)
    return ss.Mesh(whole.vertices, whole.faces)


def chain(places, radii):
    return list(zip(places[:-1], places[1:], radii, strict=True))


def both_sides(limbs):
    flip = np.array([-1, 1, 1])
    return [*limbs, *((start * flip, end * flip, radius) for start, end, radius in limbs)]


def person(droop=0, more=()):
    """`droop` lowers the arms from a T, in degrees. Returns the mesh and its left joints."""
    way = np.array([np.cos(np.radians(droop)), -np.sin(np.radians(droop)), 0])
    arm = [(0.17, 1.42, 0) + reach * way for reach in (0, 0.29, 0.55, 0.7)]
    leg = [(0.1, 0.9, 0), (0.12, 0.5, 0), (0.13, 0.08, 0), (0.13, 0.05, 0.16)]
    spine = chain([(0, 1, 0), (0, 1.35, 0), (0, 1.64, 0), (0, 1.69, 0)], [0.15, 0.05, 0.1])
    limbs = both_sides(chain(arm, [0.05, 0.04, 0.035]) + chain(leg, [0.075, 0.055, 0.045]))
    names = ["upper_arm", "forearm", "hand", "thigh", "shin", "foot"]
    return capsules([*spine, *limbs, *more]), dict(zip(names, arm[:3] + leg[:3], strict=True))


def dog(leg_rows=(0.3, -0.3)):
    spine = [(0, 0.55, -0.33), (0, 0.55, 0.33), (0, 0.75, 0.52), (0, 0.75, 0.66)]
    legs = [((0.1, 0.5, z), (0.11, 0.04, z), 0.045) for z in leg_rows]
    tail = ((0, 0.6, -0.4), (0, 0.8, -0.8), 0.025)
    return capsules([*chain(spine, [0.14, 0.07, 0.1]), *both_sides(legs), tail])


def starfish(arms=5):
    turns = np.arange(arms) * 2 * np.pi / arms
    rays = [((0, 0, 0), (np.cos(turn), 0, np.sin(turn)), 0.12) for turn in turns]
    return capsules([*rays, ((0, -0.01, 0), (0, 0.01, 0), 0.3)])


def snake():
    places = [(x, 0, 0.3 * np.sin(4 * x)) for x in np.linspace(0, 3, 25)]
    return capsules(chain(places, np.linspace(0.09, 0.04, 24)))


def torus():
    ring = trimesh.creation.torus(1, 0.2)
    return ss.Mesh(ring.vertices, ring.faces)


def mug():
    turns = np.linspace(-1.7, 1.7, 9)
    handle = [(0.45 + 0.45 * np.cos(turn), 0.4 * np.sin(turn), 0) for turn in turns]
    grip = capsules(chain(handle, [0.06] * 8))
    outline = [(0, -0.6), (0.5, -0.6), (0.5, 0.6), (0.4, 0.6), (0.4, -0.5), (0, -0.5)]
    cup = trimesh.creation.revolve(outline)
    vertices = np.vstack([cup.vertices[:, [1, 2, 0]], grip.vertices])
    return ss.Mesh(vertices, np.vstack([cup.faces, grip.faces + len(cup.vertices)]))


def ball():
    sphere = trimesh.creation.icosphere(3)
    return ss.Mesh(sphere.vertices, sphere.faces)


def joints_of(rig, matrix=None):
    """By name, as they were before the model was moved by `matrix`."""
    places = rig.skeleton.joints
    if matrix is not None:
        places = shapes.moved(np.linalg.inv(matrix), places)
    return dict(zip(rig.skeleton.names, places, strict=True))


def inside(mesh, places):
    """By the exact solid angles of the triangles."""
    corners = mesh.vertices[mesh.faces] - np.asarray(places, np.float32)[:, None, None]
    a, b, c = np.moveaxis(corners / np.linalg.norm(corners, axis=3, keepdims=True), 2, 0)
    angles = np.arctan2((a * np.cross(b, c)).sum(axis=2), 1 + (a * b + b * c + c * a).sum(axis=2))
    return np.abs(angles.sum(axis=1)) > np.pi
