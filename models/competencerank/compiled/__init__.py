"""Kernels: functions that Numba compiles once for each machine, and that then run without it.

Importing Numba takes longer than ranking a small file, so only a child process does, when the cache lacks a kernel.
A kernel takes arrays, numbers and tuples of them, and returns numbers. It releases the GIL unless its arrays are
small, and it neither allocates nor raises.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from competencerank.compiled.kernels import Instruction, Kernel

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function))


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they use vector instructions."""
    return cast(Function, Kernel(function, fastmath={"reassoc"}))


def inline(function: Function) -> Function:
    """A step that is compiled into each kernel that calls it."""
    return cast(Function, Kernel(function, forceinline=True))


# What kernels need from the processor, and Numba does not offer. `instructions.py` defines them.
prefetch = Instruction("prefetch")
prefetch_once = Instruction("prefetch_once")
load_word = Instruction("load_word")
word_at = Instruction("word_at")
matches = Instruction("matches")
below = Instruction("below")
trailing_zeros = Instruction("trailing_zeros")
records_to_skip = Instruction("records_to_skip")
move = Instruction("move")
atomic_add = Instruction("atomic_add")
atomic_and = Instruction("atomic_and")
atomic_swap = Instruction("atomic_swap")
atomic_load = Instruction("atomic_load")
yield_core = Instruction("yield_core")
