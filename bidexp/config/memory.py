"""Whether a job fits in memory, and how many of its repeats to run at once."""

from collections.abc import Sequence
from dataclasses import asdict

import psutil

from bidexp.interfaces import Component, Env, InputError, Shape

#: Bytes that a batch of repeats may take, and the most repeats in one. On a processor, more
#: than a few leave its cache and gain nothing.
_BATCH = {"cpu": (1e9, 16), "cuda": (8e9, 1024)}
#: Bytes that one row of curves takes on its way to the report.
_ROW = 600
#: An ordinary job, against which the key at fault stands out.
_ORDINARY = Shape(steps=30_000, context_dim=5, agents=100, ads=10, feature_dim=5)


def repeats_at_once(env: Env, parts: Sequence[Component], steps: int, device: str) -> int:
    """Raises `InputError` if not even one repeat fits."""
    room, most = _BATCH[device.split(":")[0]]
    if (shape := env.shape(steps)) is None:
        return most
    needs = {type(part).__name__: part.footprint(shape) for part in (env, *parts)}
    need = env.footprint(shape) + sum(part.footprint(shape) for part in parts)
    if need > psutil.virtual_memory().total * 0.7:
        growth = {key: size / getattr(_ORDINARY, key) for key, size in asdict(shape).items()}
        key = max(growth, key=growth.__getitem__)
        lower = key if key == "steps" else f"env.{key}"
        if growth[key] < 3:
            lower = f"the sizes of {max(needs, key=needs.__getitem__)}"
        raise InputError(
            f"one repeat would need about {need / 1e9:,.0f} GB of memory; lower {lower}"
        )
    return int(min(max(room // max(need, 1), 1), most))


def check_rows(rows: int) -> None:
    if rows * _ROW > psutil.virtual_memory().total * 0.7:
        raise InputError(
            f"repeats: {rows:,} rows of curves do not fit in memory; lower it, or points"
        )
