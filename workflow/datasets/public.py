"""Download the public data sets that public_files.toml lists, and verify their checksums."""

import hashlib
import io
import os
import tarfile
import tomllib
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

from spacy_affect.errors import InputError
from spacy_affect.files.atomic import write_atomically

DATA_DIRECTORY_VARIABLE = "AFFECT_DATA"
DOWNLOAD_DIRECTORY = Path("assets/public")
_TIMEOUT_SECONDS = 60


@cache
def load_manifest() -> dict[str, Any]:
    """Return public_files.toml, which has the URLs and checksums of each data set."""
    return tomllib.loads(Path(__file__).with_name("public_files.toml").read_text(encoding="utf-8"))


def download_file(url: str, path: Path) -> None:
    """Download `url` to `path` atomically. Raises InputError if the request fails."""
    import requests
    from tqdm import tqdm

    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
                file.writelines(tqdm(response.iter_content(1 << 20), path.name, unit="MB"))
    except requests.RequestException as error:
        raise InputError(
            f"Could not download {url} ({type(error).__name__}). Try again, or set "
            f"{DATA_DIRECTORY_VARIABLE} to a directory that holds the data sets."
        ) from error


def _read_archive_member(archive_path: Path, file_name: str) -> bytes:
    """Return the first file named `file_name`, at any depth, in a zip or tar archive."""
    if zipfile.is_zipfile(archive_path):
        with zipfile.ZipFile(archive_path) as archive:
            member_name = next(name for name in archive.namelist() if Path(name).name == file_name)
            return archive.read(member_name)
    with tarfile.open(archive_path) as tar:
        member = next(member for member in tar if Path(member.name).name == file_name)
        return (tar.extractfile(member) or io.BytesIO()).read()


def select_odd_articles(data: bytes) -> bytes:
    """Return the lines of `data`, VADER's NYT file, whose id starts with an odd article number."""
    return b"\n".join(line for line in data.splitlines() if line and int(line.split(b"_")[0]) % 2)


def get_data_directory() -> Path | None:
    """Return the directory of local data sets that `AFFECT_DATA` names, or None if it is unset."""
    return Path(directory) if (directory := os.environ.get(DATA_DIRECTORY_VARIABLE)) else None


def get_file_url(name: str) -> str:
    """Return the URL of the file `name` ("dataset/path"), or of the archive that holds it."""
    dataset, _, file_path = name.partition("/")
    entry = load_manifest()[dataset]
    base_url: str = entry["address"]
    default_url = base_url + file_path if base_url.endswith("/") else base_url
    return str(entry.get("elsewhere", {}).get(file_path, default_url))


def fetch_public_file(name: str) -> Path:
    """Return the path of the file `name` ("dataset/path"), after verifying its checksum.

    If `AFFECT_DATA` is set, the file must be in that directory. Otherwise it is downloaded once.
    Raises InputError if it is missing, cannot be downloaded or has the wrong checksum.
    """
    dataset, _, file_path = name.partition("/")
    entry = load_manifest()[dataset]
    path = (get_data_directory() or DOWNLOAD_DIRECTORY) / name
    if not path.exists():
        if get_data_directory():
            raise InputError(f"{path} does not exist. Add it, or unset {DATA_DIRECTORY_VARIABLE}.")
        download_path = path.with_suffix(".download")
        download_file(get_file_url(name), download_path)
        if not entry["address"].endswith("/"):
            download_path.write_bytes(_read_archive_member(download_path, file_path))
        download_path.replace(path)
    data = path.read_bytes()
    if file_path in entry.get("odd_articles_only", ()):
        data = select_odd_articles(data)
    checksum, expected = hashlib.sha256(data).hexdigest(), entry["sha256"][file_path]
    if checksum != expected:
        raise InputError(
            f"{path} has SHA-256 checksum {checksum}; expected {expected}. Delete or replace it."
        )
    return path
