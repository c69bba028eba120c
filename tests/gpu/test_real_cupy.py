"""What the real CuPy can tell without a card. `make nvrtc-test` installs it."""

import inspect
import re
from types import SimpleNamespace

import pytest

from binperc.errors import DeviceError, TooLargeError
from binperc.operators.gpu.card import source
from binperc.operators.gpu.runtime import as_our_errors, count_cards

cupy = pytest.importorskip("cupy")

KERNELS = re.findall(r"__global__ void (\w+)", source())


def test_nvrtc_compiles_the_kernels_for_every_card_that_it_knows():
    nvrtc = cupy.cuda.nvrtc
    architectures = nvrtc.getSupportedArchs()
    assert {75, 90} <= set(architectures)
    for architecture in architectures:
        program = nvrtc.createProgram(source(), "kernels.cu", [], [])
        options = f"-arch=sm_{architecture}", "-ftz=true", "--ptxas-options=-v"
        try:
            nvrtc.compileProgram(program, options)
            code = nvrtc.getCUBIN(program)
        finally:
            print(log := nvrtc.getProgramLog(program))
            nvrtc.destroyProgram(program)
        assert "warning #" not in log  # about the source; old architectures get one of their own
        assert all(name.encode() in code for name in KERNELS)
        assert re.findall(r"(\d+) bytes stack frame", log) == ["0"] * len(KERNELS), "all must stay in registers"


def assert_has(real, emulated, path):
    if isinstance(emulated, SimpleNamespace | type) or inspect.ismodule(emulated):
        for name in getattr(emulated, "__all__", vars(emulated)):
            if not name.startswith("_"):
                assert hasattr(real, name), f"{path}.{name}"
                assert_has(getattr(real, name), getattr(emulated, name), f"{path}.{name}")
    if isinstance(emulated, int):
        assert real == emulated, path
    if isinstance(emulated, type) and issubclass(emulated, Exception):
        assert issubclass(real, emulated.__base__), path


def test_the_emulation_has_only_names_that_cupy_has(emulate):
    assert_has(cupy, emulate(8e9), "cupy")


def test_cupys_errors_become_ours():
    full = [
        cupy.cuda.memory.OutOfMemoryError(2, 1),
        cupy.cuda.runtime.CUDARuntimeError(2),
    ]
    failed = [cupy.cuda.runtime.CUDARuntimeError(700), cupy.cuda.nvrtc.NVRTCError(6)]
    failed.append(cupy.cuda.compiler.CompileException("no such name\nin line 3", "", "", ()))
    for errors, ours in (full, TooLargeError), (failed, DeviceError):
        for error in errors:
            with pytest.raises(ours, match=r"\A.*\Z"), as_our_errors(cupy):
                raise error


@pytest.mark.skipif(cupy.cuda.is_available(), reason="there is a card")
def test_a_machine_without_a_card():
    with pytest.raises(DeviceError, match="no NVIDIA GPU was found"):
        count_cards()
