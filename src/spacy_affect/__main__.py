"""The entry point of the `affect` command, and of `python -m spacy_affect`."""

import gc
import io
import os
import signal
import sys
from types import FrameType

from spacy_affect.cli.main import main


def _exit_on_signal(signal_number: int, frame: FrameType | None) -> None:
    """Raise SystemExit, whose unwinding stops the workers and removes temporary files."""
    raise SystemExit(128 + signal_number)


def run() -> None:
    """Configure the process for a short-lived command, and run `main`."""
    # A command creates few reference cycles, but garbage collection would traverse every imported
    # module, during the imports and again at exit. Extra BLAS threads would only busy-wait.
    gc.set_threshold(100_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in ("SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and under nohup it must stay ignored.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _exit_on_signal)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows a pipe has a code page that lacks most characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        main(prog_name="affect")
    finally:
        # Skips the collection at exit. PyTorch's bindings would report their objects as leaked.
        if "torch" not in sys.modules:
            gc.freeze()


if __name__ == "__main__":
    run()
