"""Save and load the JSON results of workflow steps."""

import json
from pathlib import Path
from typing import Any

from spacy_affect.files.atomic import write_atomically


def save_results(results: Any, path: Path) -> None:
    """Write `results` to `path` as JSON, creating its directory if necessary."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")


def load_results(path: Path) -> Any:
    """Return the results saved at `path`, or None if its step has not run."""
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None
