"""Keeps the components that came as Python objects, where every worker and rerun can find them."""

from pathlib import Path

from bidexp.config.objects import Arguments
from bidexp.source import digest
from bidexp.store.files import atomically


def store_options(arguments: Arguments, store: Path) -> Path:
    """Returns their config folder. It is named by its contents, so it never changes."""
    files = dict(arguments.files())
    listing = "".join(f"{name} {digest(content)}" for name, content in files.items())
    folder = store / "components" / digest(listing.encode())
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with atomically(folder / name) as scratch:
            scratch.write_bytes(content)
    return folder
