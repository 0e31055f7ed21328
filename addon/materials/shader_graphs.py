# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the shaders that reach a material's output, through mixes, sums, reroutes and groups."""

from typing import Any, NamedTuple

from bpy.types import Material, Node, NodeTree

Path = tuple[Node, ...]
"""The group nodes that something is inside, outermost first."""


class Value(NamedTuple):
    """The output that feeds an input, or else the unlinked input that has its value."""

    socket: Any
    path: Path

    @property
    def constant(self) -> tuple[float, ...] | None:
        """The value as RGB, or None if nodes compute it."""
        if self.socket.is_output and self.socket.node.type not in ("RGB", "VALUE"):
            return None
        value: Any = getattr(self.socket, "default_value", 0)
        return tuple(value)[:3] if hasattr(value, "__len__") else (float(value),) * 3

    @property
    def number(self) -> float | None:
        return None if self.constant is None else sum(self.constant) / 3


class Shader(NamedTuple):
    """A shader node, or a colour that is plugged in as one, which Blender takes for an emission."""

    output: Value
    target: Any
    """The input that it is plugged into."""
    weight: float | None = 1
    """None where that varies over the surface."""
    is_added_glow: bool = False
    """An emission on top of a surface that has a colour of its own."""
    is_see_through: bool = False

    @property
    def kind(self) -> str:
        return str(self.output.socket.node.type if self.output.socket.type == "SHADER" else "COLOR")

    @property
    def is_emission(self) -> bool:
        return self.kind in ("EMISSION", "COLOR")

    @property
    def color(self) -> Value | None:
        if self.kind == "COLOR":
            return self.output
        socket = color_input(self.output.socket.node)
        return None if socket is None else traced(socket, self.output.path)

    def input(self, name: str) -> Value:
        return traced(self.output.socket.node.inputs[name], self.output.path)


def color_input(node: Node) -> Any:
    """A shader node's colour input, or its emission colour if its base colour is black."""
    if node.type == "GROUP" or not any(output.type == "SHADER" for output in node.outputs):
        return None
    inputs = node.inputs
    if node.type == "BSDF_PRINCIPLED" and inputs["Emission Color"].is_linked:
        is_black = traced(inputs["Base Color"]).number == 0
        if is_black and traced(inputs["Emission Strength"]).number != 0:
            return inputs["Emission Color"]
    return inputs.get("Base Color") or inputs.get("Color")


def traced(socket: Any, path: Path = ()) -> Value:
    """Follows an input back to its value, through reroutes, muted nodes and groups."""
    seen = set()
    while socket.is_linked and not socket.links[0].is_muted and (socket, path) not in seen:
        seen.add((socket, path))
        output = socket.links[0].from_socket
        node, onward = output.node, []
        if node.type == "REROUTE":
            onward = node.inputs
        elif node.mute:
            onward = [link.from_socket for link in node.internal_links if link.to_socket == output]
        elif node.type == "GROUP" and node.node_tree:
            ends = (each for each in node.node_tree.nodes if each.type == "GROUP_OUTPUT")
            inputs = [own for end in ends if end.is_active_output for own in end.inputs]
            onward = [each for each in inputs if each.identifier == output.identifier]
            path = (*path, node) if onward else path
        elif node.type == "GROUP_INPUT" and path:
            onward = [each for each in path[-1].inputs if each.identifier == output.identifier]
            path = path[:-1] if onward else path
        else:
            return Value(output, path)
        if not onward:
            break
        socket = onward[0]
    return Value(socket, path)


def shaders_of(material: Material | None) -> list[Shader]:
    tree = material and material.node_tree
    output = tree and tree.get_output_node("CYCLES")
    return _shaders(output.inputs["Surface"], (), ()) if output else []


def _shaders(target: Any, path: Path, above: tuple[Value, ...]) -> list[Shader]:
    output = traced(target, path)
    if not output.socket.is_output or output in above:
        return []
    node, own = output.socket.node, Shader(output, target)
    if own.kind not in ("ADD_SHADER", "MIX_SHADER"):
        return [own]
    first, second = (_shaders(each, output.path, (*above, output)) for each in node.inputs[-2:])
    factor = traced(node.inputs[0], output.path) if own.kind == "MIX_SHADER" else None
    share = factor and factor.number
    if share is not None and not 0 < share < 1:
        return second if share >= 1 else first
    for clear, other in ((first, second), (second, first)):
        if clear and all(each.kind == "BSDF_TRANSPARENT" for each in clear):
            # Unlit materials, as from glTF, hide from all rays but the camera's.
            is_solid = factor is not None and factor.socket.node.type == "LIGHT_PATH"
            return other if is_solid else [each._replace(is_see_through=True) for each in other]
    if factor is None:
        return [*_added(first, second), *_added(second, first)]
    shares = (None, None) if share is None else (1 - share, share)
    return [
        each._replace(weight=part and each.weight and part * each.weight)
        for branch, part in zip((first, second), shares, strict=True)
        for each in branch
    ]


def _added(branch: list[Shader], other: list[Shader]) -> list[Shader]:
    if all(each.is_emission for each in other):
        return branch
    return [each._replace(is_added_glow=each.is_emission) for each in branch]


def trees_of(tree: NodeTree | None) -> list[NodeTree]:
    """The tree and all the groups in it, each once."""
    found = [tree] if tree else []
    for each in found:
        inner = {node.node_tree for node in each.nodes if node.type == "GROUP"}
        found += inner - {None, *found}
    return found
