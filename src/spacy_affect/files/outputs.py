"""Check that an output would not overwrite one of the command's inputs."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from spacy_affect.errors import InputError
from spacy_affect.files.source import STANDARD_INPUT_NAME, Source


def check_output_path(output_path: Path | None, input_sources: Sequence[Source]) -> None:
    """Raise InputError if `output_path` is the same file as one of `input_sources`.

    None means standard output. Links and redirections are followed.
    """
    try:
        output_stat = os.fstat(sys.stdout.fileno()) if output_path is None else output_path.stat()
    except OSError:
        return
    for source in input_sources:
        # A standard stream need not have a file descriptor.
        with suppress(OSError):
            is_stdin = source.name == STANDARD_INPUT_NAME
            input_stat = os.fstat(sys.stdin.fileno()) if is_stdin else source.path.stat()
            if S_ISREG(output_stat.st_mode) and os.path.samestat(output_stat, input_stat):
                name = output_path or "Standard output"
                raise InputError(f"{name} is also an input file. Choose a different output path.")
