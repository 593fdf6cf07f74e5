"""The rows that are most worth labelling next."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from data_scripts import InputError, stream
from data_scripts.formats.items import is_record
from data_scripts.ontology import is_schema
from data_scripts.rows.pairs import ROLES
from data_scripts.schema import Row
from modeling_klue_re.text_lines import passages

from ..pages.notebook import Rows
from ..prediction import Model
from .pieces import pieces
from .variety import pick

logger = logging.getLogger(__name__)


def suggest(
    model: Model | str | Path,
    rows: Any,
    count: int = 100,
    *,
    labelled: Any = None,
    whole_texts: bool = False,
    keep_entities: bool | None = None,
    **options: Any,
) -> Rows:
    """Pick the rows that are most worth labelling, and return them with the model's annotations, the best first.

    Args:
        model: a loaded model, or what `load` takes.
        rows: texts, documents or records, as `read` takes them. If only some have labels, those count as `labelled`.
        count: how many to pick.
        labelled: the rows that have labels already. They are not picked again, and rows like them count for less.
        whole_texts: pick among whole texts, and not among their paragraphs.
        keep_entities: as in `Model.predict`.
        options: those of `read`.
    """
    check_count(count)
    rows = list(rows) if isinstance(rows, Iterator) else rows  # they may be read twice
    model = model if isinstance(model, Model) else model_for(model, rows, options)
    data = model.open(rows, keep_entities, **options)
    as_records = model.reads_records(data, keep_entities)
    check = None if model.finds_entities else model.check  # a NER model fills in the types later
    rows = list(data.records(check=check)) if as_records else model.documents(data, keep_entities)
    pool, done = unlabelled_and_labelled(rows)
    if not pool:
        pool, done = done, []
    if labelled is not None:
        options["columns"] = _present_columns(labelled, data.options.columns)
        others = stream(labelled, **options)
        done += others.records() if as_records else others
    if not (as_records or whole_texts):
        pool = list(_paragraphs(pool))
    if not (pool := _new(pool, done, as_records=as_records)):
        raise InputError(f"{data} has no text that is not labelled already")
    picked = (_pick_records if as_records else _pick_documents)(model, pool, list(map(_wording, done)), count)
    logger.info(f"Picked {len(picked):,} of {len(pool):,} {'pairs' if as_records else 'texts'} to label next.")
    return Rows(picked)


def model_for(name: Any, rows: Any, options: Mapping[str, Any], **keywords: Any) -> Model:
    """For a schema, the rows' language chooses the entailment model."""
    return Model(name, sample=stream(rows, annotated=False, **options) if is_schema(name) else None, **keywords)


def check_count(count: int) -> None:
    if not isinstance(count, int) or count < 1:
        raise InputError(f"the count is {count!r}, and it must be a whole number from 1 up")


def unlabelled_and_labelled(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """Entities count as labels only among documents with relations, and a prediction does not count."""
    are_related = any("score" not in one for row in rows if "entities" in row for one in row["relations"])

    def has_labels(row: Row) -> bool:
        return bool(row["label"]) if is_record(row) else are_related and "entities" in row

    return [row for row in rows if not has_labels(row)], list(filter(has_labels, rows))


def _present_columns(source: Any, columns: Mapping[str, str]) -> dict[str, str]:
    """An annotation tool's export has other columns than the file that went in."""
    return {field: column for field, column in columns.items() if column in stream(source).first_row}


def _pick_records(model: Model, records: Sequence[Any], labelled: Sequence[str], count: int) -> list[Row]:
    answers = model.predict(records)
    doubts = [1 - max(answer["probs"].values()) for answer in answers]
    picked = pick(list(map(_wording, records)), doubts, labelled, count)
    return [records[at] | {name: answers[at][name] for name in (*ROLES, "label", "score")} for at in picked]


def _pick_documents(model: Model, documents: Sequence[Row], labelled: Sequence[str], count: int) -> list[Row]:
    """A text counts by the least certain decision in it. A sum would favour long lists of names."""

    def doubt(found: Row) -> float:
        decided = found["relations"] + ([] if found.get("given_entities") else found["entities"])
        return max((min(one["score"], 1 - one["score"]) for one in decided), default=0)

    doubts = list(map(doubt, model.extract(documents, threshold=0)))  # with the relations that just fall short
    picked = pick(list(map(_wording, documents)), doubts, labelled, count)
    return list(model.extract([documents[at] for at in picked], threshold=None))


def _paragraphs(documents: Iterable[Row]) -> Iterator[Row]:
    """A part's id ends in its offset. A document with entities stays whole."""
    for document in documents:
        text = document["text"]
        spans = [] if "entities" in document else [span for one in passages(text) for span in pieces(text, one)]
        if len(spans) < 2:
            yield document
        else:
            yield from (document | {"id": f"{document['id']}@{start}", "text": text[start:end]} for start, end in spans)


def _new(rows: Iterable[Row], labelled: Sequence[Row], *, as_records: bool) -> list[Row]:
    """The first of each that is neither blank nor labelled. Spacing does not count, since formats of tokens lose it."""

    def key(row: Row) -> tuple[str, ...]:
        text = row["sentence" if is_record(row) else "text"]
        ends = [one for role in ROLES if as_records for one in (text[: row[role]["start_idx"]], row[role]["word"])]
        return tuple("".join(part.split()) for part in (text, *ends))

    texts = [{"id": "", "text": row["text"]} for row in labelled if not is_record(row)]
    taken = {("",), *map(key, labelled), *map(key, _paragraphs(texts))}
    first: dict[tuple[str, ...], Row] = {}
    for row in rows:
        first.setdefault(key(row), row)
    return [row for own, row in first.items() if own not in taken]


def _wording(row: Row) -> str:
    """Of a record, the words from one entity to the other, so that the pairs of a sentence differ."""
    if not is_record(row):
        return row["text"]
    first, *_, last = sorted(row[role][edge] for role in ROLES for edge in ("start_idx", "end_idx"))
    return row["sentence"][first : last + 1]
