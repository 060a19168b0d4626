"""Decompress gzip, bzip2, xz and zstd input, which is detected by its signature."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import IO, Any
lazy from compression import bz2, gzip, lzma, zlib, zstd

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd")
# Reddit's dumps are compressed with the largest window, which zstd rejects by default.
_ZSTD_WINDOW_LOG = 31


def _open_zstd(file: IO[bytes]) -> Any:
    return zstd.open(file, options={zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG})


# Maps a signature pattern to a function that returns the decompressed stream and the exception
# type for corrupt data. Using functions defers each module's import until it is needed.
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], tuple[Any, type[Exception]]]] = {
    rb"\x1f\x8b": lambda file: (gzip.open(file), zlib.error),
    rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)": lambda file: (bz2.open(file), EOFError),
    rb"\xfd7zXZ\x00": lambda file: (lzma.open(file), lzma.LZMAError),
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda file: (_open_zstd(file), zstd.ZstdError),
}


@contextmanager
def decompress(file: BufferedReader) -> Iterator[IO[bytes]]:
    """Yield the content of `file`, decompressed if necessary. Corrupt data raises EOFError."""
    prefix = file.peek(10)
    for signature, open_stream in _DECOMPRESSORS.items():
        if re.match(signature, prefix):
            stream, error_type = open_stream(file)
            try:
                with stream:
                    yield stream
            except (error_type, OSError) as error:
                # gzip and bz2 report corrupt data as an OSError without errno.
                if getattr(error, "errno", None):
                    raise
                raise EOFError(str(error)) from error
            return
    yield file
