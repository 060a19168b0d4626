"""The wheel, and what works with only its base dependencies installed."""

import ast
import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest
from fixtures import NEGATIVE_TEXT, POSITIVE_TEXT, RSS_FEED, generate_labelled_sentences
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
USER_EXTRAS = ("accurate", "fulltext", "classify", "coreml", "cluster")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy of the clone, so that no earlier build's files can get in."""
    clone = tmp_path_factory.mktemp("clone")
    build_artifacts = shutil.ignore_patterns("*.egg-info", "__pycache__")
    for name in ("src", "workflow", "scripts"):
        shutil.copytree(ROOT / name, clone / name, ignore=build_artifacts)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    build = [sys.executable, "-m", "build", "--no-isolation", "--wheel"]
    subprocess.run(build, cwd=clone, check=True)
    with zipfile.ZipFile(next(clone.glob("dist/*.whl"))) as archive:
        archive.extractall(unpacked := tmp_path_factory.mktemp("wheel"))
    return next(metadata.distributions(path=[str(unpacked)]))


def iter_requirements(distribution, extras=()):
    for requirement in map(Requirement, distribution.requires or ()):
        marker = requirement.marker
        if marker is None or any(marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield requirement


def resolve_distributions(distribution):
    resolved, pending = {"": distribution}, list(iter_requirements(distribution))
    while pending:
        requirement = pending.pop()
        if (key := f"{requirement.name}{sorted(requirement.extras)}") not in resolved:
            resolved[key] = metadata.distribution(requirement.name)
            pending += iter_requirements(resolved[key], requirement.extras)
    return resolved.values()


@pytest.fixture(scope="module")
def base_python(wheel, tmp_path_factory):
    """An environment of the wheel and what it requires, linked from ours to need no network."""
    venv.create(directory := tmp_path_factory.mktemp("base"), symlinks=True)
    site = next(directory.glob("lib/*/site-packages"))
    for distribution in resolve_distributions(wheel):
        for name in {file.parts[0] for file in distribution.files}:
            if not (site / name).exists():
                (site / name).symlink_to(distribution.locate_file(name))
    return directory / "bin/python"


@pytest.fixture
def python(base_python, tmp_path):
    def run(*arguments, status=0):
        result = subprocess.run(
            [base_python, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": ""},
            capture_output=True,
            encoding="utf-8",
        )
        assert result.returncode == status, result.stderr
        return result

    return run


def test_wheel_contains_exactly_library_files(wheel):
    packaged = {str(file) for file in wheel.files if not file.parts[0].endswith(".dist-info")}
    library = (file for file in ROOT.glob("src/spacy_affect/**/*") if file.is_file())
    names = (file.relative_to(ROOT / "src").as_posix() for file in library)
    assert packaged == {name for name in names if "__pycache__" not in name and "/." not in name}


def iter_imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_wheel_imports_only_declared_dependencies(wheel):
    sources = (file.read_text() for file in wheel.files if file.suffix == ".py")
    imported = {name for source in sources for name in iter_imports(source)}
    assert not imported & {"workflow", "scripts", "nrclex", "vaderSentiment"}
    # spaCy chooses the versions of its own two.
    declared = {"thinc", "srsly", "spacy-affect"}
    declared |= {
        canonicalize_name(requirement.name) for requirement in iter_requirements(wheel, USER_EXTRAS)
    }
    providers = metadata.packages_distributions()
    undeclared = {
        name
        for name in imported - sys.stdlib_module_names
        if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))
    }
    assert undeclared == set()


def test_component_imports_no_heavy_dependencies(python):
    program = """
import sys, spacy
nlp = spacy.blank("en")
assert "numba" not in sys.modules
nlp.add_pipe("affect_scorer")
assert nlp(sys.argv[1])._.affect.valence > 0
print(*sys.modules)
"""
    # The first run compiles the kernels, and the second only loads them.
    python("-c", program, POSITIVE_TEXT)
    loaded = set(python("-c", program, POSITIVE_TEXT).stdout.split())
    assert "spacy_affect.analyzer" in loaded
    assert not loaded & {"pandas", "pyarrow", "plotly", "flask", "openpyxl", "newsapi"}
    # Numba looks at SciPy's version, and no further.
    assert not loaded & {"scipy.linalg", "scipy.special", "scipy.sparse"}


def test_entry_points_load_without_extras(python, wheel):
    program = """
from importlib.metadata import distribution
import spacy_affect
loaded = [point.load() for point in distribution("spacy-affect").entry_points]
loaded += [getattr(spacy_affect, name) for name in spacy_affect.__all__]
print(len(loaded) - len(spacy_affect.__all__))
"""
    assert int(python("-c", program).stdout) == len(wheel.entry_points) > 0


def test_base_install_fetches_scores_explains_and_reports(python, mock_server, tmp_path):
    mock_server.handle_query = lambda query: (200, RSS_FEED)
    python("-m", "spacy_affect", "fetch", "--feed", mock_server.url, "-o", "articles.jsonl")
    python("-m", "spacy_affect", "score", "articles.jsonl", "-o", "scored.xlsx")
    labels = pd.read_excel(tmp_path / "scored.xlsx").set_index("title")["valence_label"]
    assert labels.to_dict() == {
        "Café wins wonderful prize": "positive",
        "Storm wrecks pier": "negative",
    }
    assert "terrified" in python("-m", "spacy_affect", "explain", NEGATIVE_TEXT).stdout
    python("-m", "spacy_affect", "report", "scored.xlsx", "-o", "report.html")
    assert "Storm wrecks pier" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("accurate", "score rows.jsonl --model accurate -o out.csv"),
        ("fulltext", "fetch --feed {server} --full-text -o out.jsonl"),
        ("fulltext", "score page.html -o out.csv"),
        ("classify", "classify train rows.jsonl -o out"),
        ("cluster", "score . -o out --scheduler {server}"),
    ],
)
def test_missing_extra_names_install_command(python, mock_server, tmp_path, extra, command):
    mock_server.handle_query = lambda query: (200, RSS_FEED)
    rows = (
        json.dumps({"text": text, "label": label})
        for text, label in generate_labelled_sentences(30)
    )
    (tmp_path / "rows.jsonl").write_text("\n".join(rows))
    (tmp_path / "page.html").write_text(
        f"<html><body><p>{POSITIVE_TEXT}</p></body></html>", "utf-8"
    )
    arguments = command.format(server=mock_server.url).split()
    (line,) = python("-m", "spacy_affect", *arguments, status=1).stderr.splitlines()
    assert line.startswith("Error") and line.endswith(f'pip install ".[{extra}]"')
    assert not list(tmp_path.glob("out*"))
