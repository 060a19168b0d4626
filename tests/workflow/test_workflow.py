"""End-to-end tests of the workflows on a tiny corpus, in a copy of the project."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from functools import partial
from pathlib import Path

import pytest
from fixtures import NEGATIVE_TEXT, build_newsapi_article, build_newsapi_response, generate_articles
from spacy.tokens import DocBin

from spacy_affect import score
from workflow.labelling.withheld_words import has_withheld_word

ROOT = Path(__file__).parents[2]
API_KEY = "not-a-real-key-0123456789"
OVERRIDES = {"default_corpus": "false", "steps": 150, "withheld_steps": 20, "baseline_steps": 10}


def run_command(*command, cwd, **environment):
    """Run `command`, assert that it succeeds, and return its stdout and stderr."""
    process = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout + process.stderr


def run_workflow(project, name, *options, **environment):
    overrides = [f"--vars.{key}={value}" for key, value in OVERRIDES.items()]
    command = [sys.executable, "-m", "spacy", "project", "run", name, ".", *options, *overrides]
    return run_command(*command, cwd=project, **{"NEWSAPI_KEY": ""} | environment)


def read_metrics(project, name):
    """Return the JSON results `name`, after asserting that their plot is a PNG."""
    assert (project / f"training/metrics/{name}.png").read_bytes().startswith(b"\x89PNG")
    return json.loads((project / f"training/metrics/{name}.json").read_text())


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    for name in ("src", "workflow", "scripts", "configs", "docs"):
        shutil.copytree(ROOT / name, directory / name, ignore=shutil.ignore_patterns("*.egg-info"))
    (directory / "assets/own").mkdir(parents=True)
    for name in ("project.yml", "pyproject.toml", "README.md", "LICENSE", "assets/queries.txt"):
        shutil.copy(ROOT / name, directory / name)
    (directory / "assets/own/mine.json").write_text(json.dumps(generate_articles(60)))
    assert "NEWSAPI_KEY is not set" in run_workflow(directory, "all")
    return directory


def test_all_workflow_trains_and_evaluates_new_model(project):
    assert read_metrics(project, "evaluation")["weak_labels"]["micro"]["f"] > 0.8
    correlations = {row["pair"]: row for row in read_metrics(project, "comparison")["correlations"]}
    assert list(correlations) == ["ours and NRCLex", "ours and VADER", "NRCLex and VADER"]
    assert all(0.3 < row["low"] < row["r"] < row["high"] for row in correlations.values())
    trained = score([NEGATIVE_TEXT], model=project / "training/affect/model-last")
    bundled = score([NEGATIVE_TEXT])
    assert trained.notna().all().all() and trained.loc[0, "valence"] != bundled.loc[0, "valence"]


def test_second_run_skips_every_step(project):
    assert run_workflow(project, "all").count("Skipping") == 6


def test_wheels_install_and_run_outside_checkout(project, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    python, wheels = tmp_path / "env/bin/python", sorted((project / "packages").glob("*.whl"))
    run_isolated = partial(run_command, cwd=tmp_path, PYTHONPATH="")
    run_isolated(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *wheels)
    # The dependencies come from the current environment, so the test needs no network.
    site_packages = next(tmp_path.glob("env/lib/*/site-packages"))
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    program = """
import spacy, spacy_affect
print(spacy_affect.__file__, spacy.load("en_affect_ner")("Bakers were furious.").ents[0].label_)
"""
    assert run_isolated(python, "-c", program).split() == [
        str(site_packages / "spacy_affect/__init__.py"),
        "ANGER",
    ]
    (tmp_path / "a.txt").write_text(NEGATIVE_TEXT, encoding="utf-8")
    run_isolated(tmp_path / "env/bin/affect", "report", "a.txt")
    assert "terrified (FEAR)" in run_isolated(python, ROOT / "example.py", "a.txt")
    metadata = next(site_packages.glob("en_affect_ner-*.dist-info/METADATA")).read_text(
        encoding="utf-8"
    )
    assert "Requires-Dist: spacy-affect" in metadata and "non-commercial" in metadata


def test_example_runs_without_arguments():
    assert run_command(sys.executable, "example.py", cwd=ROOT).count("valence") == 3


def test_comparison_includes_trained_baseline(project):
    run_workflow(project, "baseline")
    run_workflow(project, "compare")
    correlations = read_metrics(project, "comparison")["correlations"]
    assert "ours and baseline" in [row["pair"] for row in correlations]


def test_withheld_words_occur_only_in_test_corpus(project, nlp):
    run_workflow(project, "withheld")
    assert set(read_metrics(project, "withheld")) == {"ours", "baseline"}
    for file in (project / "corpus/withheld").glob("*.spacy"):
        texts = [doc.text for doc in DocBin().from_disk(file).get_docs(nlp.vocab)]
        assert texts and any(map(has_withheld_word, texts)) == (file.name == "test.spacy")


def test_fetch_adds_articles_without_leaking_api_key(project, mock_server):
    quota_error = 429, {"status": "error", "code": "rateLimited", "message": API_KEY}
    success = 200, build_newsapi_response([build_newsapi_article(1)])
    mock_server.handle_query = lambda query: (
        success if len(mock_server.requests) == 1 else quota_error
    )
    output = run_workflow(
        project, "fetch", "--force", NEWSAPI_KEY=API_KEY, NEWSAPI_URL=mock_server.url
    )
    assert "61 articles" in output and "quota" in output and API_KEY not in output
    for file in (project / "project.lock", *project.glob("assets/*.jsonl")):
        assert API_KEY not in file.read_text()
