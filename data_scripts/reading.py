"""The one reader: every command gets its rows here, and here they are checked."""

import logging
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from .errors import BadRows, InputError
from .formats import Format, Items, format_of, numbered, readable_formats
from .formats.source import NO_ENCODING, InMemory, Source
from .labels import NO_RELATION, NeedsLabelOrder, is_negative
from .read_options import ReadOptions
from .rows import predictions
from .rows.cells import as_name
from .rows.columns import DOCUMENT_FIELDS, RECORD_FIELDS, Columns, LabelUse, LayoutError, kind_of
from .rows.documents import checked_document, unusable_lines
from .rows.marks import marked_assertion
from .rows.pairs import as_records
from .rows.records import checked_record
from .schema import Document, Kind, Record, Row

logger = logging.getLogger(__name__)

type Check = Callable[[Any], None]

_PAIR = [["sentence"], ["subject_entity", "subject_word"], ["object_entity", "object_word"]]


@dataclass(frozen=True)
class Table:
    """Rows in memory, and what messages call them."""

    name: str
    rows: Any
    is_read: bool = False  # its columns have the usual names already

    def __str__(self) -> str:
        return self.name


class Data:
    """Rows that are read when they are asked for, as often as they are asked for.

    Iterating gives them as what they are. Faulty rows raise one `InputError` at the end, so read to the end before
    you act.

    Args:
        source: a path, a list of dicts or of texts, a DataFrame or a `datasets` object.
        options: see `ReadOptions`.
        annotated: without it, a `.txt` file or a folder is plain text even if brat files lie there.
        predicted: where a file has a model's answers beside the gold, read those.
    """

    def __init__(
        self, source: Any, options: ReadOptions | None = None, *, annotated: bool = True, predicted: bool = False
    ) -> None:
        self.options = options or ReadOptions()
        if isinstance(source, Table) and source.is_read:
            self.options = replace(self.options, columns={})
        self.path = Path(source) if isinstance(source, str | os.PathLike) else None
        self.name = str(source) if self.path or isinstance(source, Table) else "the data"
        self.place: int | str = 0  # of the row that was read last: its number, or its file's name
        self._told: list[str] | None = None  # so that a second pass does not repeat the first one's messages
        if not self.path:
            self._source: Source = InMemory(source.rows if isinstance(source, Table) else source, self.options.columns)
        elif self.path.is_file() or self.path.is_dir():
            self._source = Source(self.path, self.options.columns, annotated)
        else:
            raise InputError(f"{self.name:.200}: no such file")
        self._source.predicted = predicted
        with self._naming_the_file():
            self.format: Format = format_of(self._source)
            self._begun: Iterator[Any] | None = iter(self.format.read(self._source))
            self._top = list(_through_first_row(self._begun))
        if self.options.negative_label == NO_RELATION and (own := as_name(self.first_row.get("negative_label"))):
            self.options = replace(self.options, negative_label=own)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def first_row(self) -> Row:
        """As the format gives it, unchecked."""
        return next((row for _, row in self._top if isinstance(row, dict)), {})

    @cached_property
    def kind(self) -> Kind:
        """What the first row's columns say that the rows are."""
        with self._naming_the_file():
            return kind_of(self.first_row, self.options.columns) if self.first_row else "documents"

    @property
    def is_empty(self) -> bool:
        return not self._top

    def __iter__(self) -> Iterator[Any]:
        if self.kind == "predictions":
            return self.predictions()
        return self.records() if self.kind == "records" else self.documents(annotated=self.kind == "documents")

    def records(
        self, *, labels: LabelUse = "optional", check: Check | None = None, quiet: bool = False
    ) -> Iterator[Any]:
        """Documents give one for each pair of entities in a sentence.

        Args:
            labels: whether rows need a label.
            check: raises a `ValueError` for a record that the caller cannot use.
            quiet: do not log skipped rows.
        """

        def record(fields: Row, others: Row, guid: str) -> Row:
            if others and not fields.get("assertion"):
                fields["assertion"] = marked_assertion(others)
            row = checked_record(fields, guid, labels, self.options.label_order) | others
            if check:
                check(row)
            return row

        required = [*_PAIR, ["label"]] if labels == "required" else _PAIR
        if self.kind == "documents" and self._top:
            pairs = numbered(
                as_records(self.documents(), self.options.negative_label, quiet=quiet or self._told is not None)
            )
            return self._checked(pairs, Columns(RECORD_FIELDS, required), record, quiet)
        if self.format.name == "text":
            raise InputError(f"{self} is plain text, with no table's header. It needs an extractor or --ner_model")
        return self._checked(self._items(), Columns(RECORD_FIELDS, required, self.options.columns), record, quiet)

    def documents(self, *, annotated: bool = True) -> Iterator[Any]:
        """Without `annotated`, any row with a text will do. A relation with the negative label is left out."""
        unusable, negatives, is_first = Counter[str](), 0, self._told is None

        def document(fields: Row, others: Row, name: str) -> Row:
            nonlocal negatives
            if annotated and fields["entities"] is None:
                raise InputError("it has no list of entities")
            row = checked_document(
                fields, name, others.get("sentence_starts"), trust_annotations=self.format.is_checked
            )
            if relations := row.get("relations"):
                row["relations"] = [
                    one for one in relations if not is_negative(one["label"], self.options.negative_label)
                ]
                negatives += len(relations) - len(row["relations"])
            unusable.update(unusable_lines(row))
            return row | others

        if annotated and self.format.name == "text":
            raise InputError(f"{self} is plain text: it has no .ann file with entities")
        columns = Columns(DOCUMENT_FIELDS, [["sentence"], ["entities"]][: 1 + annotated], self.options.columns)
        yield from self._checked(self._items(), columns, document)
        if negatives and is_first:
            logger.info(f"{self}: left out {negatives:,} relations with the negative label, which are no triples.")
        if unusable and is_first and self.path:
            kinds = ", ".join(f"{kind}: {count:,}" for kind, count in unusable.items())
            logger.info(f"{self}: no model can use {unusable.total():,} of the annotations, which are kept ({kinds}).")

    def predictions(self) -> Iterator[Row]:
        def prediction(fields: Row, others: Row, _: str) -> Row:
            return predictions.checked_prediction(fields, self.options.label_order) | others

        return self._checked(self._items(), predictions.COLUMNS, prediction)

    def _items(self) -> Items:
        begun, self._begun = self._begun, None
        if not begun:
            self._source.notes.clear()
        with self._naming_the_file():
            for place, row in chain(self._top, begun) if begun else self.format.read(self._source):
                self.place = place
                yield place, self._with_users_negative(row) if self.format.negative_label else row
        for note, count in self._source.notes.items() if self._told is None else ():
            logger.warning(f"{self}: {note}: {count:,}")

    def _with_users_negative(self, row: Row | InputError) -> Row | InputError:
        negative = self.options.negative_label
        if isinstance(row, dict) and row.get("label") == self.format.negative_label and negative.lower() != "none":
            return row | {"label": negative}
        return row

    def _checked(
        self, items: Items, columns: Columns, make: Callable[[Row, Row, str], Row], quiet: bool = False
    ) -> Iterator[Row]:
        bad, total = BadRows(self.name), 0
        for total, (place, row) in enumerate(items, 1):
            guid = None
            try:
                if isinstance(row, InputError):
                    raise row
                fields, others = columns.split(row)
                guid = as_name(fields.get("guid"))
                row = make(fields, others, guid or str(total - 1))
            except ValueError as error:
                if isinstance(error, NeedsLabelOrder):
                    raise InputError(f"{self}, row {place}: {error}") from None
                if isinstance(error, LayoutError) and total == 1:
                    raise InputError(f"{self}: {error}\n{self._other_formats()}".rstrip()) from None
                bad.unit = "file" if isinstance(place, str) else "row"
                bad.add(place, guid, error)
            else:
                yield row
        if bad.count == total and self._source.first_object:
            bad.refuse(total, self._other_formats())
        bad.settle(total, skip=self.options.skip_bad_rows, quiet=quiet or bad.shown == self._told)
        self._told = bad.shown

    def _other_formats(self) -> str:
        """Any JSON or table is taken for one of ours, though it may be in a format that we do not know."""
        if self.path and self.format.is_general:
            return f"If another tool wrote it, its format is not known. {readable_formats()}"
        return ""

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        if not self.path:  # an error in the caller's own generator stays as it is
            yield
            return
        try:
            yield
        except InputError as error:
            raise InputError(str(error) if str(error).startswith(self.name) else f"{self}: {error}") from None
        except UnicodeError as error:
            raise InputError(f"{self}: {NO_ENCODING} ({error})") from None
        except (OSError, EOFError, ValueError, KeyError, SyntaxError, BadZipFile, zlib.error) as error:
            raise InputError(f"{self}: cannot be read: {error}") from None


def stream(source: Any, *, annotated: bool = True, predicted: bool = False, **options: Any) -> Data:
    """`read`, a row at a time. The result's `kind` says what the rows are."""
    if isinstance(source, Data):
        return source
    source = list(source) if isinstance(source, Iterator) else source
    return Data(source, ReadOptions.of(**options), annotated=annotated, predicted=predicted)


def read(source: Any, **options: Any) -> list[dict[str, Any]]:
    """Records, documents, plain texts or predictions, whichever `source` holds, as checked dicts.

    Args:
        source: a file in any format, a folder, a list of dicts, a DataFrame or a `datasets` object.
        options: `columns`, `label_order`, `skip_bad_rows` and `negative_label`, as the flags of those names.
    """
    return list(stream(source, **options))


def read_records(source: Any, options: ReadOptions | None = None, **choices: Any) -> Iterator[Record]:
    """`Data.records` in one call."""
    return (source if isinstance(source, Data) else Data(source, options)).records(**choices)


def read_documents(source: Any, options: ReadOptions | None = None, *, annotated: bool = True) -> list[Document]:
    """`Data.documents` in one call."""
    data = source if isinstance(source, Data) else Data(source, options, annotated=annotated)
    return list(data.documents(annotated=annotated))


def _through_first_row(items: Iterator[Any]) -> Items:
    for item in items:
        yield item
        if isinstance(item[1], dict):
            return
