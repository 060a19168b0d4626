"""Write a file atomically, through a temporary file in the same directory."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block exits without an exception.

    Symbolic links are followed, and an existing file's permissions are preserved.
    """
    target = path.resolve()
    temporary_path = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
    # Create it first, so that an unwritable directory fails before any work is done.
    try:
        temporary_path.touch()
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    try:
        if target.exists():
            shutil.copymode(target, temporary_path)
        yield temporary_path
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)
