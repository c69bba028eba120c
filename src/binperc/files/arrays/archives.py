"""Named arrays from NumPy's files. Sizes are checked before anything is read, and nothing is unpickled."""

import math
import zipfile
from collections.abc import Callable
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy

from binperc.errors import InputError
from binperc.files.paths import Source, damage_reported, refuse_if_too_large
from binperc.support import checks

NPY, ZIP = b"\x93NUMPY", (b"PK\x03", b"PK\x05")


class Member(NamedTuple):
    shape: tuple[int, ...]
    read: Callable[[], Any]


def require_room(shape: tuple[int, ...], item_size: int) -> None:
    entries = math.prod(shape)
    refuse_if_too_large(entries * item_size, entries)
    checks.fits_in_memory(f"an array of {entries:,} entries", entries * (item_size + 8), "use fewer rows")


def _npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    version = npy.read_magic(stream)
    shape, _, dtype = (npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0)(stream)
    return shape, dtype


def npy_shape(source: Source) -> tuple[int, ...]:
    with damage_reported("NumPy"):
        shape, _ = _npy_header(source.data)
        source.data.seek(0)
        return shape


def read_npy(stream: IO[bytes]) -> Any:
    with damage_reported("NumPy"):
        shape, dtype = _npy_header(stream)
        if dtype.hasobject:
            raise InputError("it holds pickled objects, which are never loaded: save plain arrays of numbers")
        require_room(shape, dtype.itemsize)
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)


def dense(matrix: Any) -> Any:
    require_room(matrix.shape, 8)
    if hasattr(matrix, "check_format"):
        matrix.check_format()  # or a damaged index would be written anywhere
    return matrix.toarray()


def is_sparse(members: dict[str, Member]) -> bool:
    return {"format", "shape", "data"} <= members.keys() and bool({"indices", "row", "coords", "offsets"} & {*members})


def read_sparse(source: Source, members: dict[str, Member]) -> Any:
    """What scipy.sparse.save_npz writes."""
    from scipy import sparse

    for member in members.values():
        require_room(member.shape, 8)
    with damage_reported("SciPy"):
        source.data.seek(0)
        return dense(sparse.load_npz(source.data))


def npz_members(source: Source) -> dict[str, Member]:
    def read(entry: str) -> Any:
        with damage_reported("NumPy"), archive.open(entry) as stream:
            return read_npy(stream)

    members = {}
    with damage_reported("NumPy"):
        archive = zipfile.ZipFile(source.data)
        for entry in archive.namelist():
            if entry.endswith(".npy"):
                with archive.open(entry) as stream:
                    members[entry[:-4]] = Member(_npy_header(stream)[0], partial(read, entry))
    if not members:
        raise InputError(
            "this zip file holds no NumPy arrays: unpack it, or if it is a spreadsheet save it as .xlsx or CSV"
        )
    return members
