"""Paths in overrides, which Hydra's grammar would read as numbers, sweeps or mistakes."""

import os
import re

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

#: One command has one of each of these, so a comma is part of the name.
_FOLDER = re.compile(r"\+*(store|resume|hydra\.(run|sweep)\.dir)")
_FILE = re.compile(r".*(path|totals)")


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def literal_path(override: str) -> str:
    """The override with its value in quotes, if it is a path that would be misread without."""
    key, _, text = override.partition("=")
    if not text or text == "null":
        return override
    folder = bool(_FOLDER.fullmatch(key))
    # A user's own component may call its file anything.
    exists = os.path.exists(text) and (_FILE.fullmatch(key) or re.search(r",.*\.[A-Za-z]", text))  # noqa: PTH110
    if not (folder or exists or _FILE.fullmatch(key)):
        return override
    try:
        value = OverridesParser.create().parse_override(f"key={text}").value()
    except HydraException:
        return f"{key}={quoted(text)}"
    misread = not isinstance(value, str) and (folder or exists)
    return f"{key}={quoted(text)}" if misread else override
