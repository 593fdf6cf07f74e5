"""Label Studio's tasks: its JSON export, and predictions for it to import."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from ..errors import InputError
from ..output import write_json_list
from ..schema import Row, travelling_columns, with_columns
from . import Format, Items, Source, numbered
from .items import UNLABELLED, cover, ends, entity_at, without
from .losses import Part
from .offsets import placed

# Its relations have only labels, so a further one shows an assertion and lets an annotator change it.
ASSERTION_LABELS = {"(negated)": "negated", "(uncertain)": "uncertain"}


class LabelStudio(Format):
    name = "label-studio"
    holds = ("documents", "texts")
    loses = (Part.GAPS, Part.FIELDS, Part.NOTES)

    def detect(self, source: Source) -> bool:
        task = source.first_object
        if {"annotation_id", "annotator", "lead_time"} <= task.keys() and "entities" not in task and source.annotated:
            raise InputError("this is Label Studio's JSON-MIN export, which has no relations. Export as JSON instead")
        return isinstance(task.get("data"), dict) and task.keys().isdisjoint({"text", "sentence"})

    def read(self, source: Source) -> Items:
        return numbered(source.objects(), lambda task: _document(task, source))

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        write_json_list(map(_task, rows), file)


def to_result(document: Row, from_name: str = "label", to_name: str = "text") -> list[Row]:
    """A prediction's `result`. The names are those of the labelling config's `Labels` and `Text` tags."""
    text, result = document["text"], []
    for number, entity in enumerate(document.get("entities", [])):
        start, end = cover(text, entity)
        region = {"id": f"e{number}", "to_name": to_name} | ({"score": entity["score"]} if "score" in entity else {})
        value = {"start": start, "end": end, "text": text[start:end]}
        result.append(
            region | {"from_name": from_name, "type": "labels", "value": value | {"labels": [entity["type"]]}}
        )
        if choices := entity.get("attributes"):
            result.append(
                region | {"from_name": "attributes", "type": "choices", "value": value | {"choices": choices}}
            )
        if concept := entity.get("concept"):
            result.append(region | {"from_name": "concept", "type": "textarea", "value": value | {"text": [concept]}})
    return [*result, *_arrows(document.get("relations", []))]


def _arrows(relations: Sequence[Row]) -> Iterator[Row]:
    """The editor drops a second arrow from one region to another, so that one is drawn from the far end."""
    groups = defaultdict(list)
    for one in relations:
        groups[one["subject"], one["object"], bool(one.get("symmetric")), one.get("assertion")].append(one)
    taken = {(subject, object_) for subject, object_, symmetric, _ in groups if symmetric}
    for (first, second, symmetric, assertion), group in groups.items():
        direction = "bi" if symmetric else "right"
        if not symmetric and (first, second) in taken:
            first, second, direction = second, first, "left"
        taken.add((first, second))
        marks = [label for label, meaning in ASSERTION_LABELS.items() if meaning == assertion]
        arrow: Row = {"type": "relation", "from_id": f"e{first}", "to_id": f"e{second}", "direction": direction}
        arrow["labels"] = [one["label"] for one in group] + marks
        # Label Studio ignores these two.
        arrow |= {"affirmed": True} if assertion == "affirmed" else {}
        scores = {one["label"]: one["score"] for one in group if "score" in one}
        yield arrow | {"scores": scores} if scores else arrow


def _task(document: Row) -> Row:
    task: Row = {"data": {"id": document["id"], "text": document["text"], **travelling_columns(document)}}
    if "entities" in document:
        task["predictions"] = [{"model_version": "klue-re", "result": to_result(document)}]
    return task


def _document(task: Row, source: Source) -> Row | None:
    """An export's predictions were never checked, so only a task that is yet to be imported is read by them."""
    data, is_export = task["data"], task.get("annotations") is not None
    done = [
        one for one in task.get("annotations" if is_export else "predictions") or [] if not one.get("was_cancelled")
    ]
    if is_export and not done and source.annotated:
        source.notes["tasks left out, since nobody has finished them"] += 1
        return None
    if len(done) > 1:
        source.notes["tasks with several annotations, read by their ground truth or else the latest"] += 1
    done.sort(key=lambda one: (bool(one.get("ground_truth")), one.get("updated_at") or ""))
    result = done[-1]["result"] if done else []
    if is_export and done:
        data, result = without(data, "given_entities"), _as_checked(done[-1])
    key = source.columns.get("text") or _text_key(data, result)
    document = {"id": data.get("id", task.get("id")), source.columns.get("text", "text"): data[key]}
    if done:
        entities, numbers = _entities(data[key], result)
        document |= {"entities": entities, "relations": list(_relations(result, numbers, source.notes))}
    return with_columns(document, without(data, "id", key))


def _as_checked(annotation: Row) -> list[Row]:
    """Without the scores of the prediction that it began as. If that showed assertions, no mark means affirmed."""
    shown = (annotation.get("prediction") or {}).get("result") or []
    affirmed = any(item.get("affirmed") or ASSERTION_LABELS.keys() & (item.get("labels") or ()) for item in shown)
    return [{"affirmed": affirmed} | without(item, "score", "scores") for item in annotation["result"]]


def _regions(result: Sequence[Row]) -> list[Row]:
    return [item for item in result if item["type"] == "labels"]


def _text_key(data: Row, result: Sequence[Row]) -> str:
    """Only the project's config says which field was labelled, and an export lacks it."""
    if not (texts := {key: value for key, value in data.items() if isinstance(value, str) and key != "id"}):
        raise InputError("its data has no text")
    words = [region["value"].get("text") or "" for region in _regions(result)]
    if "text" in texts and (not words or any(word in texts["text"] for word in words)):
        return "text"
    return max(texts, key=lambda key: (sum(word in texts[key] for word in words), len(texts[key])))


def _entities(text: str, result: Sequence[Row]) -> tuple[list[Row], dict[str, int]]:
    """With the number of each region's entity. A region with several labels gives several."""
    about: dict[Any, Row] = defaultdict(dict)
    for item in result:
        name, value, own = item.get("from_name"), item.get("value") or {}, about[item.get("id")]
        if item["type"] == "textarea" and name == "concept":
            own["concept"] = next(iter(value["text"]), None)
        elif item["type"] in ("choices", "textarea") and "start" in value:
            prefix = "" if name == "attributes" else f"{name}="
            own.setdefault("attributes", []).extend(
                prefix + one for one in value["choices" if "choices" in value else "text"]
            )
    regions, entities, numbers = _regions(result), list[Row](), dict[str, int]()
    claims = [(one["value"]["start"], one["value"]["end"], one["value"].get("text")) for one in regions]
    for region, (start, end) in zip(regions, placed(text, claims), strict=True):
        numbers.setdefault(region.get("id", ""), len(entities))
        own = about[region.get("id")] | {"score": region.get("score")}
        entities += [entity_at(text, start, end, label) | own for label in region["value"].get("labels") or [None]]
    return entities, numbers


def _relations(result: Sequence[Row], numbers: dict[str, int], notes: Counter[str]) -> Iterator[Row]:
    for arrow in (item for item in result if item["type"] == "relation"):
        names, labels = [arrow["from_id"], arrow["to_id"]], arrow.get("labels") or []
        relation = ends(numbers, *(names[::-1] if arrow.get("direction") == "left" else names))
        relation["symmetric"] = arrow.get("direction") == "bi"
        marks = [ASSERTION_LABELS[label] for label in labels if label in ASSERTION_LABELS]
        if marks or arrow.get("affirmed"):
            relation["assertion"] = marks[0] if marks else "affirmed"
        if len(marks) == len(labels):
            notes[f"relations without a label, read as {UNLABELLED!r}"] += 1
        for label in [label for label in labels if label not in ASSERTION_LABELS] or [UNLABELLED]:
            yield relation | {"label": label, "score": (arrow.get("scores") or {}).get(label)}
