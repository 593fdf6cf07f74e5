"""Rows that show as drawings in a notebook, and become a DataFrame."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

_ROLES = ("subject", "object")
_ROWS_SHOWN = 10
_SENTENCES_SHOWN = 20


class Row(dict[str, Any]):
    """A record, a prediction or a document. It is a plain dict, which a notebook shows as a drawing."""

    def to_dataframe(self) -> DataFrame:
        return to_dataframe(self)

    def _repr_html_(self) -> str:
        return _html([self])


class Rows(list[Row]):
    """A list of `Row`s. A notebook draws the first few."""

    def __init__(self, rows: Iterable[Mapping[str, Any]] = ()) -> None:
        super().__init__(map(Row, rows))

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Rows(found) if isinstance(index, slice) else found

    def to_dataframe(self) -> DataFrame:
        return to_dataframe(self)

    def _repr_html_(self) -> str:
        return _html(self)


def to_dataframe(rows: Iterable[Mapping[str, Any]] | Mapping[str, Any]) -> DataFrame:
    """A line for each record or prediction, and for each relation of a document."""
    from pandas import DataFrame

    lines = [line for row in ([rows] if isinstance(rows, Mapping) else rows) for line in _lines(row)]
    return DataFrame(lines, columns=None if lines else ["document", "subject", "label", "object", "score", "assertion"])


def _lines(row: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    others = {name: value for name, value in row.items() if name not in ("id", "text", "entities", "relations")}
    if "entities" not in row:
        ends = {role: row[f"{role}_entity"] for role in _ROLES if f"{role}_entity" in row}
        line = {name: value for name, value in row.items() if name.removesuffix("_entity") not in ends}
        words = {role: one["word"] for role, one in ends.items()}
        yield line | words | {f"{role}_type": one["type"] for role, one in ends.items()}
    for relation in row.get("relations", []):
        subject, object_ = (row["entities"][relation[role]] for role in _ROLES)
        line = {"document": row.get("id"), "subject": subject["text"], "label": relation["label"]}
        line |= {"object": object_["text"], "score": relation.get("score"), "assertion": relation.get("assertion")}
        yield line | {"subject_type": subject["type"], "object_type": object_["type"]} | others


def _html(rows: Sequence[Any]) -> str:
    from .drawing import draw_document, draw_record
    from .page import render

    drawings = [
        draw_record(row) if "guid" in row or "text" not in row else draw_document(row, most=_SENTENCES_SHOWN)
        for row in rows[:_ROWS_SHOWN]
    ]
    return str(render("notebook.html", drawings=drawings, total=len(rows)))
