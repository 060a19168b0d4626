"""The `kernel` decorator, and the types that a kernel's parameters may have.

A kernel is a plain loop over arrays. It cannot allocate memory, so its caller passes the output
arrays, and it has no bounds checks. Numba is imported at the first call, because spaCy imports this
package's components in every program that runs in the same environment.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Annotated, Any, cast

from numpy.typing import NDArray

from spacy_affect.cache import CACHE_LOCK
lazy from spacy_affect.kernels.compiler import compile_kernel

# The dtype, dimension count and layout: "C" is contiguous, and "A" is any layout but read-only.
CodePoints = Annotated[NDArray[Any], "uint32", 1, "C"]
BoolVector = Annotated[NDArray[Any], "boolean", 1, "C"]
BoolMatrix = Annotated[NDArray[Any], "boolean", 2, "C"]
BoolMatrixView = Annotated[NDArray[Any], "boolean", 2, "A"]
Int8Matrix = Annotated[NDArray[Any], "int8", 2, "C"]
Int32Vector = Annotated[NDArray[Any], "int32", 1, "C"]
Int32Matrix = Annotated[NDArray[Any], "int32", 2, "C"]
IntVector = Annotated[NDArray[Any], "int64", 1, "C"]
IntMatrix = Annotated[NDArray[Any], "int64", 2, "C"]
IntTensor = Annotated[NDArray[Any], "int64", 3, "C"]
FloatVector = Annotated[NDArray[Any], "float32", 1, "C"]
FloatMatrix = Annotated[NDArray[Any], "float32", 2, "C"]
FloatTensor = Annotated[NDArray[Any], "float32", 3, "C"]
FloatMatrixView = Annotated[NDArray[Any], "float32", 2, "A"]
DoubleVector = Annotated[NDArray[Any], "float64", 1, "C"]
DoubleMatrix = Annotated[NDArray[Any], "float64", 2, "C"]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Return a wrapper that compiles `function` at its first call. Arguments are positional."""

    @cache
    def load_dispatcher() -> Any:
        with CACHE_LOCK:
            return compile_kernel(function)

    @wraps(function)
    def call_kernel(*arguments: Any) -> Any:
        return load_dispatcher()(*arguments)

    return cast(Function, call_kernel)
