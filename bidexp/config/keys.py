"""Config keys and values as plain data, and their spelling in labels. Hydra is not needed."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

Config = dict[str, Any]

#: What a method's preset chooses.
METHOD_GROUPS = ("allocator", "bidder", "exploration")
LEARNER_GROUPS = (*METHOD_GROUPS, "budget")
GROUPS = ("env", *LEARNER_GROUPS)
#: Keys that steer the command and cannot change a result.
COMMAND_KEYS = ("store", "resume", "dry_run", "tracking", "trace")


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
    seen = {
        key: [list({identity(c.get(key)): c.get(key) for c in cells}.values()) for cells in groups]
        for key in keys
    }
    differing = [key for key in keys if len({frozenset(map(identity, v)) for v in seen[key]}) > 1]
    # Keys that are the same within each group come first. Others serve only to break a tie.
    steady = [key for key in differing if all(len(values) == 1 for values in seen[key])]
    labels = [label({key: seen[key][n][0] for key in steady}) for n in range(len(groups))]
    for key in differing:
        few = all(len(values) <= 4 for values in seen[key])
        if few and key not in steady and not (all(labels) and len(set(labels)) == len(labels)):
            listed = [",".join(spell(v) for v in own if v is not None) for own in seen[key]]
            more = [label({key: text or None}) for text in listed]
            labels = [f"{one} {other}".strip() for one, other in zip(labels, more, strict=True)]
    if len(set(labels)) < len(labels):
        labels = [f"{one} ({number})".strip() for number, one in enumerate(labels, 1)]
    return labels
