"""Joins jobs' traces into one file, holding one of them in memory at a time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bidexp.store.cells import Cell, key_frame
from bidexp.store.files import atomically


def gather_traces(cells: Sequence[Cell], keys: Sequence[str], path: Path) -> None:
    """Each row starts with its cell's labels, as in results.csv."""
    traced = [cell for cell in cells if cell.job.trace.exists()]
    if not traced:
        return
    rows = [[cell.values | learner.method for learner in cell.learners] for cell in traced]
    flat = [row for learners in rows for row in learners]
    keys = list(dict.fromkeys([*keys, *(key for row in flat for key in row)]))
    labels = pa.Table.from_pandas(key_frame(flat, keys), preserve_index=False)
    schemas = [pq.read_schema(cell.job.trace) for cell in traced]
    schema = pa.unify_schemas([labels.schema, *schemas], promote_options="permissive")
    schema = schema.remove_metadata()
    first = 0
    with atomically(path) as scratch, pq.ParquetWriter(scratch, schema) as writer:
        for cell, learners in zip(traced, rows, strict=True):
            trace = pq.read_table(cell.job.trace)
            agents = trace["agent"].to_numpy() if len(learners) > 1 else np.zeros(len(trace), int)
            columns = dict(zip(keys, labels.take(first + agents).columns, strict=True))
            columns |= zip(trace.column_names, trace.columns, strict=True)
            blank = pa.nulls(len(trace))
            writer.write_table(
                pa.table([columns.get(n, blank) for n in schema.names], schema.names).cast(schema)
            )
            first += len(learners)
