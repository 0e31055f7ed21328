# SPDX-License-Identifier: GPL-3.0-or-later
"""Builds node trees from expressions."""

import functools
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from bpy.types import Node, NodeSocket, NodeTree
from numpy.typing import NDArray

Socket = Any
"""An output, or a plain value."""


class Tree:
    def __init__(self, tree: NodeTree) -> None:
        self.tree = tree
        self._heights: dict[float, int] = {}

    def add(self, kind: str, inputs: dict[Any, Socket] | None = None, **settings: Any) -> Node:
        """A new node, to the right of those that feed it."""
        node = self.tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(node, name, value)
        self.feed(node, inputs or {})
        return node

    def feed(self, node: Node, inputs: dict[Any, Socket]) -> None:
        column = 0.0
        for name, values in inputs.items():
            for value in values if isinstance(values, list) else [values]:
                if isinstance(value, NodeSocket):
                    self.tree.links.new(value, node.inputs[name])
                    column = max(column, value.node.location.x + 220)
                else:
                    node.inputs[name].default_value = value
        self._heights[column] = self._heights.get(column, -1) + 1
        node.location = column, -240 * self._heights[column]

    def geometry(self, kind: str, inputs: dict[Any, Socket] | None = None, **more: Any) -> Socket:
        """The first output of a Geometry Node."""
        return self.add(f"GeometryNode{kind}", inputs, **more).outputs[0]

    def call(self, group: NodeTree, *inputs: Socket) -> Socket:
        return self.geometry("Group", dict(enumerate(inputs)), node_tree=group)

    def math(self, operation: str, *operands: Socket) -> Socket:
        return self.add("ShaderNodeMath", dict(enumerate(operands)), operation=operation).outputs[0]

    def mixed(self, start: Socket, end: Socket, share: Socket) -> Socket:
        return self.math("MULTIPLY_ADD", self.math("SUBTRACT", end, start), share, start)

    def function(self, kind: str, inputs: dict[Any, Socket]) -> Socket:
        return self.add(f"FunctionNode{kind}", inputs).outputs[0]

    def vector(self, operation: str, *operands: Socket) -> Socket:
        node = self.add("ShaderNodeVectorMath", dict(enumerate(operands)), operation=operation)
        return node.outputs["Value" if operation in ("LENGTH", "DOT_PRODUCT") else "Vector"]

    def matrix(self, linear: NDArray[np.floating]) -> Socket:
        entries = {4 * column + row: value for (row, column), value in np.ndenumerate(linear)}
        return self.function("CombineMatrix", entries)

    def rotated(self, vector: Socket, rotation: Socket) -> Socket:
        return self.function("RotateVector", {0: vector, 1: rotation})

    def linear_from_srgb(self, value: Socket) -> Socket:
        curve = self.math("POWER", self.math("MULTIPLY_ADD", value, 1 / 1.055, 0.055 / 1.055), 2.4)
        toe = self.math("DIVIDE", value, 12.92)
        choice = {0: self.math("GREATER_THAN", value, 0.04045), 1: toe, 2: curve}
        return self.geometry("Switch", choice, input_type="FLOAT")

    def of_scene(self, path: str) -> Socket:
        """A Value node that follows a property of the scene."""
        value = self.add("ShaderNodeValue", label=path).outputs[0]
        follow_scene(value, "default_value", path)
        return value

    def of_object(self, thing: Any, path: str) -> Socket:
        """The same for a property of an object."""
        value = self.add("ShaderNodeValue", label=path).outputs[0]
        follow_object(value, "default_value", thing, path)
        return value

    def scaled(self, vector: Socket, factor: Socket) -> Socket:
        inputs = {0: vector, "Scale": factor}
        return self.add("ShaderNodeVectorMath", inputs, operation="SCALE").outputs[0]

    def attribute(self, name: str, kind: str) -> Socket:
        return self.geometry("InputNamedAttribute", {"Name": name}, data_type=kind)

    def sample(
        self, geometry: Socket, value: Socket, kind: str, index: Socket, domain: str = "POINT"
    ) -> Socket:
        inputs = {"Geometry": geometry, "Value": value, "Index": index}
        return self.geometry("SampleIndex", inputs, data_type=kind, domain=domain)

    def read(self, geometry: Socket, name: str, kind: str, index: Socket) -> Socket:
        return self.sample(geometry, self.attribute(name, kind), kind, index)

    def store(
        self, geometry: Socket, name: str, kind: str, value: Socket, domain: str = "POINT"
    ) -> Socket:
        inputs = {"Geometry": geometry, "Name": name, "Value": value}
        return self.geometry("StoreNamedAttribute", inputs, data_type=kind, domain=domain)

    def contents(self, thing: Any) -> Socket:
        return self.add("GeometryNodeObjectInfo", {"Object": thing}).outputs["Geometry"]


Posing = Callable[[Tree, Socket], tuple[Socket, Socket]]


def follow_scene(owner: Any, name: str, path: str, expression: str = "value") -> None:
    """Drives a property by one of the scene's, or by 0 if that is missing. Needs no Python."""
    driver = owner.driver_add(name).driver
    variable = driver.variables.new()
    variable.name, variable.type, driver.expression = "value", "CONTEXT_PROP", expression
    target = variable.targets[0]
    target.context_property, target.data_path = "ACTIVE_SCENE", path
    target.use_fallback_value = True


def follow_object(owner: Any, name: str, thing: Any, path: str) -> None:
    """Drives a property, or each element of it, by one of an object's."""
    made = owner.driver_add(name)
    for curve in made if isinstance(made, list) else [made]:
        curve.driver.type, target = "SUM", curve.driver.variables.new().targets[0]
        target.id = thing
        target.data_path = f"{path}[{curve.array_index}]" if isinstance(made, list) else path


def group(name: str, build: Callable[..., Socket], *inputs: str) -> NodeTree:
    """A new group that gives the geometry `build(tree, *inputs)`, with geometries as `inputs`."""
    made = bpy.data.node_groups.new(name, "GeometryNodeTree")
    for side, names in (("INPUT", inputs), ("OUTPUT", ["Geometry"])):
        for socket in names:
            made.interface.new_socket(socket, in_out=side, socket_type="NodeSocketGeometry")
    tree = Tree(made)
    given = tree.add("NodeGroupInput").outputs[: len(inputs)]
    tree.add("NodeGroupOutput", {0: build(tree, *given)})
    return made


def shared(name: str, *inputs: str) -> Callable[[Callable[..., Socket]], Callable[..., NodeTree]]:
    """Decorates a builder, so that the file holds one node group for each set of keyword flags."""

    def find(build: Callable[..., Socket], **flags: int) -> NodeTree:
        words = (
            flag if value is True else f"{flag} {value}" for flag, value in flags.items() if value
        )
        full_name = " ".join([name, *words])
        known = bpy.data.node_groups.get((full_name, None))
        return known or group(full_name, functools.partial(build, **flags), *inputs)

    return lambda build: functools.partial(find, build)
