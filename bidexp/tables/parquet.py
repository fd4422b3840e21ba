"""A Parquet file, or a folder of them, as one table."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow.dataset as ds

from bidexp.interfaces import InputError
from bidexp.source import data_files
from bidexp.tables.columns import Column, locate, refuse_long


class ParquetFile:
    separator = ","

    def __init__(self, path: Path) -> None:
        self._path = path
        files = [str(file) for file in data_files(path)]
        if not files:
            raise InputError(f"{path} is a folder with no Parquet files")
        base = str(path if path.is_dir() else path.parent)
        self._dataset = ds.dataset(
            files, format="parquet", partitioning="hive", partition_base_dir=base
        )
        self.headings: list[str] = self._dataset.schema.names

    def read(self, wanted: Mapping[str, Column], most_rows: int) -> pd.DataFrame:
        """The wanted columns, indexed by row from 1."""
        refuse_long(self._path, self._dataset.count_rows(), most_rows)
        places = locate(self._path, wanted, self.headings)
        names = {key: self.headings[place] for key, place in places.items()}
        self._require_everywhere(set(names.values()))
        table = self._dataset.to_table(list(dict.fromkeys(names.values())))
        frame = pd.DataFrame({key: table[name].to_pandas() for key, name in names.items()})
        for key in frame:
            kept = {"text": "", "time": "M"}.get(wanted[key].kind, "biuf")
            if frame[key].dtype.kind not in kept:
                frame[key] = frame[key].astype("str").fillna("").str.strip()
        return frame.set_axis(frame.index + 1)

    def _require_everywhere(self, names: set[str]) -> None:
        """A file that lacks a column would be read as if its cells were blank."""
        first, *others = self._dataset.get_fragments()
        for other in others:
            for name in names & set(first.physical_schema.names) - set(other.physical_schema.names):
                raise InputError(f"{other.path} lacks the column {name}, which {first.path} has")
