"""Compile a kernel for the types in its annotations, or load it from Numba's cache on disk."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_type_hints

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import register_jitable

from spacy_affect.errors import InputError

# Disabling reference counts avoids starting Numba's runtime. NumPy's error model omits checks.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_CHECKSUM_BYTES = hashlib.sha256().digest_size
# The decorator for functions that kernels call.
inline_in_kernels = register_jitable(**_OPTIONS, fastmath={"contract"}, forceinline=True)


def _hash_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@cache
def _hash_sources() -> str:
    """Return a hash of all the Python files of the package."""
    paths = sorted(Path(__file__).parents[1].rglob("*.py"))
    return _hash_bytes(b"".join(map(Path.read_bytes, paths)))


class _CheckedCacheFile(IndexDataCacheFile):
    """A cache file that counts as missing if it is corrupt, since loading it could crash."""

    def _load_index(self) -> dict[Any, str]:
        try:
            return dict(super()._load_index())
        except Exception:  # Unpickling corrupt data can raise any exception.
            return {}

    def _save_data(self, name: str, data: Any) -> None:
        payload = self._dump(data)
        with self._open_for_write(self._data_path(name)) as file:
            file.write(hashlib.sha256(payload).digest() + payload)

    def _load_data(self, name: str) -> Any:
        content = Path(self._data_path(name)).read_bytes()
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return pickle.loads(payload) if hashlib.sha256(payload).digest() == checksum else None


class _KernelCache(FunctionCache):
    """A cache whose file names are hashes of the package's sources and of the platform.

    Numba's default cache checks only the function's file, although constants from other files are
    compiled in. It also numbers its files, so concurrent processes can load each other's code.
    """

    def __init__(self, function: Callable[..., Any], context: Any) -> None:
        super().__init__(function)
        self._prefix = self._impl.filename_base.partition("-")[0]
        platform = repr((context.codegen().magic_tuple(), numba.__version__, sys.version))
        name = f"{self._prefix}-{_hash_sources()}-{_hash_bytes(platform.encode())}"
        self._cache_file = _CheckedCacheFile(self.cache_path, name, _hash_sources())

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base method imports all of Numba's implementations and SciPy, doubling start-up time.
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # The disk may be full.
            super().save_overload(signature, result)
            for path in Path(self.cache_path).glob(f"{self._prefix}-*"):
                if _hash_sources() not in path.name:
                    path.unlink()


def _to_numba_type(annotation: Any) -> Any:
    if annotation is int:
        return numba.int64
    if hasattr(annotation, "_fields"):
        return numba.types.BaseTuple.from_types(_get_parameter_types(annotation), annotation)
    _, dtype, dimensions, layout = get_args(annotation)
    return numba.types.Array(getattr(numba, dtype), dimensions, layout, readonly=layout == "A")


def _get_parameter_types(annotated: Any) -> tuple[Any, ...]:
    """Return the Numba types of the parameters of a function, or the fields of a NamedTuple."""
    hints = get_type_hints(annotated, include_extras=True)
    return tuple(_to_numba_type(hint) for name, hint in hints.items() if name != "return")


def compile_kernel(function: Callable[..., Any]) -> Any:
    """Return `function` compiled for its annotated types. Calls with other types raise TypeError.

    Raises:
        InputError: The environment variable NUMBA_DISABLE_JIT is set.
    """
    if numba.config.DISABLE_JIT:
        raise InputError("spacy-affect needs Numba's compiler. Unset NUMBA_DISABLE_JIT.")
    dispatcher: Any = numba.njit(function, **_OPTIONS)
    with suppress(RuntimeError):  # No cache directory is writable.
        dispatcher._cache = _KernelCache(function, dispatcher.targetctx)
    dispatcher.compile(_get_parameter_types(function))
    dispatcher.disable_compile()
    return dispatcher
