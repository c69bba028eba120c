"""A stand-in for CuPy that runs a kernel's own source on the CPU, one thread after the other.

It has only names that CuPy has, as test_real_cupy.py checks. What CuPy or a card would let pass with a wrong result
fails here with an AssertionError: see `_kernels` and `_arrays`. The environment sets it up, so that workers inherit it:

    EMULATED_CARDS        each card's free bytes, with commas
    CUDA_VISIBLE_DEVICES  those of them that this process sees
    EMULATED_EXCLUSIVE    if set, the cards report that they serve one process at a time
    EMULATED_FOLDER       for compiled kernels, and the list `used` of process ids and the cards that they launched on
    CXX                   the C++ compiler, with any options
"""

from types import SimpleNamespace as _Names

from . import _arrays, _cards, _kernels
from ._arrays import asarray, dot, empty, ndarray, zeros
from ._kernels import RawModule

__all__ = ["RawModule", "asarray", "cuda", "dot", "empty", "ndarray", "zeros"]
__version__ = "emulated"

cuda = _Names(
    MemoryPool=_cards.MemoryPool,
    using_allocator=_cards.using_allocator,
    memory=_Names(OutOfMemoryError=_cards.OutOfMemoryError),
    compiler=_Names(CompileException=_kernels.CompileException),
    runtime=_Names(
        CUDARuntimeError=_cards.CUDARuntimeError,
        cudaDevAttrComputeMode=_cards.COMPUTE_MODE,
        deviceGetAttribute=_cards.attribute,
        deviceSynchronize=_arrays.synchronize,
        getDevice=_cards.current,
        getDeviceCount=_cards.count,
        getDeviceProperties=_cards.properties,
        memGetInfo=_cards.memory,
        setDevice=_cards.switch,
    ),
)
