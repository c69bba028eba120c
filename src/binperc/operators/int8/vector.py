"""Vector plumbing for the int8 pass: the two products of a group of 16 rows, on each kind of processor.

A group is a uint8 array [8 pairs, columns, 2]: the two rows of a pair are interleaved. The vectors that
multiply it are int16. Sums are int32 and may wrap on the way, so every back end gives the same integers.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, overload

PAIRS = 8
GROUP_ROWS = 2 * PAIRS
COLUMN_MULTIPLE = 32
ZERO = 128  # the byte that stands for an entry 0: the instructions want one operand unsigned
_CACHE_LINE = 64  # bytes

_I8, _I16, _I32 = ir.IntType(8), ir.IntType(16), ir.IntType(32)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _splat(like: Any, value: int) -> Any:
    return ir.Constant(like.type, [value] * like.type.count)


def _vnni_words(builder: Any, total: Any, a: Any, b: Any) -> Any:
    operands = (builder.bitcast(words, total.type) for words in (a, b))
    return _call(builder, "llvm.x86.avx512.vpdpwssd.512", total.type, total, *operands)


def _vnni_bytes(builder: Any, total: Any, both: Any, weights: Any, high: bool) -> Any:
    """Zeros in the weights' other bytes pick out the row, so the matrix needs no unpacking."""
    placed = builder.shl(weights, _splat(weights, 8)) if high else builder.and_(weights, _splat(weights, 255))
    operands = (builder.bitcast(words, total.type) for words in (both, placed))
    return _call(builder, "llvm.x86.avx512.vpdpbusd.512", total.type, total, *operands)


def _avx2_words(builder: Any, total: Any, a: Any, b: Any) -> Any:
    return builder.add(total, _call(builder, "llvm.x86.avx2.pmadd.wd", total.type, a, b))


def _avx2_bytes(builder: Any, total: Any, both: Any, weights: Any, high: bool) -> Any:
    row = builder.lshr(both, _splat(both, 8)) if high else builder.and_(both, _splat(both, 255))
    return _avx2_words(builder, total, row, weights)


class InstructionSet(NamedTuple):
    feature: str
    lanes: int  # of int32
    add_words: Callable[[Any, Any, Any, Any], Any]  # total[i] + a[2i]·b[2i] + a[2i+1]·b[2i+1]
    add_bytes: Callable[[Any, Any, Any, Any, bool], Any]  # the same, for the low or the high bytes of a


INSTRUCTION_SETS = {
    "vnni": InstructionSet("avx512vnni", 16, _vnni_words, _vnni_bytes),
    "avx2": InstructionSet("avx2", 8, _avx2_words, _avx2_bytes),
}


@cache
def available_backends() -> list[str]:
    """The back ends for the processor that Numba compiles for, fastest first."""
    features = config.CPU_FEATURES
    if features is None:
        features = ""
        with suppress(RuntimeError):  # LLVM can't tell on every system
            features = binding.get_host_cpu_features().flatten() if config.ENABLE_AVX else ""
    usable = [name for name, kind in INSTRUCTION_SETS.items() if f"+{kind.feature}" in features.split(",")]
    return [*usable, "portable"]


def row_products(backend: str, group: Any, coming: Any, vector: Any, out: Any) -> None:
    """out[row] = Σ group[row, column]·vector[column], for a vector that would fit int8. For compiled code only.

    Meanwhile the first half of the `coming` group is fetched into the cache.
    """
    raise NotImplementedError


def add_rows(backend: str, group: Any, coming: Any, factors: Any, out: Any) -> None:
    """out[column] += Σ factors[row]·group[row, column], and the second half is fetched. For compiled code only."""
    raise NotImplementedError


def _portable_row_products(backend, group, coming, vector, out):  # type: ignore[no-untyped-def]
    """Each step is cast, or Numba would widen it to 64 bits. A pair is read as one little-endian word."""
    i16, i32 = np.int16, np.int32
    for pair in range(PAIRS):
        words = group[pair].reshape(-1).view(np.uint16)
        first = second = i32(0)
        for i in range(len(vector)):
            first = i32(first + i32(i16(words[i] & 255) * vector[i]))
            second = i32(second + i32(i16(words[i] >> 8) * vector[i]))
        out[2 * pair], out[2 * pair + 1] = first, second


def _portable_add_rows(backend, group, coming, factors, out):  # type: ignore[no-untyped-def]
    i16, i32 = np.int16, np.int32
    for pair in range(0, PAIRS, 2):
        upper, lower = group[pair].reshape(-1).view(np.uint16), group[pair + 1].reshape(-1).view(np.uint16)
        a, b, c, d = factors[2 * pair], factors[2 * pair + 1], factors[2 * pair + 2], factors[2 * pair + 3]
        for i in range(len(out)):
            from_upper = i32(i16(upper[i] & 255) * a) + i32(i16(upper[i] >> 8) * b)
            out[i] += i32(from_upper + i32(i16(lower[i] & 255) * c) + i32(i16(lower[i] >> 8) * d))


def _dispatch(function: Any, portable: Any, emit: Callable[["_Loop", Any, Any], None]) -> None:
    """Give `function` its compiled body: plain loops, or the instructions that `emit` writes."""

    @intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
    def vectorised(_: Any, backend: Any, group: Any, coming: Any, operand: Any, out: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            arrays = [context.make_array(signature.args[k])(context, builder, values[k]) for k in (1, 2, 3, 4)]
            emit(_Loop(builder, INSTRUCTION_SETS[backend.literal_value], *arrays[:2]), *arrays[2:])

        return types.void(backend, group, coming, operand, out), generate

    @overload(function, prefer_literal=True, strict=False)  # type: ignore[untyped-decorator]
    def choose(backend: Any, group: Any, coming: Any, operand: Any, out: Any) -> Any:
        if backend.literal_value == "portable":
            return portable
        return lambda backend, group, coming, operand, out: vectorised(backend, group, coming, operand, out)


class _Loop:
    """Writes a loop over the columns of a group."""

    def __init__(self, builder: Any, instructions: InstructionSet, group: Any, coming: Any) -> None:
        self.builder, self.lanes, self._group, self._coming = builder, instructions.lanes, group, coming
        self.instructions = instructions
        self.sums = ir.VectorType(_I32, self.lanes)
        self.words = ir.VectorType(_I16, 2 * self.lanes)
        self.columns = builder.extract_value(group.shape, 1)

    def steps(self, size: int) -> Iterator[Any]:
        number = self.columns.type
        with cgutils.for_range_slice(self.builder, number(0), self.columns, number(size)) as (column, _):
            yield column

    def address(self, array: Any, index: Any, kind: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(array.data, [index]), kind.as_pointer())

    def load(self, array: Any, index: Any, kind: Any) -> Any:
        return self.builder.load(self.address(array, index, kind), align=1)

    def prefetch(self, half: int, done: Any, step: int) -> None:
        """The share of a half of the coming group that falls to `step` columns, after `done` of them.

        It goes to the second cache, in as many streams as there are lines to fetch: other ways measured slower.
        """
        build, number = self.builder, self.columns.type
        streams = PAIRS * step // _CACHE_LINE
        for stream in range(streams):
            start = build.mul(self.columns, number(PAIRS * half + PAIRS * stream // streams))
            address = self.address(self._coming, build.add(start, build.mul(done, number(PAIRS // streams))), _I8)
            to_read, second_cache, as_data = _I32(0), _I32(2), _I32(1)
            _call(build, "llvm.prefetch.p0", ir.VoidType(), address, to_read, second_cache, as_data)

    def load_pair(self, pair: int, column: Any, kind: Any) -> Any:
        build, number = self.builder, self.columns.type
        index = build.add(column, build.mul(self.columns, number(pair)))
        return self.load(self._group, build.mul(index, number(2)), kind)


def _emit_row_products(loop: _Loop, vector: Any, out: Any) -> None:
    build = loop.builder
    together = loop.lanes // 2  # pairs whose sums fit in registers
    for first in range(0, PAIRS, together):
        totals = [cgutils.alloca_once_value(build, ir.Constant(loop.sums, None)) for _ in range(2 * together)]
        for column in loop.steps(2 * loop.lanes):
            if first == 0:
                loop.prefetch(0, column, 2 * loop.lanes)
            weights = loop.load(vector, column, loop.words)
            for pair in range(together):
                both = loop.load_pair(first + pair, column, loop.words)
                for total, high in zip(totals[2 * pair :], (False, True), strict=False):
                    build.store(loop.instructions.add_bytes(build, build.load(total), both, weights, high), total)
        for row, total in enumerate(totals, 2 * first):
            reduced = _call(build, f"llvm.vector.reduce.add.v{loop.lanes}i32", _I32, build.load(total))
            build.store(reduced, loop.address(out, _I32(row), _I32))


def _emit_add_rows(loop: _Loop, factors: Any, out: Any) -> None:
    build, zero = loop.builder, ir.Constant(loop.sums, None)
    spread = []
    for pair in range(PAIRS):
        first_lane = build.insert_element(zero, loop.load(factors, _I32(2 * pair), _I32), _I32(0))
        spread.append(build.bitcast(build.shuffle_vector(first_lane, zero, zero), loop.words))
    for done in loop.steps(loop.lanes):  # backwards: the last columns are still in the nearest cache
        column = build.sub(build.sub(loop.columns, done), done.type(loop.lanes))
        loop.prefetch(1, done, loop.lanes)
        total = loop.load(out, column, loop.sums)
        for pair in range(PAIRS):
            both = loop.load_pair(pair, column, ir.VectorType(_I8, 2 * loop.lanes))
            total = loop.instructions.add_words(build, total, build.zext(both, loop.words), spread[pair])
        build.store(total, loop.address(out, column, loop.sums), align=1)


_dispatch(row_products, _portable_row_products, _emit_row_products)
_dispatch(add_rows, _portable_add_rows, _emit_add_rows)
