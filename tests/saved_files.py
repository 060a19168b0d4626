"""Read an input file through the same code path as the commands."""

from spacy_affect.files.readers import open_sources
from spacy_affect.files.rows import read_rows
from spacy_affect.files.source import InputOptions

HAPPY_TEXT, SAD_TEXT = "We are so happy", "It was a terrible loss"


def read_input_file(path, **options):
    """Return the records of `path`, their texts, and the notifications joined by spaces."""
    notes = []
    with open_sources([path], notes.append, InputOptions(**options)) as sources:
        batches = list(read_rows(sources))
    records = [record for batch in batches for record in batch.records]
    return records, [text for batch in batches for text in batch.texts], " ".join(notes)
