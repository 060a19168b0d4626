"""Reports the progress of nested tasks on one progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tqdm import tqdm

_LOG_INTERVAL_SECONDS = 10


@dataclass(frozen=True)
class Progress:
    """A task's progress. `advance` receives each newly completed fraction, and these sum to 1."""

    advance: Callable[[float], object]

    def create_subtask(self, weight: float) -> Progress:
        """Return the progress of a subtask that is the fraction `weight` of this task."""
        return Progress(lambda fraction: self.advance(fraction * weight))


NULL_PROGRESS = Progress(lambda fraction: None)


@contextmanager
def show_progress_bar(title: str) -> Iterator[Progress]:
    """Yield a `Progress` that draws a bar named `title` on standard error.

    Training can take minutes, so the bar is also written when that is a log, but less often.
    """
    interval = 0.2 if sys.stderr.isatty() else _LOG_INTERVAL_SECONDS
    layout = "{l_bar}{bar}| {elapsed} so far, about {remaining} left"
    with tqdm(
        desc=title,
        total=1,
        bar_format=layout,
        delay=1,
        mininterval=interval,
        miniters=0,
        smoothing=0,
    ) as bar:
        yield Progress(lambda fraction: bar.update(min(fraction, 1 - bar.n)))
