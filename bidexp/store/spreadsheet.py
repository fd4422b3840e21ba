"""Files that a spreadsheet opens safely."""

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


def write_workbook(frame: pd.DataFrame, path: Path) -> None:
    """Unlike CSV, it keeps text such as 007, 3/4 or +shoes as it is."""
    import xlsxwriter

    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    with (
        atomically(path) as scratch,
        xlsxwriter.Workbook(scratch, {"constant_memory": True}) as book,
    ):
        sheet = book.add_worksheet(path.stem)
        # The default writer would take some text for a formula or a link.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, 0, 32)
        sheet.set_column(1, len(frame.columns), 16)
        sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
        for number, row in enumerate(rows, 1):
            sheet.write_row(number, 0, row)
