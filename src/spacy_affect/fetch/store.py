"""The JSON Lines file that collects fetched articles. Several processes can add to it at once."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from spacy_affect.errors import InputError
from spacy_affect.fetch import deduplication
from spacy_affect.fetch.store_index import lock_index, open_transaction
from spacy_affect.files.articles import Article, get_index_path, is_removed

# Pending changes are written at this fraction of the file's size, so the total work is linear.
_REWRITE_FRACTION = 0.25


class ArticleStore:
    """A JSON Lines file in which no article is ever duplicated.

    Use it as a context manager: changes to stored articles can stay pending until the exit.
    Raises InputError if `path` is not a .jsonl or .ndjson file in an existing directory.

    Attributes:
        path: The resolved path of the file.
        added_count: The number of articles that this instance has appended.
    """

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".jsonl", ".ndjson"):
            raise InputError(f"Output path {path} must end in .jsonl or .ndjson (JSON Lines).")
        if not path.parent.is_dir():
            raise InputError(f"Output directory {path.parent} does not exist. Create it first.")
        self.path = path.resolve()
        self.added_count = 0
        self._index_path = get_index_path(self.path)
        self._pending_bytes = 0
        self._added_snippet_keys: set[bytes] = set()

    @property
    def snippet_count(self) -> int:
        """The number of appended articles that are still snippets."""
        return len(self._added_snippet_keys)

    def __enter__(self) -> ArticleStore:
        """Validate the file before any request, and write the changes that a killed run left."""
        try:
            self._write_changes()
        except InputError:
            # Leave no empty index beside a file that is not a store.
            with suppress(OSError):
                if self._index_path.stat().st_size == 0:
                    self._index_path.unlink()
            raise
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._write_changes()

    def _write_changes(self) -> None:
        self._pending_bytes = 0
        if self.path.exists():
            with open_transaction(self.path) as transaction:
                transaction.write_pending_changes()

    def _write_changes_if_due(self) -> None:
        if self._pending_bytes > _REWRITE_FRACTION * self.path.stat().st_size:
            # Windows cannot replace a file that another program has open. The changes stay pending.
            with suppress(PermissionError):
                self._write_changes()

    def add_articles(
        self,
        articles: Iterable[Article],
        *,
        all_distinct: bool = False,
        merge: Callable[[Article, Article], Article] = deduplication.compute_field_updates,
    ) -> None:
        """Append the new articles, and merge the others into their stored records.

        Args:
            articles: The records to add. Those that NewsAPI marks as removed are dropped.
            all_distinct: True if `articles` that share a key but are not identical are different
                articles, as in one feed.
            merge: Takes a stored article and its new record, and returns the fields to change.
        """
        articles = [article for article in articles if not is_removed(article)]
        article_keys = list(map(deduplication.compute_article_keys, articles))
        if all_distinct:
            article_keys = deduplication.drop_shared_keys(article_keys)
        with open_transaction(self.path) as transaction:
            for article, keys in zip(articles, article_keys, strict=True):
                if duplicate := transaction.find_duplicate(article, keys):
                    line_number, stored = duplicate
                    if fields := merge(stored, article):
                        self._pending_bytes += transaction.add_pending_change(line_number, fields)
                else:
                    transaction.append_article(article)
                    self.added_count += 1
                    if deduplication.is_snippet(article):
                        self._added_snippet_keys.add(keys.record_hash)
        self._write_changes_if_due()

    def iter_articles(self) -> Iterator[Article]:
        """Yield every article, with its pending changes. The store is locked while iterating."""
        if self.path.exists():
            with open_transaction(self.path) as transaction:
                yield from map(transaction.read_article, transaction.list_line_numbers())

    def find_article(self, key: bytes) -> Article | None:
        """Return the article that has `key` among its `ArticleKeys`, or None."""
        with open_transaction(self.path) as transaction:
            line_number = transaction.find_line_number(key)
            return transaction.read_article(line_number) if line_number else None

    def update_snippets(self, updates: Mapping[bytes, Article]) -> None:
        """Apply `updates`, which maps record hashes to fields, to articles that are snippets.

        An article whose full text another process has stored in the meantime is not changed.
        """
        with open_transaction(self.path) as transaction:
            for key, fields in updates.items():
                if (line_number := transaction.find_line_number(key)) is None:
                    continue
                stored = transaction.read_article(line_number)
                if deduplication.is_snippet(stored) and stored | fields != stored:
                    self._pending_bytes += transaction.add_pending_change(line_number, fields)
                if not fields["snippet"]:
                    self._added_snippet_keys.discard(key)
        self._write_changes_if_due()

    def add_trusted_hosts(self, entries: Iterable[str]) -> None:
        """Record `entries` from `resolve_private_hosts` as trusted, for later runs too."""
        if rows := [(entry,) for entry in entries]:
            with open_transaction(self.path) as transaction:
                transaction.connection.executemany("REPLACE INTO own_places VALUES (?)", rows)

    def load_trusted_hosts(self) -> frozenset[str]:
        """Return the entries that `add_trusted_hosts` has recorded for this file."""
        if not self.path.exists():
            return frozenset()
        with lock_index(self.path) as connection:
            return frozenset(entry for (entry,) in connection.execute("SELECT * FROM own_places"))

    def save_pauses(self, pauses: Mapping[str, float]) -> None:
        """Record `pauses`, which maps each site to the Unix time when its Retry-After ends."""
        with lock_index(self.path) as connection:
            connection.executemany("REPLACE INTO pauses VALUES (?, ?)", pauses.items())

    def load_pauses(self) -> dict[str, float]:
        """Return the pauses that `save_pauses` has recorded and that have not ended."""
        if not self._index_path.exists():
            return {}
        with lock_index(self.path) as connection:
            return dict(connection.execute("SELECT * FROM pauses WHERE until > ?", (time.time(),)))
