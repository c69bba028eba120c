"""Vector plumbing for the int8 pass: the two products of a group of eight rows, on each kind of processor.

A group is an int8 array [4 pairs, columns, 2]: the two rows of a pair are interleaved. The vectors that
multiply it are int16. Sums are int32 and may wrap on the way, so every back end gives the same integers.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, overload

PAIRS = 4
GROUP_ROWS = 2 * PAIRS
COLUMN_MULTIPLE = 32

_I8, _I16, _I32 = ir.IntType(8), ir.IntType(16), ir.IntType(32)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _vnni(builder: Any, total: Any, a: Any, b: Any) -> Any:
    operands = (builder.bitcast(words, total.type) for words in (a, b))
    return _call(builder, "llvm.x86.avx512.vpdpwssd.512", total.type, total, *operands)


def _avx2(builder: Any, total: Any, a: Any, b: Any) -> Any:
    return builder.add(total, _call(builder, "llvm.x86.avx2.pmadd.wd", total.type, a, b))


class InstructionSet(NamedTuple):
    feature: str
    lanes: int  # of int32
    multiply_add: Callable[[Any, Any, Any, Any], Any]  # total[i] + a[2i]·b[2i] + a[2i+1]·b[2i+1]


INSTRUCTION_SETS = {"vnni": InstructionSet("avx512vnni", 16, _vnni), "avx2": InstructionSet("avx2", 8, _avx2)}


@cache
def available_backends() -> list[str]:
    """The back ends for the processor that Numba compiles for, fastest first."""
    _, _, features = cpu_target.target_context.codegen().magic_tuple()
    usable = [name for name, kind in INSTRUCTION_SETS.items() if f"+{kind.feature}" in features.split(",")]
    return [*usable, "portable"]


def row_products(backend: str, group: Any, vector: Any, out: Any) -> None:
    """out[row] = Σ group[row, column]·vector[column]. For compiled code only."""
    raise NotImplementedError


def add_rows(backend: str, group: Any, factors: Any, out: Any) -> None:
    """out[column] += Σ factors[row]·group[row, column]. For compiled code only."""
    raise NotImplementedError


def _portable_row_products(backend, group, vector, out):  # type: ignore[no-untyped-def]
    """Each step is cast, or Numba would widen it to 64 bits. A pair is read as one little-endian word."""
    i16, i32 = np.int16, np.int32
    for pair in range(PAIRS):
        words = group[pair].reshape(-1).view(i16)
        first = second = i32(0)
        for i in range(len(vector)):
            first = i32(first + i32(np.int8(words[i]) * vector[i]))
            second = i32(second + i32(i16(words[i] >> 8) * vector[i]))
        out[2 * pair], out[2 * pair + 1] = first, second


def _portable_add_rows(backend, group, factors, out):  # type: ignore[no-untyped-def]
    i16, i32 = np.int16, np.int32
    for pair in range(0, PAIRS, 2):
        upper, lower = group[pair].reshape(-1).view(i16), group[pair + 1].reshape(-1).view(i16)
        a, b, c, d = factors[2 * pair], factors[2 * pair + 1], factors[2 * pair + 2], factors[2 * pair + 3]
        for i in range(len(out)):
            from_upper = i32(np.int8(upper[i]) * a) + i32(i16(upper[i] >> 8) * b)
            out[i] += i32(from_upper + i32(np.int8(lower[i]) * c) + i32(i16(lower[i] >> 8) * d))


def _dispatch(function: Any, portable: Any, emit: Callable[["_Loop", Any, Any], None]) -> None:
    """Give `function` its compiled body: plain loops, or the instructions that `emit` writes."""

    @intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
    def vectorised(_: Any, backend: Any, group: Any, operand: Any, out: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            arrays = [context.make_array(signature.args[k])(context, builder, values[k]) for k in (1, 2, 3)]
            emit(_Loop(builder, INSTRUCTION_SETS[backend.literal_value], arrays[0]), *arrays[1:])

        return types.void(backend, group, operand, out), generate

    @overload(function, prefer_literal=True, strict=False)  # type: ignore[untyped-decorator]
    def choose(backend: Any, group: Any, operand: Any, out: Any) -> Any:
        if backend.literal_value == "portable":
            return portable
        return lambda backend, group, operand, out: vectorised(backend, group, operand, out)


class _Loop:
    """Writes a loop over the columns of a group."""

    def __init__(self, builder: Any, instructions: InstructionSet, group: Any) -> None:
        self.builder, self.lanes, self._group = builder, instructions.lanes, group
        self._multiply_add = instructions.multiply_add
        self.sums = ir.VectorType(_I32, self.lanes)
        self.words = ir.VectorType(_I16, 2 * self.lanes)
        self.columns = builder.extract_value(group.shape, 1)

    def multiply_add(self, total: Any, a: Any, b: Any) -> Any:
        return self._multiply_add(self.builder, total, a, b)

    def steps(self, size: int) -> Iterator[Any]:
        number = self.columns.type
        with cgutils.for_range_slice(self.builder, number(0), self.columns, number(size)) as (column, _):
            yield column

    def address(self, array: Any, index: Any, kind: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(array.data, [index]), kind.as_pointer())

    def load(self, array: Any, index: Any, kind: Any) -> Any:
        return self.builder.load(self.address(array, index, kind), align=1)

    def load_pair(self, pair: int, column: Any, kind: Any) -> Any:
        return self.load(self._group, self._offset(pair, column), kind)

    def prefetch_next_group(self, pair: int, column: Any) -> None:
        """Memory is idle while a group is used again from the cache, so fetch the next one then."""
        address = self.address(self._group, self._offset(PAIRS + pair, column), _I8)
        _call(self.builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(2), _I32(1))

    def _offset(self, pair: int, column: Any) -> Any:
        build, number = self.builder, self.columns.type
        return build.mul(build.add(column, build.mul(self.columns, number(pair))), number(2))


def _emit_row_products(loop: _Loop, vector: Any, out: Any) -> None:
    build = loop.builder
    eight = ir.Constant(loop.words, [8] * loop.words.count)
    totals = [cgutils.alloca_once_value(build, ir.Constant(loop.sums, None)) for _ in range(GROUP_ROWS)]
    for column in loop.steps(2 * loop.lanes):
        weights = loop.load(vector, column, loop.words)
        for pair in range(PAIRS):
            both = loop.load_pair(pair, column, loop.words)
            rows = build.ashr(build.shl(both, eight), eight), build.ashr(both, eight)
            for total, row in zip(totals[2 * pair :], rows, strict=False):
                build.store(loop.multiply_add(build.load(total), row, weights), total)
    for row, total in enumerate(totals):
        reduced = _call(build, f"llvm.vector.reduce.add.v{loop.lanes}i32", _I32, build.load(total))
        build.store(reduced, loop.address(out, _I32(row), _I32))


def _emit_add_rows(loop: _Loop, factors: Any, out: Any) -> None:
    build, zero = loop.builder, ir.Constant(loop.sums, None)
    spread = []
    for pair in range(PAIRS):
        first_lane = build.insert_element(zero, loop.load(factors, _I32(2 * pair), _I32), _I32(0))
        spread.append(build.bitcast(build.shuffle_vector(first_lane, zero, zero), loop.words))
    for start in loop.steps(COLUMN_MULTIPLE):  # a cache line of each pair
        for pair in range(PAIRS):
            loop.prefetch_next_group(pair, start)
        for step in range(0, COLUMN_MULTIPLE, loop.lanes):
            column = build.add(start, start.type(step))
            total = loop.load(out, column, loop.sums)
            for pair in range(PAIRS):
                both = loop.load_pair(pair, column, ir.VectorType(_I8, 2 * loop.lanes))
                total = loop.multiply_add(total, build.sext(both, loop.words), spread[pair])
            build.store(total, loop.address(out, column, loop.sums), align=1)


_dispatch(row_products, _portable_row_products, _emit_row_products)
_dispatch(add_rows, _portable_add_rows, _emit_add_rows)
