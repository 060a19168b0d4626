"""Build wheels of the pipeline `model`, as en_affect_ner, and of the library, in `packages`.

The pipeline's README is the model card `card`, followed by the evaluation results in `metrics`.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

from spacy_affect import __version__
from spacy_affect.pipeline.loading import load
from workflow.step import run_step


def run_module(*arguments: object) -> None:
    """Run `python -m` with `arguments`. If it fails, exit with its output."""
    command = [sys.executable, "-m", *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        raise SystemExit(process.stdout + process.stderr)


def build_requirements_meta() -> dict[str, object]:
    """Return the pipeline `meta` that requires this library's version, and its range of spaCy."""
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = map(Requirement, project["dependencies"])
    specifiers = {requirement.name: requirement.specifier for requirement in requirements}
    return {
        "requirements": [f"spacy-affect>={__version__}"],
        "spacy_version": str(specifiers["spacy"]),
    }


def main(model: Path, metrics: Path, card: Path, packages: Path, model_version: str) -> None:
    results = json.loads(metrics.read_text(encoding="utf-8"))
    micro_scores = results["weak_labels"]["micro"]
    nlp = load(model)
    nlp.meta |= {
        "name": "affect_ner",
        "version": model_version,
        "description": "Marks the ten NRC affects, and scores valence and emotions.",
        "license": "Non-commercial: derived from the NRC Emotion Lexicon",
        **build_requirements_meta(),
        "performance": {f"affects_{key}": value for key, value in micro_scores.items()},
    }
    card_text = card.read_text(encoding="utf-8") + (
        f"\n## This build\n\nen_affect_ner {model_version} was trained from random weights by the "
        "`all` workflow, with valence and emotion targets from the bundled model. Validation F1 "
        f"against its weak labels is {micro_scores['f']:.3f}, with "
        f"{results['unlabelled_share']:.1%} of words unlabelled, and "
        f"{results['plain_nrc_matches']['f']:.3f} against plain NRC matches.\n"
    )
    package_directory = packages / f"en_affect_ner-{model_version}"
    # `pip install packages/*.whl` must find one wheel of each.
    for old_wheel in (*packages.glob("en_affect_ner-*.whl"), *packages.glob("spacy_affect-*.whl")):
        old_wheel.unlink()
    shutil.rmtree(package_directory, ignore_errors=True)
    with tempfile.TemporaryDirectory() as temporary_directory:
        pipeline_path = Path(temporary_directory, "pipeline")
        nlp.to_disk(pipeline_path)
        (pipeline_path / "README.md").write_text(card_text, encoding="utf-8")
        run_module("spacy", "package", pipeline_path, packages, "--build", "none")
        # `build` makes each wheel from an sdist, so no file of a stale build directory gets in.
        for project in (package_directory, Path()):
            run_module("build", "--no-isolation", "--outdir", temporary_directory, project)
        for wheel in Path(temporary_directory).glob("*.whl"):
            shutil.move(wheel, packages)
    (packages / "MODEL_CARD.md").write_text(card_text, encoding="utf-8")
    print(f"Install the model and the library with: pip install {packages}/*.whl")


if __name__ == "__main__":
    run_step(main)
