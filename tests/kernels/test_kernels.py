"""Kernel compilation: the disk cache, generic CPUs, and the validation of array shapes."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fixtures import NEGATIVE_TEXT, POSITIVE_TEXT

import spacy_affect
from spacy_affect import InputError, score
from spacy_affect.archive import deserialize_archive, serialize_archive
from spacy_affect.models.fast.model import load_bundled_model

TEXTS = [
    "",
    ",",
    POSITIVE_TEXT,
    NEGATIVE_TEXT,
    "“No,” said Ada Quill. <b>Itâ€™s</b> zzqxjoy.\n\nWhy",
    "woe " * 2100,
]
SETTINGS = {"about": ["Ada Quill", "zz*"], "lexicon": {"said": 0.5}, "check_language": False}
# This program calls every kernel.
ALL_KERNELS_PROGRAM = f"""
import sys, spacy_affect
for doc in spacy_affect.load().pipe({TEXTS!r}):
    doc._.affect.evidence, doc[:2]._.affect
print(spacy_affect.score({TEXTS!r}, "sentence", **{SETTINGS!r}).to_json(double_precision=12))
"""
# This kernel has compiled-in constants from another file: the signs of the affects.
ONE_KERNEL_PROGRAM = """
import numpy
from spacy_affect.scores.aggregation import compute_polarity
print(compute_polarity(numpy.ones(1), numpy.eye(10)[:1])[0])
"""


def run_python(program, exit_code=0, **variables):
    """Run `program` with environment `variables`. Return stdout, or stderr if it must fail."""
    env = os.environ | {name: str(value) for name, value in variables.items()}
    command = [sys.executable, "-c", program]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == exit_code, result.stderr
    return result.stderr if exit_code else result.stdout.strip()


@pytest.fixture
def package_copy(tmp_path):
    """A copy of the package's source, without compiled kernels or model weights."""
    ignore = shutil.ignore_patterns("__pycache__", "shipped")
    return shutil.copytree(
        Path(spacy_affect.__file__).parent, tmp_path / "spacy_affect", ignore=ignore
    )


def test_generic_cpu_with_bounds_checks_gives_same_scores_and_compiles_once(tmp_path):
    variables = {"NUMBA_CPU_NAME": "generic", "NUMBA_BOUNDSCHECK": 1, "NUMBA_CACHE_DIR": tmp_path}
    output = run_python(ALL_KERNELS_PROGRAM, **variables)
    actual = pd.read_json(io.StringIO(output)).select_dtypes("number")
    expected = score(TEXTS, "sentence", **SETTINGS).select_dtypes("number")
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, atol=1e-5)

    sources = Path(spacy_affect.__file__).parent.rglob("*.py")
    kernel_count = sum(path.read_text(encoding="utf-8").count("\n@kernel\n") for path in sources)
    assert len(list(tmp_path.rglob("*.nbc"))) == kernel_count
    # Numba imports this as soon as it compiles anything, which would double start-up time.
    run_python(ALL_KERNELS_PROGRAM + "assert 'scipy.linalg' not in sys.modules", **variables)


def test_change_in_another_file_invalidates_cache(package_copy, tmp_path):
    variables = {"PYTHONPATH": tmp_path, "NUMBA_CACHE_DIR": tmp_path / "cache"}
    assert run_python(ONE_KERNEL_PROGRAM, **variables) == "-1.0"
    path = package_copy / "affects.py"
    text = path.read_text(encoding="utf-8")
    path.write_text(text.replace("frozenset({", 'frozenset({"anger", '), encoding="utf-8")
    assert run_python(ONE_KERNEL_PROGRAM, **variables) == "1.0"
    assert len(list(tmp_path.rglob("*.nbc"))) == 1


@pytest.mark.parametrize("pattern", ["*.nbc", "*.nbi"])
def test_recompiles_corrupt_cache_file(tmp_path, pattern):
    assert run_python(ONE_KERNEL_PROGRAM, NUMBA_CACHE_DIR=tmp_path) == "-1.0"
    (path,) = tmp_path.rglob(pattern)
    data = path.read_bytes()
    third = len(data) // 3
    for corrupted in (b"", data[:third], data[:third] + bytes(third) + data[2 * third :]):
        path.write_bytes(corrupted)
        assert run_python(ONE_KERNEL_PROGRAM, NUMBA_CACHE_DIR=tmp_path) == "-1.0"
        assert path.read_bytes() != corrupted


def test_runs_without_writable_cache_directory(package_copy, tmp_path):
    blocking_file = package_copy / "scores/__pycache__"
    blocking_file.write_text("A file instead of a directory.")
    variables = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], blocking_file)
    assert run_python(ONE_KERNEL_PROGRAM, PYTHONPATH=tmp_path, **variables) == "-1.0"
    assert not list(tmp_path.rglob("*.nbc"))


def test_rejects_disabled_jit():
    stderr = run_python(ONE_KERNEL_PROGRAM, exit_code=1, NUMBA_DISABLE_JIT=1)
    assert "Unset NUMBA_DISABLE_JIT" in stderr


@pytest.mark.parametrize(
    ("file_name", "name"),
    [
        *(("network.npz", name) for name in [*load_bundled_model().network.weights, "dilations"]),
        ("vectors.npz", "codes"),
        ("vectors.npz", "scales"),
    ],
)
def test_rejects_weights_with_wrong_shape(tmp_path, file_name, name):
    files = load_bundled_model().to_files()
    header, arrays = deserialize_archive(files[file_name], 2, file_name)
    if name == "dilations":
        header[name][0] = -1
    else:
        arrays[name] = np.delete(arrays[name], 0, axis=-1)
    for relative_path, data in (files | {file_name: serialize_archive(1, header, arrays)}).items():
        (tmp_path / relative_path).write_bytes(data)
    with pytest.raises(InputError, match="shape"):
        score(POSITIVE_TEXT, model=tmp_path)
