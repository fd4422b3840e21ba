"""Config keys and values as plain data, and their spelling in labels. Hydra is not needed."""

from collections.abc import Mapping, Sequence
from typing import Any

Config = dict[str, Any]

LEARNER_GROUPS = ("allocator", "bidder", "exploration", "budget")
GROUPS = ("env", *LEARNER_GROUPS)
#: Keys that steer the command and cannot change a result.
COMMAND_KEYS = ("store", "resume", "dry_run", "tracking")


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
