"""Read Parquet files as records, including the partition columns in their directory names."""

from pathlib import Path
from typing import Any
from urllib.parse import unquote

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from spacy_affect.files.records import HEADER_LOCATION, RecordIterator
from spacy_affect.files.source import Source

MAGIC_BYTES = b"PAR1"
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def parse_partition(relative_path: Path) -> tuple[tuple[str, str | None], ...]:
    """Return (column, value) for each `column=value` directory in `relative_path`."""
    pairs = (unquote(part).split("=", 1) for part in relative_path.parent.parts if "=" in part)
    return tuple((name, None if value == _NULL_PARTITION else value) for name, value in pairs)


def read_parquet(source: Source) -> RecordIterator:
    """Yield the header, then each row of `source`. Corrupt data raises EOFError."""
    with source.open_binary() as stream:
        try:
            file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            names = file.schema_arrow.names
            partition = {name: value for name, value in source.partition if name not in names}
            yield HEADER_LOCATION, dict.fromkeys([*names, *partition])
            batches = file.iter_batches(256, use_threads=False)
            records = (*batch.to_pylist() for batch in batches)
            for number, record in enumerate(records, start=1):
                yield f"{source.name}, row {number}", record | partition
        except (pa.ArrowException, OSError) as error:
            raise EOFError from error


def read_column_types(source: Source) -> dict[str, Any]:
    """Return the Arrow type of each column of `source`, or {} if it is not a Parquet file."""
    with source.open_binary() as stream:
        if stream.read(4) != MAGIC_BYTES:
            return {}
        return {field.name: field.type for field in pq.read_schema(stream)}
