"""The limit on a text's length, and the grouping of a stream into batches of similar size."""

from collections.abc import Callable, Iterable, Iterator

from spacy_affect.errors import InputError

MAX_CHARACTERS = 5_000_000
BATCH_CHARACTERS = 100_000
BATCH_TEXTS = 5_000
# A slow model scores this many characters in a few seconds.
SLOW_BATCH_CHARACTERS = 20_000


def check_text_length(text: str, location: str = "The text") -> None:
    """Raise InputError, naming `location`, if `text` is longer than `MAX_CHARACTERS`."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{location} has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Split it into shorter texts."
        )


def iter_batches[Item](
    items: Iterable[Item], get_size: Callable[[Item], int], target_size: int, max_count: int
) -> Iterator[list[Item]]:
    """Yield `items` in order, in batches that end on reaching `target_size` or `max_count`."""
    batch: list[Item] = []
    batch_size = 0
    for item in items:
        batch.append(item)
        batch_size += get_size(item)
        if batch_size >= target_size or len(batch) >= max_count:
            yield batch
            batch, batch_size = [], 0
    if batch:
        yield batch


def iter_text_batches(texts: Iterable[str], size: int = BATCH_CHARACTERS) -> Iterator[list[str]]:
    """Yield `texts` in order, in batches of about `size` characters."""
    return iter_batches(texts, len, size, BATCH_TEXTS)
