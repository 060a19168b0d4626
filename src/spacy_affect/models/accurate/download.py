"""Locating roberta-base on the hub or in a local directory, and verifying its checksums."""

import hashlib
import os
import sys
from pathlib import Path

lazy from huggingface_hub import hf_hub_download, try_to_load_from_cache

from spacy_affect.errors import InputError

REPOSITORY = "FacebookAI/roberta-base"
REVISION = "e2da8e2f811d1448a5b465c236feacd80ffbac7b"
DIRECTORY_VARIABLE = "AFFECT_BASE_MODEL"
WEIGHTS_FILE, TOKENIZER_FILE = "model.safetensors", "tokenizer.json"
_SHA256 = {
    WEIGHTS_FILE: "5bde1d28afb363d0103324efeb5afc8b2b397fe5e04beabb9b1ef355255ade81",
    TOKENIZER_FILE: "847bbeab6174d66a88898f729d52fa8d355fafe1bea101cf960dd404581df70e",
}
_MEGABYTES = 500


def _has_checksum(path: Path, name: str) -> bool:
    """Return True if `path` can be read and has the SHA-256 of the repository's file `name`."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == _SHA256[name]
    except OSError:
        return False


def _download_file(name: str, force: bool) -> Path:
    try:
        path = Path(hf_hub_download(REPOSITORY, name, revision=REVISION, force_download=force))
    except Exception as error:  # The hub's errors, and its HTTP client's, share no other base.
        raise InputError(
            f"Could not download {REPOSITORY} ({type(error).__name__}). Go online once, or copy "
            f"its {' and '.join(_SHA256)} to a directory and set {DIRECTORY_VARIABLE} to its path."
        ) from error
    if _has_checksum(path, name):
        return path
    if not force:
        # The cache can hold a damaged blob that no snapshot links to.
        return _download_file(name, force=True)
    raise InputError(
        f"The downloaded {name} does not have the checksum of {REPOSITORY}'s. Try again, or copy "
        f"{' and '.join(_SHA256)} to a directory and set {DIRECTORY_VARIABLE} to its path."
    )


def _load_from_hub(name: str) -> Path:
    """Return the cached file `name`. It is downloaded if it is missing or damaged."""
    cached = try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
    if isinstance(cached, str):
        if _has_checksum(Path(cached), name):
            return Path(cached)
        print(f"The cached {name} of {REPOSITORY} is damaged. Fetching it again.", file=sys.stderr)
    elif name == WEIGHTS_FILE:
        print(
            f"Fetching {REPOSITORY} ({_MEGABYTES} MB) from the Hugging Face hub. "
            "This happens once.",
            file=sys.stderr,
        )
    return _download_file(name, force=isinstance(cached, str))


def locate_base_files() -> dict[str, Path]:
    """Return the paths of the weights and the tokenizer by file name, downloading if necessary.

    Raises InputError if a file cannot be obtained or has the wrong checksum.
    """
    if not (directory := os.environ.get(DIRECTORY_VARIABLE)):
        return {name: _load_from_hub(name) for name in _SHA256}
    files = {name: Path(directory, name) for name in _SHA256}
    for name, path in files.items():
        if not path.is_file():
            raise InputError(
                f"{path} does not exist. Copy it there, or unset {DIRECTORY_VARIABLE}."
            )
        if not _has_checksum(path, name):
            raise InputError(
                f"{path} does not have the checksum of {REPOSITORY}'s {name}. Copy it again, or "
                f"unset {DIRECTORY_VARIABLE} to download it."
            )
    return files
