"""Whether a job fits the machine that runs it, and how many of its repeats to run at once."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import psutil

from bidexp.interfaces import Component, Env, InputError, Shape

#: Bytes that a batch of repeats may take, and the most repeats in one. On a processor, more
#: than a few leave its cache and gain nothing.
_BATCH = {"cpu": (1e9, 16), "cuda": (8e9, 1024)}
#: Bytes that one row of curves takes on its way to the report.
_ROW = 600
#: The share of the memory that a job's arrays may take.
_USABLE = 0.7
#: An ordinary job, against which the key at fault stands out.
_ORDINARY = Shape(steps=30_000, context_dim=5, agents=100, ads=10, feature_dim=5)


def memory_limit(root: Path = Path("/")) -> float:
    """Bytes that this process may use: the machine's, or less under a container or scheduler."""
    return float(min([psutil.virtual_memory().total, *_cgroup_limits(root)]))


def _cgroup_limits(root: Path) -> Iterator[int]:
    """Those of this process's cgroup and of its ancestors, in cgroup v1 or v2."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        limit = "memory/{}/memory.limit_in_bytes" if controllers else "{}/memory.max"
        group = Path(name.lstrip("/"))
        for ancestor in (group, *group.parents):
            file = root / "sys/fs/cgroup" / limit.format(ancestor)
            if file.exists() and (text := file.read_text().strip()).isdigit():
                yield int(text)


def check_device(device: str) -> None:
    if device != "cpu":
        import torch

        if int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
            raise InputError(f"device: torch {torch.__version__} finds no {device} on this machine")


def repeats_at_once(env: Env, parts: Sequence[Component], steps: int, device: str) -> int:
    """Raises `InputError` if not even one repeat fits."""
    room, most = _BATCH[device.split(":")[0]]
    most = env.most_repeats or most
    if (shape := env.shape(steps)) is None:
        return most
    need = env.footprint(shape) + sum(part.footprint(shape) for part in parts)
    limit = memory_limit()
    if need > limit * _USABLE:
        raise InputError(
            f"one repeat would need about {need / 1e9:,.1f} GB of memory, and {limit / 1e9:,.1f} "
            f"GB is the limit here; lower {_largest(env, parts, shape)}"
        )
    room = min(room, limit / 2)
    return int(np.clip(room // max(need, 1), 1, most))


def _largest(env: Env, parts: Sequence[Component], shape: Shape) -> str:
    sizes = {key: size for key, size in asdict(shape).items() if key != "past"}
    growth = {key: size / getattr(_ORDINARY, key) for key, size in sizes.items()}
    key = max(growth, key=growth.__getitem__)
    if growth[key] < 3:
        part = max([env, *parts], key=lambda part: part.footprint(shape))
        return f"the sizes of {type(part).__name__}"
    return key if key == "steps" else f"env.{key}"


def check_rows(rows: int) -> None:
    if rows * _ROW > memory_limit() * _USABLE:
        raise InputError(
            f"repeats: {rows:,} rows of curves do not fit in memory; lower it, or points"
        )
