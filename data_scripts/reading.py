"""The one reader: every command gets its records here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .document_reader import holds_documents, read_documents
from .errors import BadRows, InputError
from .formats.source import Rows, object_rows, read_rows
from .labels import NeedsLabelOrder, name_label
from .read_options import ReadOptions
from .records import Record
from .rows.cells import as_name, as_text, clean
from .rows.columns import Columns, LabelUse, record_columns
from .rows.records import locate_entities

Check = Callable[[Record], None]


@dataclass(frozen=True)
class Table:
    """Rows from somewhere other than a file, and what messages call them."""

    name: str
    rows: Callable[[Columns], Rows]

    def __str__(self) -> str:
        return self.name


def read_records(
    source: str | Path | Table,
    options: ReadOptions | None = None,
    *,
    labels: LabelUse = "optional",
    check: Check | None = None,
    quiet: bool = False,
) -> Iterator[Record]:
    """Stream clean records. Faulty rows raise one `InputError` at the end, so read to the end before you act.

    Args:
        source: a file of records, or documents, which give a record for each pair of entities in a sentence.
        options: see `ReadOptions`.
        labels: whether rows need a label.
        check: raises a `ValueError` for a record that the caller cannot use.
        quiet: do not log skipped rows, as on a second pass.
    """
    options = options or ReadOptions()
    columns = record_columns(options.columns, labels)
    if isinstance(source, Table):
        rows = source.rows(columns)
    elif holds_documents(Path(source), columns=options.columns):
        from .rows.pairs import as_records  # the sentence splitter lives with the models, and loads torch

        rows = object_rows(as_records(read_documents(source, options)), record_columns({}, labels))
    else:
        rows = read_rows(Path(source), columns)
    bad, total = BadRows(str(source)), 0
    for total, (number, row) in enumerate(rows, 1):
        guid = None
        try:
            if isinstance(row, InputError):
                raise row
            guid = as_name(row.get("guid"))
            record = _record(row, guid or str(total - 1), labels, options.label_order)
            if check:
                check(record)
        except NeedsLabelOrder as error:
            raise InputError(f"{source}, row {number}: {error}") from None
        except ValueError as error:
            bad.add(number, guid, error)
        else:
            yield record
    bad.settle(total, skip=options.skip_bad_rows, quiet=quiet)


def _record(row: Mapping[str, Any], guid: str, labels: LabelUse, order: Sequence[str] | None) -> Record:
    label = None if labels == "ignored" else name_label(row.get("label"), order)
    if label is None and labels == "required":
        raise InputError("it has no label")
    sentence, subject, object_ = locate_entities(row)
    record: Record = {
        "guid": guid,
        "sentence": sentence,
        "subject_entity": subject,
        "object_entity": object_,
        "label": label,
        "source": as_name(row.get("source")),
    }
    if origin := clean(as_text(row.get("augmented_from"))):
        record["augmented_from"] = origin
    return record
