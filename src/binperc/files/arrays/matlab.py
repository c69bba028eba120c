"""Named arrays from MATLAB's files, read by SciPy. The field X of a struct s is called s.X."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, cast

import numpy as np

from binperc.errors import InputError, TooLargeError
from binperc.files.arrays.archives import Member, dense, require_room
from binperc.files.contents import Options
from binperc.files.paths import Source, damage_reported

_UNREADABLE = (b"MATLAB 7.3", b"Octave-", b"# Created by Oct")
_LARGEST_CONTAINER = 400 * 10**6  # bytes of a struct or cell array, whose shapes are known only once it is loaded
_HEADER_SIZE, _COMPRESSED = 128, 15  # from MathWorks' "MAT-File Format"
_ENOUGH_BYTES = 2**18  # of a variable, for SciPy to tell its name and shape


def is_matlab(start: bytes, ending: str) -> bool:
    """Version 4 has no signature, but begins with small integers. `save -ascii` writes a plain table."""
    return start.startswith((b"MATLAB", b"Octave-")) or (
        ending == ".mat" and (b"\0" in start[:2] or start.startswith(_UNREADABLE))
    )


def mat_members(source: Source, options: Options) -> dict[str, Member]:
    from scipy.io import loadmat

    stream: Any = source.data  # SciPy takes open files, though its stubs say only names

    def read(place: int) -> Any:
        name, shape, kind, size = listed[place]
        require_room(shape, 8)
        with damage_reported("MATLAB"):
            if kind in ("struct", "cell") and size > _LARGEST_CONTAINER:
                raise TooLargeError(
                    f"{name} is past the limit of {_LARGEST_CONTAINER / 1e6:.0f} MB for a {kind}: save plain arrays"
                )
            source.data.seek(0)
            return _plain(loadmat(stream, variable_names=[name], spmatrix=False)[name])

    if source.peek(16).startswith(_UNREADABLE):
        raise InputError("this kind of MATLAB or Octave file can't be read: save it again with the option -v7")
    with damage_reported("MATLAB"):
        listed = list(_variables(source))
    structs = {name: place for place, (name, _, kind, _) in enumerate(listed) if kind == "struct"}
    members = {
        name: Member(shape, partial(read, place))
        for place, (name, shape, *_) in enumerate(listed)
        if name not in structs
    }
    if not _suffice(members, options):
        for name, place in structs.items():
            if listed[place][1] != (1, 1):
                raise InputError(f"{name} is an array of structs: save one matrix of patterns, and the labels")
            members |= dict(_fields(name, read(place)))
    if not members:
        raise InputError("it holds no arrays. A MATLAB table can't be read: save table2array of it, or use writetable")
    return members


def _suffice(members: dict[str, Member], options: Options) -> bool:
    """Whether the instance lies outside the structs, which then hold something else, such as settings."""
    names = {name.lower() for name in members}
    if any(
        str(name).lower() not in names for name in (options.patterns_array, options.labels_array) if name is not None
    ):
        return False
    shapes = [member.shape for member in members.values() if max(member.shape, default=0) > 1]
    needs_labels = options.layout is options.label_column is None
    has_labels = any(one is not other and one[0] == np.prod(other) for one in shapes for other in shapes)
    return has_labels or (bool(shapes) and not needs_labels)


def _fields(name: str, value: Any) -> Iterator[tuple[str, Member]]:
    from scipy.io.matlab import MatlabOpaque

    if isinstance(value, MatlabOpaque):
        return
    if value.dtype.names is None:
        yield name, Member(value.shape, partial(_plain, value))
    elif value.size == 1:
        for field in value.dtype.names:
            yield from _fields(f"{name}.{field}", value[field].item())


def _plain(array: Any) -> Any:
    """Dense, and with words or numbers in place of cells that hold one each."""
    if hasattr(array, "toarray"):
        return dense(array)
    if array.dtype == object and all(getattr(cell, "size", 0) == 1 for cell in array.flat):
        return np.array([cell.item() for cell in array.flat]).reshape(array.shape)
    return array


def _variables(source: Source) -> Iterator[tuple[str, tuple[int, ...], str, int]]:
    """Each one's name, shape, kind and unpacked size. SciPy doesn't tell the size, and fails on strings and tables."""
    from scipy.io import whosmat

    header, stream = source.peek(_HEADER_SIZE), cast("Any", source.data)
    if not header.startswith(b"MATLAB"):  # version 4 has only matrices
        yield from ((*variable, 0) for variable in whosmat(stream))
        return
    tag, place = struct.Struct("<II" if header.endswith(b"IM") else ">II"), _HEADER_SIZE
    while stream.seek(place) and (start := stream.read(_ENOUGH_BYTES)):
        kind, size = tag.unpack_from(start)
        start, place = start[: tag.size + size], place + tag.size + size
        if kind == _COMPRESSED:
            _, size = tag.unpack(zlib.decompressobj().decompress(start[tag.size :], tag.size))
        with suppress(TypeError):  # an object
            name, shape, stored_as = whosmat(cast("Any", io.BytesIO(header + start)))[0]
            if not name.startswith("__"):
                yield name, shape, stored_as, size
