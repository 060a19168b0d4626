"""Cache submitted forms, so that each result has a URL that can be requested again."""

import secrets
import threading
from dataclasses import dataclass

MAX_SUBMISSIONS = 200


@dataclass(frozen=True)
class Submission:
    """The fields of the form. `about` is a comma-separated list of targets."""

    text: str = ""
    about: str = ""
    voice: str = "all"


class SubmissionCache:
    """The latest `MAX_SUBMISSIONS` submissions, in memory and under unguessable keys."""

    def __init__(self) -> None:
        self._submissions: dict[str, Submission] = {}
        self._lock = threading.Lock()

    def add(self, submission: Submission) -> str:
        """Store `submission` and return its key. If the cache is full, evict the oldest one."""
        key = secrets.token_urlsafe(16)
        with self._lock:
            self._submissions[key] = submission
            if len(self._submissions) > MAX_SUBMISSIONS:
                del self._submissions[next(iter(self._submissions))]
        return key

    def get(self, key: str) -> Submission | None:
        """Return the submission for `key`, or None if it is unknown or was evicted."""
        return self._submissions.get(key)
