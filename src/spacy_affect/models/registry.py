"""The registry of bundled models, and loading a model by name, from a directory or from files."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from spacy_affect.errors import InputError
from spacy_affect.models.accurate import model as accurate
from spacy_affect.models.fast import model as fast
from spacy_affect.models.protocol import ENGLISH_ONLY, Model

# A registered name, the directory of a trained or saved pipeline, a model, or None for the default.
ModelChoice = str | Path | Model | None


class ModelSpec(NamedTuple):
    """A model's class, which has `from_files`, its file names, and its bundled weights' loader."""

    model_class: Any
    file_names: tuple[str, ...]
    load_bundled: Callable[[], Model]


DEFAULT_MODEL = "fast"
MODEL_REGISTRY = {
    DEFAULT_MODEL: ModelSpec(fast.FastModel, fast.FILES, fast.load_bundled_model),
    "accurate": ModelSpec(accurate.AccurateModel, accurate.FILES, accurate.load_bundled_model),
}


def list_model_files() -> list[str]:
    """Return the name of every file that a registered model can store."""
    return sorted({name for spec in MODEL_REGISTRY.values() for name in spec.file_names})


def is_model_directory(choice: ModelChoice) -> TypeGuard[str | Path]:
    """Return True if `choice` is a path. "accurate" is a name, and "./accurate" is a path."""
    return isinstance(choice, str | Path) and choice not in MODEL_REGISTRY


def deserialize_model(files: Mapping[str, bytes], location: str) -> Model:
    """Return the registered model whose `to_files` returned `files`.

    That is the first one that uses as many of `files` as any other. Raises InputError, naming
    `location`, if one of its files is missing.
    """
    spec = max(MODEL_REGISTRY.values(), key=lambda spec: len(files.keys() & spec.file_names))
    if missing := [name for name in spec.file_names if name not in files]:
        raise InputError(f"{location} lacks the model file {missing[0]}. Copy it again.")
    model: Model = spec.model_class.from_files(files)
    return model


def read_model_files(directory: Path, file_names: Iterable[str]) -> dict[str, bytes]:
    """Return the contents of those of `file_names` that exist in `directory`."""
    return {name: path.read_bytes() for name in file_names if (path := directory / name).is_file()}


def find_weights_directory(path: str | Path) -> Path | None:
    """Return the directory that holds the weights: `path`, or a component of a pipeline in it.

    Returns None if there is none, and raises InputError if there are several at one depth.
    """
    for depth in range(4):
        files = sorted(Path(path).glob("*/" * depth + fast.NETWORK_FILE))
        if len(files) > 1:
            directories = ", ".join(str(file.parent) for file in files)
            raise InputError(f"{path} holds several models. Set model to one of: {directories}")
        if files:
            return files[0].parent
    return None


@lru_cache(maxsize=2)
def _load_directory(directory: Path, modified_ns: int) -> Model:
    """`modified_ns` is part of the cache key, so changed files are read again."""
    return deserialize_model(read_model_files(directory, list_model_files()), str(directory))


def load_model(choice: ModelChoice = None) -> Model:
    """Return the model that `choice` identifies. Loaded weights are cached and shared.

    Raises:
        InputError: `choice` is not a registered name, a model's directory or a valid model.
    """
    choice = DEFAULT_MODEL if choice is None else choice
    if isinstance(choice, str) and choice in MODEL_REGISTRY:
        return MODEL_REGISTRY[choice].load_bundled()
    expected = ", ".join(f'"{name}"' for name in MODEL_REGISTRY) + " or a pipeline's directory"
    if not isinstance(choice, str | Path):
        if not hasattr(choice, "rate"):
            raise InputError(f"model must be {expected}, not {choice!r}.")
        languages = getattr(choice, "languages", ENGLISH_ONLY)
        if languages is not None and "en" not in set(languages):
            raise InputError(f'model.languages is {languages!r}; expected a list with "en" in it.')
        return choice
    if (directory := find_weights_directory(choice)) is None:
        raise InputError(f"No affect model in {choice}. Set model to {expected}.")
    modified_ns = max(file.stat().st_mtime_ns for file in directory.iterdir())
    return _load_directory(directory.resolve(), modified_ns)
