# SPDX-License-Identifier: GPL-3.0-or-later
"""The material that a new surface gets, for the artist to edit."""

from collections.abc import Callable

import bpy
from bpy.types import Material, NodeTree, Object

from ..base import points
from ..materials.base_colors import materials_of
from ..materials.emission import Glow
from ..materials.shader_graphs import shaders_of
from .builder import Socket, Tree, follow_scene
from .gaussians import SOLID_ALPHA, by_contrast

_NEAR_RADII = 3.0
# How far alpha is rounded toward 0 or 1. At 0, a quad would blacken another at the same depth.
_ROUNDED = 0.98
_ALPHA_GAINS = 8, 1.2
"""Of a lit Gaussian, at no contrast and at full."""
_IS_FOR_GAUSSIANS = "structsurfel_is_for_gaussians"
_LIT = 2
"""Its value once the material can be lit."""
_GLOW = "structsurfel_glow"
"""A custom property of a material for surfels: the glow that the last bake gave it."""
_NOT_INHERITED = (
    *("Base Color", "Emission Color", "Emission Strength"),
    # Discs lie several deep, so a see-through one would not look like the mesh.
    *("Alpha", "Transmission Weight", "Subsurface Weight", "Weight"),
)


def _group(
    name: str, build: Callable[..., dict[str, Socket]], inputs: dict[str, str], **outputs: str
) -> NodeTree:
    """Finds the shader group even if it was renamed, or builds it. Sockets map to their types."""
    for known in bpy.data.node_groups:
        if known.get("structsurfel") == name and not known.library:
            return known
    group = bpy.data.node_groups.new(name, "ShaderNodeTree")
    group["structsurfel"] = name
    for side, sockets in (("INPUT", inputs), ("OUTPUT", outputs)):
        for socket, kind in sockets.items():
            group.interface.new_socket(socket, in_out=side, socket_type=f"NodeSocket{kind}")
    tree = Tree(group)
    tree.add("NodeGroupOutput", build(tree, *tree.add("NodeGroupInput").outputs[: len(inputs)]))
    return group


def _attribute(tree: Tree, name: str, output: str) -> Socket:
    return tree.add("ShaderNodeAttribute", attribute_name=name).outputs[output]


def _in_world(tree: Tree, vector: Socket, kind: str) -> Socket:
    spaces = {"vector_type": kind, "convert_from": "OBJECT", "convert_to": "WORLD"}
    return tree.add("ShaderNodeVectorTransform", {0: vector}, **spaces).outputs[0]


def _surfel(tree: Tree) -> dict[str, Socket]:
    # Each cone is shaded as the flat disc that it stands for, from either side.
    normal = _in_world(tree, _attribute(tree, points.NORMAL, "Vector"), "NORMAL")
    seen = tree.add("ShaderNodeNewGeometry").outputs["True Normal"]
    agreement = tree.add("ShaderNodeVectorMath", {0: normal, 1: seen}, operation="DOT_PRODUCT")
    side = tree.math("SIGN", agreement.outputs["Value"])
    return {"Color": _attribute(tree, points.COLOR, "Color"), "Normal": tree.scaled(normal, side)}


def _is_near_hit(tree: Tree, reach: Socket) -> Socket:
    """1 for a secondary ray that has gone less far."""
    path = tree.add("ShaderNodeLightPath").outputs
    # EEVEE takes a light for the camera, and every ray's length for the distance to that.
    distance = tree.add("ShaderNodeCameraData").outputs["View Distance"]
    reach = tree.math("MINIMUM", reach, tree.math("DIVIDE", distance, 2))
    is_near = tree.math("LESS_THAN", path["Ray Length"], reach)
    return tree.math("MULTIPLY", is_near, tree.math("SUBTRACT", 1, path["Is Camera Ray"]))


def _seamless(tree: Tree, shader: Socket) -> dict[str, Socket]:
    """Lets secondary rays pass through neighbouring discs, which would cast scaly shadows."""
    radius = tree.scaled(
        _attribute(tree, points.NORMAL, "Vector"), _attribute(tree, points.RADIUS, "Fac")
    )
    size = tree.add(
        "ShaderNodeVectorMath", {0: _in_world(tree, radius, "VECTOR")}, operation="LENGTH"
    )
    passes = _is_near_hit(tree, tree.math("MULTIPLY", size.outputs["Value"], _NEAR_RADII))
    clear = tree.add("ShaderNodeBsdfTransparent").outputs[0]
    return {"Shader": tree.add("ShaderNodeMixShader", {0: passes, 1: shader, 2: clear}).outputs[0]}


def _gaussian(tree: Tree) -> dict[str, Socket]:
    """Colour and alpha. Native splats have a radiance and fade by themselves; billboards do not."""
    color = tree.vector(
        "ADD", *(_attribute(tree, name, "Color") for name in (points.COLOR, "radiance"))
    )
    offset = _attribute(tree, points.OFFSET, "Vector")
    opacity = _attribute(tree, points.OPACITY, "Fac")
    power = tree.math("MULTIPLY", tree.vector("DOT_PRODUCT", offset, offset), -0.5)
    alpha = tree.math("MINIMUM", tree.math("MULTIPLY", opacity, tree.math("EXPONENT", power)), 0.99)
    # Dithered has one threshold for each place, so quads that lie close would not add up.
    chance = tree.add("ShaderNodeTexWhiteNoise", {"Vector": offset}).outputs["Value"]
    rounding = tree.math("SUBTRACT", tree.math("LESS_THAN", chance, alpha), alpha)
    share = tree.math("MULTIPLY", tree.of_scene("render.use_motion_blur"), _ROUNDED)
    alpha = tree.math("MULTIPLY_ADD", rounding, share, alpha)
    return {
        # Blended as light, the faint Gaussians that are far over white would glare.
        "Color": tree.vector("MINIMUM", color, (1, 1, 1)),
        "Alpha": tree.math("MAXIMUM", alpha, tree.math("COMPARE", opacity, 0, 0)),
    }


def for_gaussians(name: str) -> Material:
    """An emissive material, since a capture's colours already include its lighting."""
    material, tree = empty_material(name)
    material.use_transparent_shadow = True
    material[_IS_FOR_GAUSSIANS] = True
    set_up(material)
    if hasattr(material, "cycles"):
        # Each quad would count as a lamp.
        material.cycles.emission_sampling = "NONE"
    group = _group("Gaussian", _gaussian, {}, Color="Color", Alpha="Float")
    gaussian = tree.add("ShaderNodeGroup", node_tree=group).outputs
    glow = tree.add("ShaderNodeEmission", {"Color": gaussian["Color"]}).outputs[0]
    clear = tree.add("ShaderNodeBsdfTransparent").outputs[0]
    mixed = tree.add("ShaderNodeMixShader", {0: gaussian["Alpha"], 1: clear, 2: glow})
    tree.add("ShaderNodeOutputMaterial", {"Surface": mixed.outputs[0]})
    return material


def _matte(tree: Tree, color: Socket, normal: Socket) -> Socket:
    """Lit from the normal's side, even where the camera sees the other, as at an outline."""
    front, back = (
        tree.add(f"ShaderNodeBsdf{kind}", {"Color": color, "Normal": tree.scaled(normal, side)})
        for kind, side in (("Diffuse", 1), ("Translucent", -1))
    )
    seen = tree.add("ShaderNodeNewGeometry").outputs["True Normal"]
    is_behind = tree.math("LESS_THAN", tree.vector("DOT_PRODUCT", normal, seen), 0)
    inputs = {0: is_behind, 1: front.outputs[0], 2: back.outputs[0]}
    return tree.add("ShaderNodeMixShader", inputs).outputs[0]


def _relit(tree: Tree, captured: Socket, color: Socket, alpha: Socket) -> dict[str, Socket]:
    share = tree.add(
        "ShaderNodeAttribute", attribute_name=points.RELIGHT, attribute_type="OBJECT"
    ).outputs["Fac"]
    normal = _in_world(tree, _attribute(tree, points.NORMAL, "Vector"), "VECTOR")
    reach = tree.math("MULTIPLY", tree.vector("LENGTH", normal), _NEAR_RADII)
    normal = tree.vector("NORMALIZE", normal)
    # One that faces a little away is at an outline. Any other is seen from behind.
    facing = tree.vector(
        "DOT_PRODUCT", normal, tree.add("ShaderNodeNewGeometry").outputs["Incoming"]
    )
    # So is a ground whose normals were estimated to point down, however low the view is.
    rise = tree.vector("DOT_PRODUCT", normal, (0, 0, 1))
    slack = tree.math("MULTIPLY", tree.math("GREATER_THAN", rise, -0.7), 0.4)
    normal = tree.scaled(normal, tree.math("SIGN", tree.math("ADD", facing, slack)))
    lit = _matte(tree, color, normal)
    shader = tree.add("ShaderNodeMixShader", {0: share, 1: captured, 2: lit}).outputs[0]
    path = tree.add("ShaderNodeLightPath").outputs
    gain = by_contrast(tree, _attribute(tree, points.CONTRAST, "Fac"), *_ALPHA_GAINS)
    seen = tree.math("MINIMUM", tree.math("MULTIPLY", alpha, gain), 1)
    solid = tree.mixed(tree.math("GREATER_THAN", alpha, SOLID_ALPHA), seen, path["Is Camera Ray"])
    alpha = tree.mixed(alpha, solid, share)
    # EEVEE cannot pass near hits, so there only the side away from a lamp casts its shadow.
    distance = tree.add("ShaderNodeCameraData").outputs["View Distance"]
    is_eevee = tree.math("COMPARE", tree.math("DIVIDE", path["Ray Length"], distance), 1, 1e-4)
    is_front = tree.math("MULTIPLY", tree.math("GREATER_THAN", facing, -0.2), path["Is Shadow Ray"])
    passes = tree.math(
        "MAXIMUM", _is_near_hit(tree, reach), tree.math("MULTIPLY", is_front, is_eevee)
    )
    passes = tree.math("MULTIPLY", passes, tree.math("GREATER_THAN", share, 0))
    return {
        "Shader": shader,
        "Alpha": tree.math("MULTIPLY", alpha, tree.math("SUBTRACT", 1, passes)),
    }


def add_lighting(material: Material | None) -> None:
    """Puts a Relight node into a material of `for_gaussians` that has none."""
    if material is None or material.library or material.get(_IS_FOR_GAUSSIANS) in (None, _LIT):
        return
    if hasattr(material, "cycles"):
        material.cycles.use_bump_map_correction = False
    material[_IS_FOR_GAUSSIANS], tree = _LIT, Tree(material.node_tree)
    nodes = {node.type: node for node in material.node_tree.nodes}
    if not {"EMISSION", "MIX_SHADER"} <= nodes.keys():
        return
    mix, color = nodes["MIX_SHADER"], nodes["EMISSION"].inputs["Color"]
    fed = [
        link.from_socket for each in (mix.inputs[2], color, mix.inputs[0]) for link in each.links
    ]
    inputs = {"Captured": "Shader", "Color": "Color", "Alpha": "Float"}
    if len(fed) == len(inputs):
        group = _group("Relight", _relit, inputs, Shader="Shader", Alpha="Float")
        relit = tree.add("ShaderNodeGroup", dict(enumerate(fed)), node_tree=group).outputs
        tree.feed(mix, {0: relit["Alpha"], 2: relit["Shader"]})


def set_up(material: Material | None, *, is_frozen: bool = False) -> None:
    """Sets a material of `for_gaussians` up for native splats or for billboards."""
    if material is None or material.library or _IS_FOR_GAUSSIANS not in material:
        return
    material.driver_remove("surface_render_method")
    material.surface_render_method = "DITHERED"
    if not points.HAS_NATIVE_SPLATS:
        # Blended is free of grain, but EEVEE blurs the motion only of Dithered.
        follow_scene(material, "surface_render_method", "render.use_motion_blur", "1 - value")
    # Solid shading draws the Gaussians until they are frozen, and their quads must not hide them.
    material.diffuse_color[3] = points.HAS_NATIVE_SPLATS or is_frozen


def empty_material(name: str) -> tuple[Material, Tree]:
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    material.node_tree.nodes.clear()
    return material, Tree(material.node_tree)


def for_vertex_colors(name: str) -> Material:
    """Scans come with painted vertices and no material."""
    material, tree = empty_material(name)
    color = tree.add("ShaderNodeVertexColor").outputs["Color"]
    shader = tree.add("ShaderNodeBsdfPrincipled", {"Base Color": color})
    tree.add("ShaderNodeOutputMaterial", {"Surface": shader.outputs[0]})
    return material


def for_surfels(name: str, source: Object) -> Material:
    """A material with the roughness and other constant inputs of the source's first one."""
    material, tree = empty_material(name)
    material.use_transparent_shadow = True
    group = _group("Surfel", _surfel, {}, Color="Color", Normal="Vector")
    surfel = tree.add("ShaderNodeGroup", node_tree=group).outputs
    inputs = {"Base Color": surfel["Color"]}
    inputs |= dict.fromkeys(("Normal", "Coat Normal"), surfel["Normal"])
    shader = tree.add("ShaderNodeBsdfPrincipled", inputs)
    group = _group("Seamless Surfels", _seamless, {"Shader": "Shader"}, Shader="Shader")
    seamless = tree.add("ShaderNodeGroup", {0: shader.outputs[0]}, node_tree=group)
    seamless.location.x += shader.width / 2
    tree.add("ShaderNodeOutputMaterial", {"Surface": seamless.outputs[0]})
    used = [each for own in materials_of(source, source.data) for each in shaders_of(own)]
    shaders = [each.output.socket.node for each in used if each.kind == "BSDF_PRINCIPLED"]
    for theirs, ours in zip(shaders[0].inputs, shader.inputs, strict=True) if shaders else ():
        if not theirs.is_linked and theirs.name not in _NOT_INHERITED:
            ours.default_value = theirs.default_value
    material[_GLOW] = repr(None)
    return material


def set_glow(material: Material | None, glow: Glow | None) -> None:
    """Sets the emission, but only if the source's has changed, so that the artist's edits last."""
    if material is None or material.library or material.get(_GLOW, repr(glow)) == repr(glow):
        return
    nodes, links = material.node_tree.nodes, material.node_tree.links
    shader = next((each for each in nodes if each.type == "BSDF_PRINCIPLED"), None)
    groups = (each for each in nodes if each.type == "GROUP" and each.node_tree)
    surfel = next((each for each in groups if each.node_tree.get("structsurfel") == "Surfel"), None)
    if shader is None or surfel is None:
        return
    material[_GLOW], inputs = repr(glow), shader.inputs
    color, strength, is_unlit = glow or Glow((1, 1, 1), 0)
    wanted = {"Emission Color": color and (*color, 1), "Emission Strength": strength}
    if is_unlit:
        wanted |= {"Base Color": (0, 0, 0, 1), "Specular IOR Level": 0}
    elif not inputs["Base Color"].is_linked and not any(inputs["Base Color"].default_value[:3]):
        wanted |= {"Base Color": None, "Specular IOR Level": 0.5}
    for name, value in wanted.items():
        for link in inputs[name].links:
            links.remove(link)
        if value is None:
            links.new(surfel.outputs["Color"], inputs[name])
        else:
            inputs[name].default_value = value
