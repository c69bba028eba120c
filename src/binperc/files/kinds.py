"""Which reader a file needs. Its first bytes say what it is, whatever its name."""

import dataclasses
from collections.abc import Iterator
from itertools import chain

from binperc.errors import InputError
from binperc.files.arrays import archives, matlab
from binperc.files.arrays.named_arrays import from_matrix, from_members
from binperc.files.arrays.native import is_native, read_native
from binperc.files.contents import Contents, Options
from binperc.files.paths import SQLITE, Source
from binperc.files.text import arff, matrix_market, svmlight, workbook
from binperc.files.text.lines import Line, first_lines, lines
from binperc.files.text.tables import read_table
from binperc.model.instance import Instance

_REFUSED = {
    b"\x80": "it is a pickle, and those are never loaded: save the arrays with numpy.savez",
    SQLITE: "it is a database, such as a sweep's store, and not an instance",
    b"\xd0\xcf\x11\xe0": "it is an old .xls workbook, or one with a password: save it as plain .xlsx or CSV",
    b"\x89HDF": "it is an HDF5 file: save the arrays with numpy.savez",
    b"PAR1": "it is a Parquet file: save it as CSV",
    b"BZh9": "it is packed by bzip2: unpack it",
    b"\xfd7zXZ": "it is packed by xz: unpack it",
}
_ONLY_FOR = {
    "patterns_array": ".npz and .mat files have named arrays",
    "labels_array": ".npz and .mat files have named arrays",
    "sheet": ".xlsx files have sheets",
    "zero_based": "svmlight text has indices that may count from 0",
}


def read_any(source: Source, options: Options, ending: str) -> Instance | Contents:
    start = source.peek(16)
    if not start:
        raise InputError("the file is empty")
    if start.startswith(archives.ZIP) and workbook.is_workbook(source):
        _require_only(options, "sheet")
        with workbook.sheet_lines(source, options.sheet) as rest:
            return read_table(rest, options, size=0, separator="\t")
    if start.startswith(archives.ZIP):
        _require_only(options, "patterns_array", "labels_array")
        members = archives.npz_members(source)
        if archives.is_sparse(members):
            return from_matrix(archives.read_sparse(source, members), options)
        if not is_native(members):
            return from_members(members, options)
        if dataclasses.replace(options, n=None, encoding=None) not in (Options(), Options(layout="patterns")):
            raise InputError("this is binperc's own file, which says where its labels are: leave the options out")
        return read_native(members)
    if matlab.is_matlab(start, ending):
        _require_only(options, "patterns_array", "labels_array")
        return from_members(matlab.mat_members(source, options), options)
    if start.startswith(archives.NPY):
        _require_only(options)
        return from_matrix(archives.read_npy(source.data), options)
    for signature, reason in _REFUSED.items():
        if start.startswith(signature):
            raise InputError(reason)
    if ending in (".npz", ".npy"):
        raise InputError("it is not a NumPy file, or it is damaged")
    return _read_text(lines(source, options.encoding), options, source.size)


def _read_text(rest: Iterator[Line], options: Options, size: float) -> Contents:
    text = chain(start := first_lines(rest), rest)
    if options.layout == "svmlight" or (options.layout is None and svmlight.looks_like_svmlight(start)):
        _require_only(options, "zero_based")
        if options.drop:
            raise InputError("columns can't be dropped from svmlight text: convert it to CSV first")
        return svmlight.read_svmlight(text, options, size)
    _require_only(options)
    if matrix_market.is_matrix_market(start):
        return from_matrix(matrix_market.read_matrix_market(text), options)
    if arff.is_arff(start):
        return arff.read_arff(text, options, size)
    return read_table(text, options, size)


def _require_only(options: Options, *usable: str) -> None:
    """An option that can't act is refused, so that nobody believes that it did."""
    for name, files in _ONLY_FOR.items():
        if name not in usable and getattr(options, name) is not None:
            raise InputError(f"only {files}")
