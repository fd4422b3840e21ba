"""Turns the classes and instances that a Python caller passes into options and overrides."""

import inspect
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import yaml

from bidexp.config import pickled
from bidexp.config.build import KINDS
from bidexp.config.keys import Config
from bidexp.config.paths import quoted
from bidexp.config.user_code import can_import
from bidexp.interfaces import InputError
from bidexp.source import digest


@dataclass(frozen=True)
class Option:
    group: str
    name: str
    thing: Any  # a class, or an instance
    content: bytes  # its pickle

    @property
    def node(self) -> Config:
        """Its YAML file. A class's plain arguments are keys, to set or sweep."""
        target = {"_target_": "bidexp.config.pickled.load", "_pickle_": digest(self.content)}
        return target | (_arguments(self.thing) if isinstance(self.thing, type) else {})


@dataclass(frozen=True)
class Arguments:
    """A call's arguments, as the command line would have them."""

    overrides: list[str]
    options: list[Option]

    @classmethod
    def read(cls, given: Sequence[Any], keys: Mapping[str, Any]) -> "Arguments":
        """An object that is `given` without a keyword goes to the group of its base class."""
        overrides = [one for one in given if isinstance(one, str)]
        choices: dict[str, list[tuple[str | None, Any]]] = {}
        for thing in (one for one in given if not isinstance(one, str)):
            choices.setdefault(_group_of(thing), []).append((None, thing))
        for key, value in keys.items():
            if key in KINDS or key == "method":
                choices.setdefault(key, []).extend(_listed(value))
            else:
                overrides.append(f"{key}={_spell(value)}")

        options = []
        for group, chosen in choices.items():
            if any(re.match(rf"\+*{group}=", override) for override in overrides):
                raise InputError(f"{group}: it is given twice; to sweep, pass {group}=[..., ...]")
            names = _names(chosen)
            overrides.append(f"{group}={','.join(map(quoted, names))}")
            named = zip(names, (thing for _, thing in chosen), strict=True)
            options += [_option(group, *one) for one in named if not isinstance(one[1], str)]
        return cls(overrides, options)

    @property
    def originals(self) -> dict[str, Any]:
        return {digest(option.content): option.thing for option in self.options}

    def files(self) -> Iterator[tuple[Path, bytes]]:
        """The config folder that offers the options."""
        for option in self.options:
            node = yaml.safe_dump(option.node, sort_keys=False)
            yield Path(option.group, f"{option.name}.yaml"), node.encode()
            yield Path(pickled.file_name(digest(option.content))), option.content


def _listed(value: Any) -> list[tuple[str | None, Any]]:
    """Each of a group's choices, with its name if it was given one."""
    if isinstance(value, Mapping):
        return [(str(name), thing) for name, thing in value.items()]
    return [(None, thing) for thing in (value if isinstance(value, list | tuple) else [value])]


def _names(chosen: Sequence[tuple[str | None, Any]]) -> list[str]:
    names = [
        thing if isinstance(thing, str) else name or _class_of(thing).__name__
        for name, thing in chosen
    ]
    counts = Counter(names)
    return [
        f"{name}_{names[:place].count(name) + 1}" if counts[name] > 1 else name
        for place, name in enumerate(names)
    ]


def _option(group: str, name: str, thing: Any) -> Option:
    if group == "method":
        raise InputError("method: it names a preset; pass a component under its group, as bidder=")
    if not issubclass(_class_of(thing), KINDS[group]):
        base = KINDS[group][0].__name__
        raise InputError(f"{group}: {_class_of(thing).__name__} must subclass bidexp.{base}")
    if not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(f"{group}: a name has letters, digits, _ and -, unlike {name!r}")
    try:
        return Option(group, name, thing, _pickle(thing))
    except Exception as error:
        hint = "create such things in start()"
        raise InputError(f"{group}: {name} cannot be pickled ({error}); {hint}") from error


def _pickle(thing: Any) -> bytes:
    """With the code of its classes, where a worker could not import them."""
    names = {base.__module__ for base in _class_of(thing).__mro__} & sys.modules.keys()
    with ExitStack() as registered:
        for module in (sys.modules[name] for name in names if not can_import(name)):
            cloudpickle.register_pickle_by_value(module)
            registered.callback(cloudpickle.unregister_pickle_by_value, module)
        return bytes(cloudpickle.dumps(thing))


def _group_of(thing: Any) -> str:
    for group, kinds in KINDS.items():
        if issubclass(_class_of(thing), kinds):
            return group
    raise InputError(f"a {_class_of(thing).__name__} is neither an override nor a component")


def _class_of(thing: Any) -> type:
    return thing if isinstance(thing, type) else type(thing)


def _arguments(cls: type) -> Config:
    """Those with no default must be set. Others that are not plain stay as the class has them."""
    arguments: Config = {}
    for name, parameter in inspect.signature(cls).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            continue
        if parameter.default is parameter.empty:
            arguments[name] = "???"
        elif type(parameter.default) in (bool, int, float, str, type(None)):
            arguments[name] = parameter.default
    return arguments


def _spell(value: Any) -> str:
    if isinstance(value, str | Path):
        return quoted(str(value))
    return json.dumps(value, default=lambda number: number.item())
