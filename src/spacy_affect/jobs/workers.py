"""Map a function over a stream of tasks in worker processes, none of which outlives its parent.

Each worker has a separate pipe, so the parent gets EOF when that worker exits. The standard
library's pools cannot replace this: their workers share one result pipe, which never reaches EOF.
If one is killed while sending a result, `ProcessPoolExecutor` blocks forever on the partial
message, even after `kill_workers()` (as of Python 3.15.1).
"""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing, suppress
from itertools import cycle
from typing import Any
lazy import multiprocessing

lazy from threadpoolctl import threadpool_limits

from spacy_affect.errors import InputError

# Forked workers share the loaded model and Numba. Under forkserver, Python's default on Linux, each
# would load them again. Fork is unsafe on macOS and missing on Windows.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def _wait_for_parent_and_exit() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _run_worker(function: Callable[..., Any], worker_count: int, pipe: Any) -> None:
    """Reply to each task from `pipe` with `function(*task)`, or with the exception it raised."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_wait_for_parent_and_exit, daemon=True).start()
    threadpool_limits(1, "blas")
    # Each worker imports PyTorch separately, and it would otherwise use every core.
    thread_count = (os.process_cpu_count() or 1) // worker_count
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, thread_count)))
    with suppress(EOFError, OSError):
        while True:
            task = pipe.recv()
            try:
                reply = function(*task)
            except Exception as error:
                reply = error
            pipe.send(reply)


class _Worker:
    """A process and the pipe to it. `function`, which holds the model, is transferred once."""

    def __init__(self, function: Callable[..., Any], worker_count: int) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self._pipe, child_pipe = context.Pipe()
        arguments = function, worker_count, child_pipe
        self._process = context.Process(target=_run_worker, args=arguments, daemon=True)
        with child_pipe:
            self._process.start()

    def _call_pipe(self, pipe_method: Callable[..., Any], *arguments: Any) -> Any:
        """Return `pipe_method(*arguments)`. Raise InputError if the process has exited."""
        try:
            return pipe_method(*arguments)
        except EOFError, OSError:
            self.close()
            message = f"Worker process exited with code {self._process.exitcode}."
            raise InputError(f"{message} If memory ran out, reduce --jobs.") from None

    def send(self, task: tuple[Any, ...]) -> None:
        """Send the arguments for one call of the function."""
        self._call_pipe(self._pipe.send, task)

    def receive(self) -> Any:
        """Wait for the result of the last task and return it, or re-raise its exception."""
        if isinstance(reply := self._call_pipe(self._pipe.recv), Exception):
            raise reply
        return reply

    def close(self) -> None:
        """Kill the process, wait for it, and close the pipe."""
        self._process.kill()
        self._process.join()
        self._pipe.close()


def map_in_processes[Arguments: tuple[Any, ...], Result](
    function: Callable[..., Result], tasks: Iterable[Arguments], worker_count: int
) -> Generator[tuple[Arguments, Result]]:
    """Yield `(task, function(*task))` for each of `tasks`, in order.

    Each worker holds one task at a time, which bounds memory. With a `worker_count` of 1, no
    process is started. Closing the generator kills the workers.

    Raises:
        InputError: A worker exited. An exception from `function` is re-raised unchanged.
    """
    if worker_count == 1:
        yield from ((task, function(*task)) for task in tasks)
        return
    with ExitStack() as stack:
        workers = [
            stack.enter_context(closing(_Worker(function, worker_count)))
            for _ in range(worker_count)
        ]
        pending: deque[tuple[Arguments, _Worker]] = deque()
        for task, worker in zip(tasks, cycle(workers)):
            completed = []
            if len(pending) == worker_count:
                previous_task, _ = pending.popleft()
                completed.append((previous_task, worker.receive()))
            # Sending before yielding keeps the worker busy while the caller handles its result.
            worker.send(task)
            pending.append((task, worker))
            yield from completed
        yield from ((task, worker.receive()) for task, worker in pending)
