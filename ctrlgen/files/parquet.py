"""Reading Parquet files."""

from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from ctrlgen.files.decoding import check_size, parsing
from ctrlgen.files.rows import Row, Table, filled


def read_parquet(name: str, content: bytes) -> Table:
    from pyarrow import BufferReader, parquet

    with parsing(name, "a Parquet file"):
        file = parquet.ParquetFile(BufferReader(content))
        check_size(name, 0, file.metadata.num_rows)

    def rows() -> Iterator[Row]:
        number = size = 0
        with parsing(name, "a Parquet file"):
            for batch in file.iter_batches(1024):
                check_size(name, size := size + batch.nbytes)
                for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    number += 1
                    if any(map(filled, values := list(map(_json_value, cells)))):
                        yield Row(f"row {number}", values)

    return Table(name, file.schema_arrow.names, rows)


def _json_value(value: Any) -> Any:
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value != value:  # NaN
        return None
    return value if isinstance(value, str | int | float | list | dict | None) else str(value)
