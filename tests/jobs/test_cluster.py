"""Tests of `affect score --scheduler` on a local Dask cluster."""

import os
import signal
import subprocess
import sys
import threading
import time

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from fixtures import generate_articles

FILE_COUNT = 8
CLUSTER_OPTIONS = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


def build_arguments(input_path, output_directory, address):
    return ["score", input_path, "-o", output_directory, "--scheduler", address]


@pytest.fixture(scope="module")
def cluster():
    with (
        LocalCluster(n_workers=2, **CLUSTER_OPTIONS) as local_cluster,
        Client(local_cluster) as client,
    ):
        yield client


@pytest.fixture
def directory(tmp_path):
    """A directory whose subdirectory "in" has `FILE_COUNT` Parquet files."""
    (tmp_path / "in").mkdir()
    texts = generate_articles(1500)
    for number in range(FILE_COUNT):
        ids = [f"{number}-{row}" for row in range(len(texts))]
        pd.DataFrame({"id": ids, "text": texts}).to_parquet(tmp_path / f"in/{number}.parquet")
    return tmp_path


def test_killed_worker_neither_loses_nor_duplicates_rows(run_cli, cluster, directory):
    worker_pids = list(cluster.run(os.getpid).values())
    arguments = build_arguments(directory / "in", directory / "out", cluster.scheduler.address)
    with subprocess.Popen([sys.executable, "-m", "spacy_affect", *arguments]) as process:
        while len(list(directory.glob("out/.*.partial"))) < 2 and process.poll() is None:
            time.sleep(0.002)
        assert process.poll() is None
        os.kill(worker_pids[0], signal.SIGKILL)
    assert process.returncode == 0
    expected_names = {f"{number}.parquet" for number in range(FILE_COUNT)}
    assert {file.name for file in (directory / "out").iterdir()} == expected_names
    run_cli("score", directory / "in", "-o", directory / "single.parquet")
    expected = pd.read_parquet(directory / "single.parquet").drop(columns="input")
    pd.testing.assert_frame_equal(pd.read_parquet(directory / "out"), expected, atol=1e-5)


def test_second_run_scores_only_missing_or_stale_outputs(run_cli, cluster, directory):
    arguments = build_arguments(directory / "in", directory / "out", cluster.scheduler.address)
    run_cli(*arguments)
    (directory / "out/0.parquet").unlink()
    pd.DataFrame({"text": ["Changed."]}).to_parquet(directory / "in/1.parquet")
    assert f"{FILE_COUNT - 2} files were already done" in run_cli(*arguments).stderr
    assert list(pd.read_parquet(directory / "out/1.parquet")["text"]) == ["Changed."]
    (directory / "in/2.parquet").write_bytes(b"PAR1")
    run_cli(*arguments, expected_error="2.parquet is damaged")


def test_renamed_partitioned_input_duplicates_no_rows(run_cli, cluster, tmp_path):
    input_path, output_directory = tmp_path / "in/day1.parquet", tmp_path / "out"
    frame = pd.DataFrame({"text": generate_articles(2), "outlet": ["Gazette", "Post"]})
    input_path.parent.mkdir()
    frame.to_parquet(input_path, partition_cols=["outlet"])
    arguments = build_arguments(input_path.parent, output_directory, cluster.scheduler.address)
    run_cli(*arguments)
    input_path.rename(input_path.with_name("day2.parquet"))
    assert "Hid 2 outputs" in run_cli(*arguments).stderr
    assert pd.read_parquet(output_directory)[["text", "outlet"]].to_dict() == frame.to_dict()


def test_does_not_overwrite_user_files(run_cli, cluster, directory):
    arguments = ["score", directory / "in", "--scheduler", cluster.scheduler.address, "-o"]
    run_cli(*arguments, directory / "in", expected_error="inside an input")
    pd.DataFrame({"mine": [1]}).to_parquet(directory / "0.parquet")
    run_cli(*arguments, directory, expected_error="not written by this command")


def test_doc_is_unique_across_files_and_runs(run_cli, cluster, tmp_path, monkeypatch):
    def score_directory(*names):
        for name in names:
            ids = [f"{name}{row}" for row in range(3)]
            frame = pd.DataFrame({"id": ids, "text": generate_articles(3)})
            frame.to_parquet(tmp_path / f"in/{name}.parquet")
        options = ["--level", "sentence", "--scheduler", cluster.scheduler.address]
        notes = run_cli("score", tmp_path / "in", "-o", tmp_path / "out", *options).stderr
        return pd.read_parquet(tmp_path / "out").groupby("id")["doc"].max(), notes

    (tmp_path / "in").mkdir()
    assert list(score_directory("b", "d")[0]) == list(range(6))
    docs, notes = score_directory("a", "c")
    assert sorted(docs) == list(range(12)) and "2 files were already done" in notes
    monkeypatch.setattr("spacy_affect.analyzer.__version__", "99")
    docs, notes = score_directory()
    assert list(docs) == list(range(12)) and "0 files were already done" in notes


def test_reports_and_waits_for_scheduler_without_workers(tmp_path):
    pd.DataFrame({"text": generate_articles(2)}).to_parquet(input_path := tmp_path / "a.parquet")
    with LocalCluster(n_workers=0, **CLUSTER_OPTIONS) as local_cluster:
        arguments = build_arguments(input_path, tmp_path / "out", local_cluster.scheduler_address)
        command = [sys.executable, "-m", "spacy_affect", *arguments]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            watchdog = threading.Timer(60, process.kill)
            watchdog.start()
            first_line = process.stderr.readline()
            local_cluster.scale(1)
            remainder = process.stderr.read()
            watchdog.cancel()
    assert "has no workers" in first_line and "2 ok" in remainder
