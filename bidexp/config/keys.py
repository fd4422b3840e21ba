"""Config keys and values as plain data, and their spelling in labels. Hydra is not needed."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Config = dict[str, Any]

#: What a method's preset chooses.
METHOD_GROUPS = ("allocator", "bidder", "exploration")
LEARNER_GROUPS = (*METHOD_GROUPS, "budget")
GROUPS = ("env", *LEARNER_GROUPS)
#: A budget's size, which is part of the problem. Its other keys are part of the method.
MONEY_KEYS = ("budget.total", "budget.share", "budget.episode")
#: Keys that steer the command and cannot change a result.
COMMAND_KEYS = ("store", "resume", "dry_run", "tracking", "report", "trace")


def flatten(config: Mapping[str, Any], prefix: str = "") -> Config:
    flat: Config = {}
    for key, value in config.items():
        if isinstance(value, Mapping) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def spell(value: Any) -> str:
    """A config value as a short label."""
    if isinstance(value, list):
        return f"[{','.join(map(spell, value))}]"
    return f"{value:.4g}" if isinstance(value, float) and abs(value) < 1e4 else str(value)


def shorten(keys: Sequence[str]) -> dict[str, str]:
    """Each key's last part, or the whole key where that would be ambiguous."""
    ends = [key.rsplit(".", 1)[-1] for key in keys]
    return {key: end if ends.count(end) == 1 else key for key, end in zip(keys, ends, strict=True)}


def label(values: Mapping[str, Any]) -> str:
    """Keys with their values, such as `greedy c_alc=0.5`. Those that do not apply are None."""
    return " ".join(
        spell(values[key]) if key == "method" else f"{short}={spell(values[key])}"
        for key, short in shorten(list(values)).items()
        if values[key] is not None
    )


def identity(value: Any) -> str:
    """Equal for equal config values, 1 and 1.0 included."""
    return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)


def group_labels(groups: Sequence[Sequence[Mapping[str, Any]]]) -> list[str]:
    """A distinct name for each group of cells, from the keys that set the groups apart."""
    if len(groups) < 2:
        return [""] * len(groups)
    keys = dict.fromkeys(key for cells in groups for cell in cells for key in cell)
    steady: Config = {}  # keys with one value within each group, and that value in each
    mixed: Config = {}  # keys with a few, which serve only to break a tie
    for key in keys:
        values = [distinct(cell.get(key) for cell in cells) for cells in groups]
        if len({frozenset(map(identity, own)) for own in values}) == 1:
            continue
        most = max(map(len, values))
        if most == 1:
            steady[key] = [own[0] for own in values]
        elif most <= 4:
            mixed[key] = [_joined(own) for own in values]

    def labels_by(columns: Config) -> list[str]:
        return [label({key: columns[key][n] for key in columns}) for n in range(len(groups))]

    for key, column in mixed.items():
        labels = labels_by(steady)
        if not all(labels) or len(set(labels)) < len(labels):
            steady[key] = column
    labels = labels_by(steady)
    if len(set(labels)) < len(labels):
        return [f"{one} ({number})".strip() for number, one in enumerate(labels, 1)]
    return labels


def distinct(values: Iterable[Any]) -> list[Any]:
    """Each config value once, in order."""
    return list({identity(value): value for value in values}.values())


def _joined(values: Sequence[Any]) -> str | None:
    return ",".join(spell(value) for value in values if value is not None) or None
