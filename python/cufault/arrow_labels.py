"""Prints a Parquet or Arrow file as CSV for `cufault labels`, which runs this file as a script.

    arrow_labels.py FORMAT FILE          each column's name, and whether it is numeric
    arrow_labels.py FORMAT FILE COLUMN   each value of that column after its row's index, and then
                                         the number of rows

A field of a struct is a column, and a list gives each of its values.
"""

from __future__ import annotations

import csv
import sys
from collections.abc import Iterator
from typing import Any

try:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv
    import pyarrow.parquet
except ImportError:
    import shlex

    sys.exit(f"reading it needs pyarrow; run: {shlex.quote(sys.executable)} -m pip install pyarrow")

_BATCH_ROWS = 4096

Column = tuple[str, ...]


def _is_list(kind: Any) -> bool:
    return bool(
        pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    )


def _columns(fields: Any, above: Column = ()) -> Iterator[tuple[Column, Any]]:
    for field in fields:
        kind = getattr(field.type, "storage_type", field.type)
        while _is_list(kind) or pa.types.is_dictionary(kind):
            kind = kind.value_type
        if pa.types.is_struct(kind):
            yield from _columns(kind, (*above, field.name))
        else:
            yield (*above, field.name), kind


def _values(array: Any, rows: Any, fields: Column) -> tuple[Any, Any]:
    """The innermost values, and the row of each. A null list becomes a null value."""
    if isinstance(array, pa.ExtensionArray):
        return _values(array.storage, rows, fields)
    if pa.types.is_dictionary(array.type):
        return _values(array.dictionary_decode(), rows, fields)
    if pa.types.is_struct(array.type):
        return _values(pc.struct_field(array, fields[0]), rows, fields[1:])
    if not _is_list(array.type):
        return array, rows
    present = array.drop_null()
    parents = rows.filter(array.is_valid()).take(pc.list_parent_indices(present))
    values, parents = _values(present.flatten(), parents, fields)
    return (
        pa.concat_arrays([values, pa.nulls(array.null_count, values.type)]),
        pa.concat_arrays([parents, rows.filter(array.is_null())]),
    )


def _print_values(batches: Iterator[Any], column: Column) -> None:
    start = 0
    for batch in batches:
        rows = pa.array(range(start, start + len(batch)), pa.int64())
        values, rows = _values(batch.column(column[0]), rows, column[1:])
        if pa.types.is_floating(values.type):
            values = values.cast(pa.float64())
        pyarrow.csv.write_csv(
            pa.table({"row": rows, "value": values}),
            sys.stdout.buffer,
            pyarrow.csv.WriteOptions(include_header=False),
        )
        start += len(batch)
    print(start)


def _print(kind: str, path: str, wanted: int | None) -> None:
    with pa.OSFile(path) as file:
        if kind == "parquet":
            reader = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            schema = reader.schema_arrow
        else:
            has_footer = file.read(6) == b"ARROW1"
            file.seek(0)
            reader = pa.ipc.open_file(file) if has_footer else pa.ipc.open_stream(file)
            schema = reader.schema
        columns = list(_columns(schema))
        if wanted is None:
            for column, of in columns:
                is_numeric = pa.types.is_integer(of) or pa.types.is_floating(of)
                csv.writer(sys.stdout).writerow([".".join(column), "numeric" * is_numeric])
            return
        column = columns[wanted][0]
        if kind == "parquet":
            batches = reader.iter_batches(_BATCH_ROWS, columns=column[:1])
        elif has_footer:
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            batches = reader
        _print_values(batches, column)


if __name__ == "__main__":
    try:
        _print(sys.argv[1], sys.argv[2], next(map(int, sys.argv[3:]), None))
    except (pa.ArrowException, OSError, KeyError) as error:
        sys.exit(f"pyarrow cannot read it: {error}")
