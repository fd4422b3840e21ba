"""summary.csv: a row for each cell, with its interval and its verdict."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bidexp.analysis.comparisons import Comparison
from bidexp.analysis.intervals import Interval, Sample
from bidexp.analysis.screening import screen
from bidexp.config.keys import LEARNER_GROUPS, MONEY_KEYS, label
from bidexp.interfaces import InputError
from bidexp.metrics import PLAN, PROFIT_CEILING, STANDARD, Direction, Metric
from bidexp.store.cells import key_frame

COLUMNS = ["comparison", "metric", "mean", "low", "high", "verdict"]


def summarise(comparisons: Sequence[Comparison], keys: Sequence[str]) -> pd.DataFrame:
    labels = [cell.values for comparison in comparisons for cell in comparison.cells]
    rows = [
        _row(comparison.number, comparison.metric.name, interval, verdict)
        for comparison in comparisons
        for interval, verdict in zip(comparison.intervals, comparison.verdicts, strict=True)
    ]
    return pd.concat([key_frame(labels, keys), pd.DataFrame(rows, columns=COLUMNS)], axis=1)


def compare_table(table: pd.DataFrame, name: str, direction: Direction | None) -> pd.DataFrame:
    """A bare table declares nothing, so a key that may change the problem is taken to."""
    metric = _metric(name, direction)
    table = _checked(table, name)
    keys = _keys(table, name)
    outer = [table[key] for key in keys if not _is_setting(key)]
    if PLAN.name in table:
        outer.append(table[PLAN.name].notna())  # spending was capped
    problems = table.groupby(outer, sort=False, dropna=False) if outer else [(None, table)]
    labels = []
    rows = []
    for number, (_, problem) in enumerate(problems, 1):
        cells = [cell for _, cell in problem.groupby(keys, sort=False, dropna=False, observed=True)]
        cells.sort(key=lambda cell: metric.sign * cell[name].mean())
        samples = [_sample(cell, name, keys, set(problem["repeat"])) for cell in cells]
        for cell, sample, verdict in zip(cells, samples, screen(samples, metric.sign), strict=True):
            labels.append(cell[keys].iloc[:1])
            rows.append(_row(number, name, sample.interval().within(metric.low, None), verdict))
    left = pd.concat(labels, ignore_index=True)
    return pd.concat([left, pd.DataFrame(rows, columns=COLUMNS)], axis=1)


def _row(number: int, name: str, interval: Interval, verdict: str) -> list[Any]:
    return [number, name, interval.mean, interval.low, interval.high, verdict]


def _metric(name: str, direction: Direction | None) -> Metric:
    known = STANDARD.get(name)
    if known and known.direction and direction in (None, known.direction):
        return known
    if direction not in ("minimize", "maximize"):
        raise InputError(f'is more {name} better? Pass direction="maximize" or "minimize"')
    return Metric(name, direction=direction)


def _checked(table: pd.DataFrame, name: str) -> pd.DataFrame:
    for column in ("method", "repeat", name):
        if column not in table:
            raise InputError(f"the table has no column {column}, only {', '.join(map(str, table))}")
    if table.empty:
        raise InputError("the table has no rows")
    figures = pd.to_numeric(table[name], errors="coerce").astype(float)
    if not (good := np.isfinite(figures) & table["repeat"].notna()).all():
        row = table.iloc[int(np.argmin(good))]
        raise InputError(f"{row['method']}, repeat {row['repeat']}: its {name} is {row[name]}")
    return table.assign(**{name: figures}).reset_index(drop=True)


def _keys(table: pd.DataFrame, name: str) -> list[str]:
    """`method`, our own config keys, and whichever other columns are needed to tell rows apart."""
    columns = [str(c) for c in table if c not in ("method", "repeat", name, *COLUMNS[1:])]
    # A column that only numbers the repeats, as a seed may, labels no cell.
    per_repeat = table.groupby("repeat")[columns].nunique(dropna=False).max() if columns else {}
    columns = [column for column in columns if per_repeat[column] > 1]
    before = list(table)[: list(table).index("repeat")]
    ours = [key for key in columns if key in before and (_is_setting(key) or _is_size(key))]
    keys = ["method", *ours]
    labels = [c for c in columns if c in before or table[c].dtype.kind != "f" or "." in c]
    for column in (column for column in labels if column not in keys and column not in STANDARD):
        repeated = table.duplicated([*keys, "repeat"]).sum()
        shared = table[column].duplicated().any()
        if shared and table.duplicated([*keys, column, "repeat"]).sum() < repeated:
            keys.append(column)
    if (twice := table.duplicated([*keys, "repeat"])).any():
        row = table[twice].iloc[0]
        raise InputError(f"{row['method']} has repeat {row['repeat']} twice, and no key tells why")
    return keys


def _is_setting(key: str) -> bool:
    """Whether a key belongs to the method, and so cannot change the problem."""
    return key.split(".")[0] in ("method", "stage", *LEARNER_GROUPS) and key not in MONEY_KEYS


def _is_size(key: str) -> bool:
    return key.split(".")[0] in ("env", "steps", "seed", "repeats") or key in MONEY_KEYS


def _sample(cell: pd.DataFrame, name: str, keys: list[str], repeats: set[Any]) -> Sample:
    if missing := repeats - set(cell["repeat"]):
        who = label({key: value for key, value in cell[keys].iloc[0].items() if pd.notna(value)})
        raise InputError(f"{who} lacks repeat {min(missing)}, so it cannot be paired")
    draws = cell.sort_values("repeat")[name].to_numpy()
    # Repeats of a log all face the same auctions; `Results.summary` resamples time instead.
    on_log = PROFIT_CEILING.name in cell and cell[PROFIT_CEILING.name].notna().any()
    return Sample(draws.mean()) if on_log else Sample.of(draws)
