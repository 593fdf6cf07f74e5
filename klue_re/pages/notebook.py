"""Rows that show as drawings in a notebook, and become a DataFrame."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from data_scripts.rows.tables import TRIPLE_COLUMNS, flat_record, triples

if TYPE_CHECKING:
    from pandas import DataFrame

_ROWS_SHOWN = 10
_SENTENCES_SHOWN = 20


class Row(dict[str, Any]):
    """A record, a prediction or a document. It is a plain dict, which a notebook shows as a drawing."""

    def to_dataframe(self) -> "DataFrame":
        return to_dataframe(self)

    def _repr_html_(self) -> str:
        return _html([self])


class Rows(list[Row]):
    """A list of `Row`s. A notebook draws the first few."""

    def __init__(self, rows: Iterable[Mapping[str, Any]] = ()) -> None:
        super().__init__(row if isinstance(row, Row) else Row(row) for row in rows)

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Rows(found) if isinstance(index, slice) else found

    def to_dataframe(self) -> "DataFrame":
        return to_dataframe(self)

    def _repr_html_(self) -> str:
        return _html(self)


def to_dataframe(rows: Iterable[Mapping[str, Any]] | Mapping[str, Any]) -> "DataFrame":
    """A line for each record or prediction, and for each relation of a document."""
    from pandas import DataFrame

    lines: list[Any] = []
    columns: dict[str, None] = {}
    for row in [rows] if isinstance(rows, Mapping) else rows:
        if _is_document(row) and "entities" in row:
            lines += triples({"id": None, **row})
            columns = dict.fromkeys(TRIPLE_COLUMNS)
        else:
            lines.append(flat_record({"guid": None, "label": None, **row}) if "subject_entity" in row else row)
    return DataFrame(lines, columns=list(columns | {name: None for line in lines for name in line}))


def _is_document(row: Mapping[str, Any]) -> bool:
    """A record or a prediction may have a column of the user's that is called `text`."""
    return "text" in row and not {"subject_entity", "probs"} & row.keys()


def _html(rows: Sequence[Any]) -> str:
    from markupsafe import Markup

    from .drawing import draw_document, draw_record
    from .page import embedded

    drawings = [
        draw_document(row, most=_SENTENCES_SHOWN) if _is_document(row) else draw_record(row)
        for row in rows[:_ROWS_SHOWN]
    ]
    if len(rows) > _ROWS_SHOWN or not rows:
        drawings.append(Markup("<p>{} of {:,} rows are shown.</p>").format(len(drawings), len(rows)))
    return embedded(drawings)
