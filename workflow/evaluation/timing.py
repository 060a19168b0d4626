"""Time a command or a workload in a new process, on one core. Requires Linux."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from tqdm import tqdm

# A child process inherits its parent's peak memory, so a small intermediate process runs the job.
# It prints the job's wall-clock seconds and peak kilobytes.
_LAUNCHER_SOURCE = """
import os, resource, subprocess, sys, time
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_SINGLE_THREAD_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Timing(NamedTuple):
    """The duration and the peak resident memory of a job."""

    elapsed_seconds: float
    peak_megabytes: int


class BenchmarkJob(NamedTuple):
    """The `arguments` of `python -m`, and whether that process prints its elapsed seconds last."""

    arguments: Sequence[object]
    is_self_timed: bool


def create_command_job(*arguments: object) -> BenchmarkJob:
    """Return a job that runs `affect` with `arguments`. Its time includes start-up."""
    return BenchmarkJob(["spacy_affect", *arguments], is_self_timed=False)


def time_job(job: BenchmarkJob, **variables: str) -> Timing:
    """Run `job` once with extra environment `variables`. Raises RuntimeError if it fails."""
    job_command = [sys.executable, "-m", *map(str, job.arguments)]
    command = [sys.executable, "-c", _LAUNCHER_SOURCE, *job_command]
    environment = os.environ | _SINGLE_THREAD_ENVIRONMENT | variables
    process = subprocess.run(command, capture_output=True, text=True, env=environment)
    if process.returncode:
        raise RuntimeError(process.stderr)
    *job_output, wall_seconds, peak_kilobytes = process.stdout.split()
    elapsed_seconds = float(job_output[-1] if job.is_self_timed else wall_seconds)
    return Timing(elapsed_seconds, round(int(peak_kilobytes) / 1024))


class BenchmarkRunner:
    """A timer that runs each job `repeat_count` times, with temporary files in `directory`."""

    def __init__(self, directory: Path, repeat_count: int, progress: tqdm[Any]) -> None:
        self.directory, self._repeat_count, self._progress = directory, repeat_count, progress
        self._job_ids = count()

    def create_workload_job(self, name: str, texts: list[str], **options: Any) -> BenchmarkJob:
        """Return a job that calls the function `name` of `workloads` with `texts` and `options`."""
        path = self.directory / f"arguments-{next(self._job_ids)}.json"
        path.write_text(json.dumps({"texts": texts, **options}), encoding="utf-8")
        return BenchmarkJob(["workflow.evaluation.workloads", name, path], is_self_timed=True)

    def time_interleaved(self, *jobs: BenchmarkJob) -> list[Timing]:
        """Return the median timing of each of `jobs`.

        Their runs are interleaved, so that changes in the machine's speed affect all of them.
        """
        rounds = [[time_job(job) for job in jobs] for _ in range(self._repeat_count)]
        self._progress.update()
        return [
            Timing(
                median(run.elapsed_seconds for run in runs),
                round(median(run.peak_megabytes for run in runs)),
            )
            for runs in zip(*rounds, strict=True)
        ]
