"""Excel workbooks."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any

from ..errors import InputError, quote
from ..rows.columns import any_columns
from ..schema import Row
from . import Format, Items, Source
from .grid import best_header, grid_rows, spooled

_MAX_CELL_LENGTH = 32_767
_MAX_ROWS = 1_048_576


class Xlsx(Format):
    name = "xlsx"
    suffixes = (".xlsx",)
    is_general = is_table = is_binary = True

    def detect(self, source: Source) -> bool:
        return source.suffix in self.suffixes or (source.head.startswith(b"PK\x03\x04") and b"xl/" in source.head)

    def read(self, source: Source) -> Items:
        from openpyxl import load_workbook

        with source.open() as file, closing(load_workbook(file, read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs save wrong ones
            headers = {sheet: best_header(sheet.values, any_columns(source.columns)) for sheet in book.worksheets}
            best, *others = sorted(headers, key=lambda sheet: -headers[sheet].fields)
            if rivals := [one.title for one in others if headers[one].fields >= min(headers[best].fields, 3) > 0]:
                raise InputError(
                    f"the sheets {best.title!r} and {rivals[0]!r} both hold data: save each as its own file"
                )
            yield from grid_rows(best.values, headers[best].cells, source.columns)

    def write(self, rows: Iterable[Row], file: Any) -> None:
        from openpyxl import Workbook
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

        def cell(value: object) -> object:
            if not isinstance(value, str):
                return value
            if len(value) > _MAX_CELL_LENGTH or ILLEGAL_CHARACTERS_RE.search(value):
                raise InputError(f"{quote(value)} is too long for Excel, or has a control character: write csv")
            text = WriteOnlyCell(sheet, value)
            text.data_type = "s"  # never a formula
            return text

        book = Workbook(write_only=True)
        with spooled(rows) as (names, rows), closing(sheet := book.create_sheet()):
            sheet.append(list(map(cell, names)))
            for number, row in enumerate(rows, 2):
                if number > _MAX_ROWS:
                    raise InputError(f"Excel holds at most {_MAX_ROWS:,} rows: write csv")
                sheet.append([cell(row.get(name)) for name in names])
        book.save(file.buffer)
