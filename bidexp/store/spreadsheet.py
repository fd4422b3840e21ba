"""CSV files that a spreadsheet opens safely."""

from pathlib import Path

import pandas as pd

from bidexp.store.files import atomically


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    frame = frame.copy()
    for name in frame.select_dtypes(["object", "str"]):
        frame[name] = frame[name].replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
    # Excel reads UTF-8 only behind a byte-order mark, which plain ASCII can do without.
    text = frame.to_csv(index=False, lineterminator="\n")
    with atomically(path) as scratch:
        scratch.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig")
