"""Saving a user-defined model in a pipeline, and restoring it."""

import json
from collections.abc import Mapping
from typing import Any

from spacy_affect.errors import InputError
from spacy_affect.models.protocol import Model
from spacy_affect.models.registry import MODEL_REGISTRY, deserialize_model, list_model_files

# Marks the files beside it as a custom model's, even if they include those of a bundled one.
MANIFEST_FILE = "custom_model.json"
FORMAT_VERSION = 1


def is_custom_model(model: object) -> bool:
    """Return True if `model` is a model whose class is not in `MODEL_REGISTRY`."""
    registered_classes = [spec.model_class for spec in MODEL_REGISTRY.values()]
    return hasattr(model, "rate") and type(model) not in registered_classes


def export_model(model: Model) -> dict[str, bytes]:
    """Return the files of `model`, with a manifest if it is a custom one."""
    files = model.to_files()
    if not is_custom_model(model):
        return files
    manifest = {"version": FORMAT_VERSION, "class": type(model).__name__, "files": sorted(files)}
    return files | {MANIFEST_FILE: json.dumps(manifest).encode()}


def restore_model(configured: Any, files: Mapping[str, bytes], location: str) -> Model:
    """Return the model that `export_model` saved as `files`.

    `configured` is the `model` of the pipeline's config. Raises InputError, naming `location`, if
    a custom model cannot be restored to its saved state.
    """
    if MANIFEST_FILE in files:
        manifest = json.loads(files[MANIFEST_FILE])
        if manifest["version"] > FORMAT_VERSION:
            raise InputError(f"{location} was saved by a newer release. Upgrade spacy-affect.")
        if not is_custom_model(configured):
            raise InputError(
                f"{location} holds a {manifest['class']}, and its config lacks a function that "
                'makes one. Register one, and name it as {"model": {"@misc": "my_model.v1"}}.'
            )
        if missing := [name for name in manifest["files"] if name not in files]:
            raise InputError(f"{location} lacks {missing[0]}. Copy it again.")
        files = {name: files[name] for name in manifest["files"]}
    elif not is_custom_model(configured) or (files and files.keys() <= set(list_model_files())):
        return deserialize_model(files, location)
    model: Model = configured
    if hasattr(configured, "from_files"):
        return configured.from_files(dict(files)) or model
    if model.to_files() != files:
        raise InputError(
            f"The files in {location} differ from those of a new {type(model).__name__}, which "
            "cannot read them. Give that class a method from_files(files) that returns the model."
        )
    return model
