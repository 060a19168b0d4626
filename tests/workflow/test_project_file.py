"""Tests that project.yml lists each step's source files, so that an edit makes the step rerun."""

import re
from pathlib import Path

import grimp
import pytest
import srsly

ROOT = Path(__file__).parents[2]
STEPS = [step for step in srsly.read_yaml(ROOT / "project.yml")["commands"] if "outputs" in step]
# The library modules that determine the tokens and labels that a labelling step writes.
LIBRARY_MODULE_PATTERN = re.compile(r"spacy_affect\.(text|models\.fast)\.")


def iter_source_paths(step, graph):
    """Yield the path of each source file that `step` must list in its `deps`."""
    scripts = re.findall(r"-m (scripts\.\w+)", " ".join(step["script"]))
    for script in scripts:
        script_path = script.replace(".", "/") + ".py"
        text = (ROOT / script_path).read_text(encoding="utf-8")
        imports = set(re.findall(r"(?:from|import) ((?:workflow|spacy_affect)[\w.]*)", text))
        for package, names in re.findall(r"from (workflow[\w.]*) import ([\w, ]+)", text):
            imports |= {f"{package}.{name}" for name in names.split(", ")} & graph.modules
        modules = imports.union(*map(graph.find_upstream_modules, imports))
        yield script_path
        for module in modules - {"workflow.step"}:
            is_library = step["name"].startswith("label") and LIBRARY_MODULE_PATTERN.match(module)
            path = "src/" * bool(is_library) + module.replace(".", "/") + ".py"
            if (is_library or module.startswith("workflow.")) and (ROOT / path).exists():
                yield path


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("workflow", "spacy_affect", cache_dir=None)


@pytest.mark.parametrize("step", STEPS, ids=[step["name"] for step in STEPS])
def test_step_deps_include_imported_modules(step, graph):
    assert set(iter_source_paths(step, graph)) - set(step["deps"]) == set()
    source_paths = [path for path in step["deps"] if path.endswith(".py")]
    assert [path for path in source_paths if not Path(ROOT, path).exists()] == []
