"""Names for MLflow's runs, whose table shows only the start of each."""

from collections.abc import Sequence

from bidexp.config.keys import Config, identity, label, shorten, spell
from bidexp.store.provenance import JobRecord

_SHOWN = 24


def grid_names(records: Sequence[JobRecord]) -> list[str]:
    """From the keys that vary, in the plainest form in which all names start differently."""
    cells = [record.config.method | record.cell for record in records]
    keys = dict.fromkeys(key for cell in cells for key in cell)
    varying = [key for key in keys if len({identity(cell.get(key)) for cell in cells}) > 1]
    cells = [{key: cell[key] for key in varying if key in cell} for cell in cells]
    for form in (label, _without_prefix, _values_first):
        names = [
            form(cell) or label(one.config.method) for cell, one in zip(cells, records, strict=True)
        ]
        if len({name[:_SHOWN] for name in names}) == len(names):
            return names
    return [f"{number}: {label(cell)}" for number, cell in enumerate(cells)]


def trial_name(number: int, record: JobRecord) -> str:
    """A search names its runs before it knows them all, so each starts with its job's number."""
    stage = record.cell.get("stage", "search")
    searched = {k: v for k, v in record.cell.items() if k not in ("stage", "seed", "repeats")}
    return f"{'trial' if stage == 'search' else stage} {number}: {label(searched)}"


def _without_prefix(cell: Config) -> str:
    """`alc=0.5 opt=1` for `c_alc=0.5 c_opt=1`."""
    names = shorten([key for key in cell if key != "method"])
    prefixes = {name.partition("_")[0] for name in names.values()}
    prefix = f"{prefixes.pop()}_" if len(prefixes) == 1 < len(names) else ""
    short = {key: name.removeprefix(prefix) for key, name in names.items()}
    return label({short.get(key, key): value for key, value in cell.items()})


def _values_first(cell: Config) -> str:
    keys = shorten([key for key in cell if key != "method"])
    values = " ".join(map(spell, cell.values()))
    return f"{values} ({', '.join(keys.values())})" if keys else values
