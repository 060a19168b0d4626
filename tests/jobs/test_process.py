"""Tests of the command as a process: its standard streams, workers and progress bar."""

import json
import os
import signal
import subprocess
import sys
import termios
import threading
import time
from contextlib import suppress
from functools import partial

import psutil
import pytest
from fixtures import generate_articles

from spacy_affect import InputError, jobs
from spacy_affect.jobs.workers import map_in_processes

COMMAND = [sys.executable, "-m", "spacy_affect"]
START_METHODS = ["fork", "forkserver", "spawn"]


def write_articles(directory, copy_count):
    lines = "".join(json.dumps({"text": text}) + "\n" for text in generate_articles(100))
    (directory / "in.jsonl").write_text(lines * copy_count)
    return directory / "in.jsonl"


def test_does_not_overwrite_redirected_input(tmp_path):
    (path := tmp_path / "a.csv").write_text("text\nGlad\n")
    with path.open() as stream:
        result = subprocess.run([*COMMAND, "score", "-o", path], stdin=stream, capture_output=True)
    assert b"also an input" in result.stderr and path.read_text() == "text\nGlad\n"


def test_stdout_with_legacy_encoding_does_not_raise():
    result = subprocess.run(
        [*COMMAND, "explain", "What a wonderful day in Łódź 😀"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert result.returncode == 0 and b"wonderful" in result.stdout


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def find_workers(process_id):
    """Return the descendants that have loaded Numba, which excludes multiprocessing's helpers."""
    return [
        child
        for child in psutil.Process(process_id).children(recursive=True)
        if any("llvmlite" in mapping.path for mapping in child.memory_maps())
    ]


@pytest.mark.parametrize("start_method", START_METHODS)
@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_workers_exit_with_parent(tmp_path, signal_number, start_method):
    path = write_articles(tmp_path, 1000)
    program = (
        "from spacy_affect.__main__ import run; from spacy_affect.jobs import workers;"
        f"workers.START_METHOD = {start_method!r}; run()"
    )
    arguments = ["score", path, "-o", tmp_path / "out.csv", "--jobs", "2"]
    command = [sys.executable, "-c", program, *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        wait_until(lambda: len(find_workers(process.pid)) == 2)
        workers = find_workers(process.pid)
        time.sleep(0.3)
        process.send_signal(signal_number)
        # The pipe closes when the last worker has exited.
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    psutil.wait_procs(workers, timeout=0.2)
    assert process.returncode and all(map(has_exited, workers))
    assert signal_number == signal.SIGKILL or list(tmp_path.iterdir()) == [path]


def test_slow_model_shows_remaining_time(tmp_path):
    program = (
        "from spacy_affect.__main__ import run; from spacy_affect.analyzer import Analyzer;"
        "Analyzer().model.is_slow = True; run()"
    )
    read_fd, write_fd = os.openpty()
    termios.tcsetwinsize(write_fd, (24, 80))
    arguments = ["score", write_articles(tmp_path, 1), "-o", tmp_path / "out.csv", "--jobs", "2"]
    subprocess.run([sys.executable, "-c", program, *arguments], stderr=write_fd, check=True)
    output = os.read(read_fd, 10_000).decode()
    assert "%|" in output and " left" in output
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 101


def exit_during_reply(size, marker_directory):
    threading.Timer(0.2, os._exit, [1]).start()
    (marker_directory / str(os.getpid())).touch()
    return bytes(size)


@pytest.mark.parametrize("start_method", START_METHODS)
def test_worker_exit_during_reply_raises_without_hanging(start_method, tmp_path, monkeypatch):
    def generate_tasks():
        yield 10_000_000, tmp_path
        # The parent reads nothing until the worker has exited, so the reply is incomplete.
        (marker,) = wait_until(lambda: list(tmp_path.iterdir()))
        with suppress(psutil.NoSuchProcess):
            wait_until(partial(has_exited, psutil.Process(int(marker.name))))

    monkeypatch.setattr(jobs.workers, "START_METHOD", start_method)
    with pytest.raises(InputError, match="Worker process exited with code 1"):
        list(map_in_processes(exit_during_reply, generate_tasks(), 2))


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems spawn their workers")
def test_workers_inherit_loaded_modules():
    modules = [result for _, result in map_in_processes(list_modules, [(), ()], 2)]
    assert all("spacy_affect.cli.main" in names for names in modules)


def list_modules():
    return list(sys.modules)
