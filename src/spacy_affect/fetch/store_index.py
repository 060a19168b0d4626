"""The hidden SQLite file beside an article store, and transactions on the two files.

The SQLite file is the store's lock, its index from key to line, and its log of pending changes.
New articles are appended at once. Changes to stored ones are written together in one rewrite.
"""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from spacy_affect.errors import InputError
from spacy_affect.fetch.deduplication import ArticleKeys, compute_article_keys, is_link_collision
from spacy_affect.files.articles import FORMAT_KEY, FORMAT_VERSION, Article, get_index_path
from spacy_affect.files.atomic import write_atomically

SCHEMA_VERSION = 1
_TABLE_DEFINITIONS = (
    # The store's size and modification time when `lines` and `keys` were last up to date.
    "state (size INTEGER, modified INTEGER)",
    "lines (number INTEGER PRIMARY KEY, start INTEGER)",
    "keys (key BLOB PRIMARY KEY, number INTEGER) WITHOUT ROWID",
    # Keyed by record hash, not line number, so that pending changes survive an edit of the store.
    "changes (key BLOB PRIMARY KEY, fields TEXT)",
    "own_places (place TEXT PRIMARY KEY)",  # The entries of `AddressPolicy.trusted_hosts`.
    "pauses (site TEXT PRIMARY KEY, until REAL)",
)
_NEWER_FORMAT_MESSAGE = "{} has format {!r}, from a newer release. Upgrade spacy-affect."


def _wait_for_lock(connection: sqlite3.Connection) -> None:
    """Retry with a short busy timeout, because SQLite's wait cannot be interrupted."""
    while True:
        try:
            connection.execute("BEGIN EXCLUSIVE")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise


@contextmanager
def lock_index(store_path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a connection to the index of `store_path`, inside an exclusive transaction.

    The lock is released if the process is killed. Raises InputError if the index is not writable,
    is corrupt, or has a newer schema.
    """
    path = get_index_path(store_path)
    try:
        with closing(sqlite3.connect(path, timeout=0.2, isolation_level=None)) as connection:
            _wait_for_lock(connection)
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > SCHEMA_VERSION:
                raise InputError(_NEWER_FORMAT_MESSAGE.format(path, version))
            if version == 0:
                for definition in _TABLE_DEFINITIONS:
                    connection.execute(f"CREATE TABLE {definition}")
                connection.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
            yield connection
            connection.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise InputError(f"{path} cannot be written ({error}). Check its directory.") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is corrupt ({error}). Delete it to rebuild it.") from error


def _serialize_article(article: Article) -> bytes:
    return json.dumps({**article, FORMAT_KEY: FORMAT_VERSION}).encode() + b"\n"


def _get_file_state(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@dataclass
class StoreTransaction:
    """The open store `file` at `path` and the `connection` to its index, while the lock is held.

    Line numbers start at 1, and blank lines are not counted.
    """

    path: Path
    file: BinaryIO
    connection: sqlite3.Connection

    def _index_keys(self, article: Article, line_number: int) -> None:
        rows = [(key, line_number) for key in compute_article_keys(article) if key]
        self.connection.executemany("REPLACE INTO keys VALUES (?, ?)", rows)

    def _index_line(self, article: Article, offset: int) -> None:
        cursor = self.connection.execute("INSERT INTO lines (start) VALUES (?)", (offset,))
        self._index_keys(article, cursor.lastrowid or 0)

    def rebuild_index(self, is_known_store: bool) -> None:
        """Index the whole file, which is new or was modified outside a completed transaction.

        An incomplete last line is removed if the file is known to be a store, from
        `is_known_store` or from a line's format version. Raises InputError for any other line
        that is not an article in a supported format.
        """
        self.connection.execute("DELETE FROM lines")
        self.connection.execute("DELETE FROM keys")
        self.file.seek(0)
        offset, line = 0, b"\n"
        for line_number, line in enumerate(self.file, start=1):
            if line.strip():
                try:
                    article = json.loads(line)
                    version = article.get(FORMAT_KEY)
                except (ValueError, AttributeError, RecursionError) as error:
                    if is_known_store and line.startswith(b"{") and not line.endswith(b"\n"):
                        # A fetch was killed while it wrote this line.
                        self.file.truncate(offset)
                        return
                    message = "not a JSON object. Correct it, or pass a different --output."
                    raise InputError(f"{self.path}, line {line_number}: {message}") from error
                if version not in (None, *range(1, FORMAT_VERSION + 1)):
                    raise InputError(_NEWER_FORMAT_MESSAGE.format(self.path, version))
                is_known_store |= version is not None
                self._index_line(article, offset)
            offset += len(line)
        if not line.endswith(b"\n"):
            self.file.write(b"\n")

    def find_line_number(self, key: bytes | None) -> int | None:
        """Return the line number of the article that has `key`, or None."""
        row = self.connection.execute("SELECT number FROM keys WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def find_duplicate(self, article: Article, keys: ArticleKeys) -> tuple[int, Article] | None:
        """Return the line number and stored record of `article`, found by its `keys`, or None."""
        for key in keys:
            if line_number := self.find_line_number(key):
                stored = self.read_article(line_number)
                if key != keys.link_hash or not is_link_collision(stored, article):
                    return line_number, stored
        return None

    def list_line_numbers(self) -> range:
        """Return the line number of every article."""
        return range(1, 1 + self.connection.execute("SELECT count(*) FROM lines").fetchone()[0])

    def _read_record(self, line_number: int) -> tuple[Article, bytes, Article]:
        """Return the article as it is in the file, its record hash, and its pending fields."""
        query = "SELECT start FROM lines WHERE number = ?"
        self.file.seek(self.connection.execute(query, (line_number,)).fetchone()[0])
        key = compute_article_keys(article := json.loads(self.file.readline())).record_hash
        row = self.connection.execute("SELECT fields FROM changes WHERE key = ?", (key,)).fetchone()
        return article, key, json.loads(row[0]) if row else {}

    def read_article(self, line_number: int) -> Article:
        """Return the article at `line_number`, with its pending changes applied."""
        article, _, pending_fields = self._read_record(line_number)
        return article | pending_fields

    def append_article(self, article: Article) -> None:
        """Write `article` at the end of the file, and index it."""
        offset = self.file.seek(0, os.SEEK_END)
        self.file.write(_serialize_article(article))
        self.file.flush()
        self._index_line(article, offset)

    def add_pending_change(self, line_number: int, fields: Article) -> int:
        """Record `fields` for `line_number`, and return the size of that line's pending JSON."""
        article, key, pending_fields = self._read_record(line_number)
        serialized = json.dumps(pending_fields | fields)
        self.connection.execute("REPLACE INTO changes VALUES (?, ?)", (key, serialized))
        self._index_keys(article | pending_fields | fields, line_number)
        return len(serialized)

    def write_pending_changes(self) -> None:
        """Apply the pending changes to the file atomically. This closes `file` if there are any."""
        query = "SELECT number FROM changes JOIN keys USING (key)"
        if changed_lines := {line_number for (line_number,) in self.connection.execute(query)}:
            offsets = []
            query = "SELECT * FROM lines ORDER BY number"
            # `self.file` is closed before it is replaced, which Windows requires.
            with write_atomically(self.path) as new_path, self.file, new_path.open("wb") as copy:
                for line_number, offset in self.connection.execute(query):
                    offsets.append((copy.tell(), line_number))
                    if line_number in changed_lines:
                        copy.write(_serialize_article(self.read_article(line_number)))
                    else:
                        self.file.seek(offset)
                        copy.write(self.file.readline())
                copy.flush()
                os.fsync(copy.fileno())
            self.connection.executemany("UPDATE lines SET start = ? WHERE number = ?", offsets)
        self.connection.execute("DELETE FROM changes")


@contextmanager
def open_transaction(path: Path) -> Iterator[StoreTransaction]:
    """Lock the store at `path`, creating it if necessary, and yield a transaction on it.

    The index is rebuilt if the file's size or modification time differs from the recorded one,
    so an interrupted transaction or an external edit does not leave it stale.
    """
    with lock_index(path) as connection:
        if not path.exists():
            connection.execute("DELETE FROM changes")
            connection.execute("DELETE FROM own_places")
        with path.open("a+b") as file:
            transaction = StoreTransaction(path, file, connection)
            indexed_state = connection.execute("SELECT * FROM state").fetchone()
            if indexed_state != _get_file_state(path):
                transaction.rebuild_index(is_known_store=indexed_state is not None)
            yield transaction
        if indexed_state != _get_file_state(path):
            connection.execute("DELETE FROM state")
            connection.execute("INSERT INTO state VALUES (?, ?)", _get_file_state(path))
