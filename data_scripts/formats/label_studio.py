"""Label Studio's tasks: its JSON export, and predictions for it to import."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from ..errors import InputError, quote
from ..output import write_json_list
from ..rows.columns import any_columns
from ..schema import Row, travelling_columns, with_columns
from . import Format, Items, Source, numbered
from .items import UNLABELLED, ends, entity_at, trimmed_cover, without
from .losses import Part
from .offsets import offset, placed

# Its relations have only labels, so a further one shows an assertion and lets an annotator change it.
ASSERTION_LABELS = {"(negated)": "negated", "(uncertain)": "uncertain"}
_LINK = re.compile(r"(?:(?:https?|s3|gs|azure-blob)://\S+|/data/(?:upload/|local-files/).+)")


class LabelStudio(Format):
    name = "label-studio"
    holds = ("documents", "texts")
    loses = (Part.GAPS, Part.EVIDENCE, Part.FIELDS, Part.NOTES)

    def detect(self, source: Source) -> bool:
        if source.annotated and any(_is_flat_export(names, source) for names in _headers(source)):
            raise InputError(
                "this is Label Studio's CSV or JSON-MIN export, which has no relations. Export as JSON instead"
            )
        task = _as_task(source.first_object)
        return isinstance(task.get("data"), dict) and task.keys().isdisjoint({"text", "sentence"})

    def read(self, source: Source) -> Items:
        return numbered(source.objects(), lambda row: _document(_as_task(row), source))

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        write_json_list(map(_task, rows), file)


def to_result(document: Row, from_name: str = "label", to_name: str = "text") -> list[Row]:
    """A prediction's `result`. The names are those of the labelling config's `Labels` and `Text` tags."""
    text, result = document["text"], []
    for number, entity in enumerate(document.get("entities", [])):
        start, end = trimmed_cover(text, entity)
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


def fields_of(data: Row | list[Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A task's values, under the names that a config gives them, such as `doc.body` or `pages[0]`."""
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        name = f"{prefix}[{key}]" if isinstance(key, int) else f"{prefix}.{key}" if prefix else key
        yield from fields_of(value, name) if isinstance(value, dict | list) else [(name, value)]


def _headers(source: Source) -> Iterable[Iterable[str]]:
    """The names of a table's columns or of a row's keys. In a JSON list, the first labelled task may come late."""
    if "id" in (first := source.first_object) and source.first_line.lstrip().startswith("["):
        return source.look_ahead()
    return [first or re.findall(r"\w+", source.first_line)]


def _is_flat_export(names: Iterable[str], source: Source) -> bool:
    """One whose tasks came with a subject and an object holds records."""
    if not {"annotation_id", "annotator", "lead_time"}.issubset(names):
        return False
    return not any(field.startswith(("entities", "object")) for field in any_columns(source.columns).find(tuple(names)))


def _as_task(row: Row) -> Row:
    """A storage saves each annotation with its task inside. Before 1.0, annotations were called completions."""
    if isinstance(row.get("task"), dict) and "result" in row:
        return row["task"] | {"annotations": [row]}
    return row | {"annotations": row["completions"]} if "completions" in row and "annotations" not in row else row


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
    key, text, result = _on_one_text(data, result, source)
    document = {"id": data.get("id", task.get("id")), source.columns.get("text", "text"): text}
    if done:
        entities, numbers = _entities(text, result, source.notes)
        document |= {"entities": entities, "relations": list(_relations(result, numbers, source.notes))}
    return with_columns(document, without(data, "id", key))


def _as_checked(annotation: Row) -> list[Row]:
    """Without the scores of the prediction that it began as. If that showed assertions, no mark means affirmed."""
    shown = (annotation.get("prediction") or {}).get("result") or []
    affirmed = any(item.get("affirmed") or ASSERTION_LABELS.keys() & (item.get("labels") or ()) for item in shown)
    return [{"affirmed": affirmed} | without(item, "score", "scores") for item in annotation["result"]]


def _regions(result: Sequence[Row]) -> list[Row]:
    """A taxonomy labels its span, unless it only adds to a region that has labels."""
    spans = [item for item in result if "start" in (item.get("value") or {})]
    labelled = {item.get("id") for item in spans if item["type"].endswith("labels")}
    return [
        item
        for item in spans
        if item["type"].endswith("labels") or (item["type"] == "taxonomy" and item.get("id") not in labelled)
    ]


def _choices(item: Row) -> list[Any]:
    """Of a taxonomy, each is a path."""
    chosen = item["value"].get("text" if item["type"] == "textarea" else item["type"]) or []
    return ["/".join(one) if isinstance(one, list) else one for one in chosen]


def _on_one_text(data: Row, result: Sequence[Row], source: Source) -> tuple[str, str, list[Row]]:
    """The labelled field's name and text, and the results that are not on another field."""
    regions, named = _regions(result), source.columns.get("text")
    if any("startOffset" in region["value"] for region in regions):
        raise InputError("its regions are on HyperText or Paragraphs, and only those on a Text tag can be read")
    if not (texts := {key: value for key, value in fields_of(data) if isinstance(value, str) and key != "id"}):
        raise InputError("its data has no text")
    keys = {tag: _text_key(texts, regions, tag, named) for tag in dict.fromkeys(one.get("to_name") for one in regions)}
    key = named or max(keys.values() or [_text_key(texts, [], None, None)], key=lambda key: len(texts[key]))
    elsewhere = {one.get("id") for one in regions if keys[one.get("to_name")] != key}
    kept = [
        one for one in result if elsewhere.isdisjoint(one[name] for name in ("id", "from_id", "to_id") if name in one)
    ]
    if lost := len(result) - len(kept):
        source.notes[f"regions and relations left out, since they are not on the field {key!r}"] += lost
    words = [one["value"].get("text") for one in _regions(kept)]
    if _LINK.fullmatch(texts[key]) and not any(word and word in texts[key] for word in words):
        raise InputError(f"its text is only a link, {quote(texts[key])}. Put the linked text in its place")
    return key, texts[key], kept


def _text_key(texts: dict[str, str], regions: Sequence[Row], tag: str | None, named: str | None) -> str:
    """The field that a Text tag shows. Only the project's config says which, and an export lacks it."""
    values = [one["value"] for one in regions if one.get("to_name") == tag and one["value"].get("text")]

    def fit(key: str) -> tuple[int, ...]:
        text = texts[key]
        in_place = sum(text.startswith(one["text"], offset(one["start"])) for one in values)
        found = len(values) if key == tag and _LINK.fullmatch(text) else sum(one["text"] in text for one in values)
        return found, in_place, key == tag != "text", key == named, key == "text", len(text)

    return max(texts, key=fit)


def _entities(text: str, result: Sequence[Row], notes: Counter[str]) -> tuple[list[Row], dict[str, int]]:
    """With the number of each region's entity. A region with several labels gives several."""
    regions, entities, numbers = _regions(result), list[Row](), dict[str, int]()
    about: dict[Any, Row] = {region.get("id"): {} for region in regions}
    taken = set(map(id, regions))
    for item in (item for item in result if item["type"] != "relation" and id(item) not in taken):
        name, own = item.get("from_name"), about.get(item.get("id"))
        if own is None or item["type"] not in ("choices", "textarea", "taxonomy"):
            notes[f"results of the type {item['type']!r} left out, since they label no entity"] += 1
        elif item["type"] == "textarea" and name == "concept":
            own["concept"] = next(iter(_choices(item)), None)
        else:
            prefix = "" if name == "attributes" else f"{name}="
            own.setdefault("attributes", []).extend(prefix + one for one in _choices(item))
    claims = [(one["value"]["start"], one["value"]["end"], one["value"].get("text")) for one in regions]
    for region, (start, end) in zip(regions, placed(text, claims), strict=True):
        numbers.setdefault(region.get("id", ""), len(entities))
        own = about[region.get("id")] | {"score": region.get("score")}
        entities += [entity_at(text, start, end, label) | own for label in _choices(region) or [None]]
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
