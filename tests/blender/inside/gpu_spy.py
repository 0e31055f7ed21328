"""Notes each program that the add-on makes, and checks that each draw binds all its samplers."""

import inspect

import gpu

programs, drawn, unbound = [], set(), set()


class _Noting:
    """Passes calls on to one of Blender's objects, which cannot be subclassed."""

    def __init__(self, real):
        self.real, self.calls = real, []

    def __getattr__(self, name):
        method = getattr(self.real, name)

        def call(*arguments, **options):
            self.note(name, arguments)
            return method(*(getattr(each, "real", each) for each in arguments), **options)

        return call

    def note(self, name, arguments):
        self.calls.append([name, *(getattr(each, "calls", each) for each in arguments)])


class _Shader(_Noting):
    def note(self, name, arguments):
        if name == "bind":
            self.bound = set()
        elif name == "uniform_sampler":
            self.bound.add(arguments[0])


class _Batch(_Noting):
    def note(self, name, arguments):
        if name.startswith("draw") and isinstance(shader := arguments[0], _Shader):
            drawn.add(shader.number)
            unbound.update((shader.number, each) for each in shader.samplers - shader.bound)


def install():
    create, batch_type = gpu.shader.create_from_info, gpu.types.GPUBatch
    info_type, interface_type = gpu.types.GPUShaderCreateInfo, gpu.types.GPUStageInterfaceInfo

    def create_from_info(info):
        shader, caller = _Shader(create(info.real)), inspect.stack()[1]
        shader.number = len(programs)
        shader.samplers = {call[-1] for call in info.calls if call[0] == "sampler"}
        programs.append({"line": f"{caller.filename}:{caller.lineno}", "calls": info.calls})
        return shader

    gpu.shader.create_from_info = create_from_info
    gpu.types.GPUShaderCreateInfo = lambda: _Noting(info_type())
    gpu.types.GPUStageInterfaceInfo = lambda name: _Noting(interface_type(name))
    gpu.types.GPUBatch = lambda **options: _Batch(batch_type(**options))
