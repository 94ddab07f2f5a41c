"""Linear algebra for folds that run side by side."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy as np
from numba.extending import get_cython_function_address
from threadpoolctl import ThreadpoolController

from overbank.api import Array

# SciPy's own wrappers hold the GIL, and NumPy's factorisation spends a third of its time copying.
_dposv = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 8)(
    get_cython_function_address("scipy.linalg.cython_lapack", "dposv")
)

_lock, _limit, _users = threading.Lock(), ExitStack(), list[None]()
_libraries = cache(lambda: ThreadpoolController().select(user_api="blas"))


def solve_positive_definite(system: Array, sides: Array) -> Array:
    """By Cholesky's method, for each column of `sides`. It may overwrite `system`."""
    system, solved = np.require(system, float, ["C", "W"]), np.array(sides, float, order="F")
    if system.shape != (len(solved), len(solved)):
        raise ValueError("the system must be square, with a row for each of the sides'")
    status = ctypes.c_int()
    size, count = (ctypes.byref(ctypes.c_int(each)) for each in solved.shape)
    _dposv(b"L", size, count, system.ctypes, size, solved.ctypes, size, ctypes.byref(status))
    if status.value or not np.isfinite(solved).all():
        raise np.linalg.LinAlgError("its system of equations is too near to singular, or overflows")
    return solved


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's threads would fight the folds' for the cores, and their number changes its sums.

    The limit is on the whole process, so the first to come sets it and the last lifts it.
    """
    with _lock:
        if not _users:
            _limit.enter_context(_libraries().limit(limits=1))
        _users.append(None)
    try:
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _limit.close()
