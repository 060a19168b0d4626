"""Cache primitives that are safe across threads and forks."""

import os
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_affect.affects import IntArray

type ComputeValues = Callable[[IntArray], IntArray | list[int]]

_MISSING = -1


def create_fork_safe_lock() -> threading.RLock:
    """Return a reentrant lock that `os.fork` acquires first.

    Otherwise a child process could inherit the lock held by a thread that the child does not have.
    """
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock


# Guards every shared cache and the loading of kernels. Models run outside it.
CACHE_LOCK = create_fork_safe_lock()


def ensure_capacity(table: NDArray[Any], row_count: int) -> NDArray[Any]:
    """Return `table` if it has `row_count` rows, or else a copy with `2 * row_count` rows.

    The added rows are zero, and use no physical memory until they are written.
    """
    if row_count <= len(table):
        return table
    resized = np.zeros((2 * row_count, *table.shape[1:]), table.dtype)
    resized[: len(table)] = table
    return resized


class IndexCache:
    """A thread-safe memo table from integer keys to non-negative integers, stored as an array."""

    def __init__(self) -> None:
        self._values = np.zeros(0, dtype=np.int64)

    def look_up(self, keys: IntArray, key_count: int, compute_values: ComputeValues) -> IntArray:
        """Return the value for each of `keys`, which must be below `key_count`.

        `compute_values` is called under `CACHE_LOCK` with the distinct keys that are not cached.
        """
        with CACHE_LOCK:
            if key_count > len(self._values):
                self._values = np.append(self._values, np.full(key_count, _MISSING))
            values = self._values.take(keys)
            if len(missing := (values == _MISSING).nonzero()[0]):
                keys = keys.take(missing)
                # A call has few new keys, for which np.unique is much slower than a dict.
                new_keys = np.fromiter(dict.fromkeys(keys.tolist()), np.int64)
                self._values[new_keys] = compute_values(new_keys)
                values[missing] = self._values.take(keys)
            return values
