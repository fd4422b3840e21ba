"""Lines for a terminal: commands that can be pasted, and users' text made safe."""

import shlex
import shutil
import sys
import unicodedata
from pathlib import Path


def command_line(*words: str | Path) -> str:
    return shlex.join([program("python"), "-m", "bidexp", *map(str, words)])


def program(name: str) -> str:
    """One of this environment's programs, by its full path unless the shell would find it."""
    ours = Path(sys.executable) if name == "python" else Path(sys.executable).with_name(name)
    found = shutil.which(name)
    if found and (Path(found).parent == ours.parent or not ours.exists()):
        return name
    return str(ours)


def printable(text: str) -> str:
    """Control characters, which could move a cursor or reorder a line, are spelt out."""
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in hidden else c for c in text)
