"""A language model as the annotator."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from data_scripts import Data, InputError, stream
from data_scripts.errors import BadRows
from data_scripts.ontology import Ontology, read_ontology
from data_scripts.rows.evidence import cover
from data_scripts.rows.pairs import as_document
from data_scripts.schema import UNTYPED, Row, without_entities
from modeling_klue_re.pair_input import fits
from modeling_klue_re.schema import Span

from ..pages.notebook import Rows
from .answers import Answers
from .grounding import Grounding
from .pieces import pieces
from .prompt import request_for

logger = logging.getLogger(__name__)


class Question(NamedTuple):
    """About one piece of a document. `given` holds the entities there by their numbers, unless they are to be found."""

    piece: Span
    given: dict[int, Row] | None
    request: str  # as JSON, so that equal ones are asked once


def label(
    schema: str | Path | Mapping[str, Any],
    rows: Any,
    *,
    endpoint: str,
    model: str,
    api_key_env: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    answers_file: str | Path = "outputs/answers.sqlite",
    retry_failed: bool = False,
    concurrency: int = 4,
    requests_per_minute: float | None = None,
    ignore_entities: bool = False,
    **options: Any,
) -> Rows:
    """Have a language model annotate rows. Each result has the model's name as `model_labelled`.

    A row without a usable answer is left out, with a warning. No answer is asked for twice.

    Args:
        schema: a schema file, or a dict of its shape.
        rows: texts, documents or records, as `read` takes them. Entities that are there are kept.
        endpoint: the address of an OpenAI-compatible API, such as `http://127.0.0.1:8080/v1`. The text goes there.
        model: the language model's name at that endpoint.
        api_key_env: the environment variable that holds the key. Without it, no key is sent.
        parameters: further fields of each request, such as `{"temperature": 0}`.
        answers_file: keeps the answers, for this run and later ones.
        retry_failed: ask again where a kept answer is unusable.
        concurrency: how many requests may be under way at once.
        requests_per_minute: the most to send.
        ignore_entities: start from each document's text alone.
        options: those of `read`.
    """
    try:
        from .asking import Asker
        from .endpoint import Endpoint
    except ModuleNotFoundError:
        raise InputError("this needs openai: pip install 'klue-re[label]'") from None

    if concurrency < 1 or not (requests_per_minute is None or requests_per_minute > 0):
        raise InputError("--concurrency and --requests_per_minute must be above 0")
    if reserved := {"model", "messages", "stream"}.intersection(parameters := dict(parameters or {})):
        raise InputError(f"--parameters cannot set {min(reserved)}")
    with closing(Endpoint(endpoint, api_key_env, requests_per_minute)) as server:
        ontology, data = read_ontology(schema), stream(rows, annotated=False, **options)
        records = list(data.records(labels="ignored")) if data.kind == "records" else []
        documents: list[Any] = [as_document(one, "") for one in records] or list(data.documents(annotated=False))
        documents = [without_entities(one) if ignore_entities or not one.get("entities") else one for one in documents]
        _check_types(documents, ontology, data)
        are_pairs = bool(records) and not ignore_entities
        questions = [list(_questions(one, ontology, whole=are_pairs)) for one in documents]
        asker = Asker(server, model, parameters, Answers(Path(answers_file)), retry_failed=retry_failed)
        answers = asker.answer_all([one.request for own in questions for one in own], concurrency)

    labelled, failed, dropped = [], BadRows(str(data)), Counter[str]()
    for number, (document, own) in enumerate(zip(documents, questions, strict=True)):
        if fault := next((answers[one.request] for one in own if isinstance(answers[one.request], str)), None):
            failed.add(number + 1, document["id"], fault)
        else:
            done = _annotated(document, own, answers, ontology, dropped)
            done = _as_record(records[number], done, data.options.negative_label) if are_pairs else done
            labelled.append(done | {"model_labelled": model})
    failed.settle(len(documents), skip=True)
    if failed.count:
        logger.warning("To ask about those again, add --retry_failed.")
    for cause, count in dropped.items():
        logger.warning(f"Left out of the answers: {cause} ({count:,}).")
    return Rows(labelled)


def _check_types(documents: Iterable[Any], schema: Ontology, data: Data) -> None:
    types = {entity["type"] for document in documents for entity in document.get("entities", [])}
    if types and schema.entity_types and not any(fits(one, [*schema.entity_types, UNTYPED]) for one in types):
        raise InputError(f"{data} has the entity types {', '.join(sorted(types))}, and the schema has none of them")


def _questions(document: Any, schema: Ontology, *, whole: bool) -> Iterator[Question]:
    text = document["text"]
    for start, end in [(0, len(text))] if whole else pieces(text, (0, len(text))):
        given = None
        if "entities" in document:
            given = {at: one for at, one in enumerate(document["entities"]) if start <= cover(one)[0] < end}
        if given is None or len(given) > 1:
            request = request_for(schema, text[start:end], [*given.values()] if given else None)
            yield Question((start, end), given, json.dumps(request))


def _annotated(
    document: Any, questions: Sequence[Question], answers: Mapping[str, Any], schema: Ontology, dropped: Counter[str]
) -> Row:
    entities, relations = list(document.get("entities", [])), list[Row]()
    for piece, numbered, request in questions:
        grounding, answer = Grounding(document["text"], piece, schema, dropped), answers[request]
        if numbered is None:
            numbered = dict(enumerate(grounding.entities(answer.entities), len(entities)))
            entities += numbered.values()
        relations += grounding.relations(answer.relations, numbered)
    given = {"given_entities": True} if "entities" in document else {}
    return document | {"entities": entities, "relations": relations} | given


def _as_record(record: Row, document: Row, negative_label: str) -> Row:
    record = {name: value for name, value in record.items() if name != "assertion"}
    if stated := next((one for one in document["relations"] if one["subject"] == 0), None):
        return record | {"label": stated["label"], "assertion": stated["assertion"]}
    return record | {"label": None if negative_label.lower() == "none" else negative_label}
