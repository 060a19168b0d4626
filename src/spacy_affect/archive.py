"""Versioned .npz archives. They hold only data, so loading one runs no code."""

import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_affect.errors import InputError


def serialize_archive(version: int, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> bytes:
    """Return an .npz archive of `arrays`, with `version` and `header` as JSON in one more array."""
    header_json = json.dumps({"version": version, **header}).encode()
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, header=np.frombuffer(header_json, np.uint8), **arrays)
    return buffer.getvalue()


def deserialize_archive(
    data: bytes, max_version: int, file_name: str
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Return (header, arrays) from the .npz `data`.

    Raises InputError, naming `file_name`, if `data` is damaged or newer than `max_version`.
    """
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").tobytes())
    except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
        message = f"{file_name} is damaged: it is not a valid .npz archive. Restore it or retrain."
        raise InputError(message) from error
    if (version := header.pop("version", None)) not in range(1, max_version + 1):
        raise InputError(
            f"{file_name} has format version {version}; expected at most {max_version}. "
            "Upgrade spacy-affect."
        )
    return header, arrays
