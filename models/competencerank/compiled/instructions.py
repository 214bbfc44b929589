"""The instructions that kernels can call, in LLVM's terms."""

import sys
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

WORD = ir.IntType(64)
_BYTES, _FLAG = ir.IntType(8).as_pointer(), ir.IntType(1)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    shape = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.module.globals.get(name) or ir.Function(builder.module, shape, name), arguments)


def _instruction(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """The definition gets a builder, then an array as a pointer to its items, and any whole number as 64 bits."""

    def define(build: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = []
            for place, kind in enumerate(signature.args[0]):
                value = builder.extract_value(arguments[0], place)
                if isinstance(kind, numba.types.Array):
                    operands.append(context.make_array(kind)(context, builder, value).data)
                else:
                    operands.append(context.cast(builder, value, kind, numba.int64))
            return build(builder, *operands)

        def typed(_context: Any, *kinds: Any) -> Any:
            return result(numba.types.StarArgTuple.from_types(kinds)), generate

        return intrinsic(typed)

    return define


def _prefetch(locality: int) -> Any:
    """Start loading an array's item at a flat index."""

    def build(builder: Any, array: Any, index: Any) -> None:
        address = builder.bitcast(builder.gep(array, [index]), _BYTES)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(ir.IntType(32), (0, locality, 1)))

    return _instruction(numba.void)(build)


prefetch, prefetch_once = _prefetch(3), _prefetch(0)  # What is read only once pushes nothing else out of the cache.


@_instruction(numba.uint64)
def load_word(builder: Any, data: Any, index: Any) -> Any:
    """The eight bytes from an index on, as one little-endian number. All eight must exist."""
    return builder.load(builder.bitcast(builder.gep(data, [index]), WORD.as_pointer()), align=1)


@_instruction(numba.uint64)
def word_at(builder: Any, address: Any) -> Any:
    """The eight bytes at an address, whose owner must outlive the call."""
    return builder.load(builder.inttoptr(address, WORD.as_pointer()), align=1)


def _in_every_lane(builder: Any, vector: Any, value: Any) -> Any:
    first = builder.insert_element(vector(None), value, WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _comparison(operator: str) -> Any:
    """A bit for each of the 64 bytes from an index on, set where it compares so with a value. All 64 must exist."""

    def build(builder: Any, data: Any, index: Any, value: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        found = builder.load(builder.bitcast(builder.gep(data, [index]), vector.as_pointer()), align=1)
        values = _in_every_lane(builder, vector, builder.trunc(value, vector.element))
        return builder.bitcast(builder.icmp_signed(operator, found, values), WORD)

    return _instruction(numba.uint64)(build)


matches, below = _comparison("=="), _comparison("<")  # Bytes have a sign here, so all beyond ASCII are below 0.


@_instruction(numba.uint64)
def trailing_zeros(builder: Any, word: Any) -> Any:
    return builder.cttz(word, _FLAG(0))


@_instruction(numba.uint64)
def records_to_skip(builder: Any, records: Any, place: Any, key: Any) -> Any:
    """How many records from a place on start with neither that word nor 0. It looks at as many as fit 64 bytes."""
    halves, half = records.type.pointee.count // 4, ir.IntType(32)
    count = 16 // halves
    keys, line = ir.VectorType(WORD, count), ir.VectorType(half, count * halves)
    loaded = builder.load(builder.bitcast(builder.gep(records, [place]), line.as_pointer()), align=4)
    firsts = [half(record * halves + part) for record in range(count) for part in range(2)]
    found = builder.bitcast(builder.shuffle_vector(loaded, line(None), ir.VectorType(half, 2 * count)(firsts)), keys)
    wanted = _in_every_lane(builder, keys, key)
    stops = builder.or_(*(builder.icmp_unsigned("==", found, word) for word in (wanted, keys(None))))
    stops = builder.zext(builder.bitcast(stops, ir.IntType(count)), WORD)
    return builder.cttz(builder.or_(stops, WORD(1 << count)), _FLAG(1))


@_instruction(numba.void)
def move(builder: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> None:
    """Copy items between contiguous arrays, or within one. The ranges may overlap.

    Use it for a single record too, which Numba would copy byte by byte.
    """
    target, source, end = (
        builder.gep(target, [to]),
        builder.gep(source, [start]),
        builder.gep(source, [builder.add(start, count)]),
    )
    size = builder.sub(builder.ptrtoint(end, WORD), builder.ptrtoint(source, WORD))
    ends = builder.bitcast(target, _BYTES), builder.bitcast(source, _BYTES)
    call(builder, "llvm.memmove.p0.p0.i64", ir.VoidType(), *ends, size, _FLAG(0))


def _atomic(operation: str) -> Any:
    """On an item of an int64 array. It returns the value that it found."""

    def build(builder: Any, array: Any, index: Any, value: Any) -> Any:
        return builder.atomic_rmw(operation, builder.gep(array, [index]), value, "seq_cst")

    return _instruction(numba.int64)(build)


atomic_add, atomic_and, atomic_swap = map(_atomic, ("add", "and", "xchg"))


@_instruction(numba.int64)
def atomic_load(builder: Any, array: Any, index: Any) -> Any:
    return builder.load_atomic(builder.gep(array, [index]), "acquire", 8)


@_instruction(numba.void)
def yield_core(builder: Any) -> None:
    call(builder, "SwitchToThread" if sys.platform == "win32" else "sched_yield", ir.IntType(32))


@_instruction(numba.intp)
def release_gil(builder: Any) -> Any:
    return call(builder, "PyEval_SaveThread", WORD)


@_instruction(numba.void)
def take_gil(builder: Any, thread: Any) -> None:
    call(builder, "PyEval_RestoreThread", ir.VoidType(), thread)
