"""Suggestions for Label Studio's tasks, in the terms of the project's own labelling config."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

from data_scripts import InputError, read
from data_scripts.formats.label_studio import ASSERTION_LABELS, fields_of, to_result
from data_scripts.schema import Row

from ..prediction import Model
from .batcher import Work
from .messages import Task
from .planning import plan_documents


class Project:
    """What a labelling config can show. Label Studio refuses a whole prediction that holds anything else."""

    def __init__(self, config: str) -> None:
        try:
            view = fromstring(config)
        except (ParseError, UnicodeError) as error:
            raise InputError(f"the labelling config is not XML: {error}") from None
        labelled = {control.get("toName") for control in view.iter("Labels")}
        text = next((one for one in view.iter("Text") if one.get("name", "") in labelled), None)
        if text is None:
            raise InputError("the labelling config needs a <Text> tag, and <Labels> that point to it")
        if text.get("valueType") == "url" or not text.get("value", "").startswith("$"):
            raise InputError('the <Text> tag must show a field of the task, as in value="$text": no link is fetched')
        self.to_name, self.field = text.attrib["name"], text.attrib["value"][1:]
        controls = {one.get("name"): one for one in view.iter() if one.get("toName") == self.to_name}
        self.control_of = {label: name for name, one in controls.items() for label in _values(one, "Label")}
        self.labels = _values(view, "Relation")
        self.attributes = _values(controls["attributes"], "Choice") if "attributes" in controls else set()
        self.has_concepts = "concept" in controls

    def lacking(self, model: Model) -> list[str]:
        """The model's entity types and relations that annotators will not see."""
        config = model.model.config
        types = getattr(model.tokenizer, "entity_types", None) or getattr(config, "entity_types", [])
        labels = [one for one in model.labels if one != getattr(config, "negative_label", None)]
        known = self.labels | self.control_of.keys()
        return [name for name in (*types, *labels, *ASSERTION_LABELS) if name not in known]

    def prediction(self, document: Row) -> Row:
        """A denial that cannot be marked is left out, or it would be suggested as a fact."""
        kept = [number for number, entity in enumerate(document["entities"]) if entity["type"] in self.control_of]
        numbers = {old: new for new, old in enumerate(kept)}
        entities = [self._shown(document["entities"][number]) for number in kept]
        unmarked = {assertion for mark, assertion in ASSERTION_LABELS.items() if mark not in self.labels}
        relations = [
            one | {role: numbers[one[role]] for role in ("subject", "object")}
            for one in document["relations"]
            if one["subject"] in numbers and one["object"] in numbers
            if one["label"] in self.labels and one["assertion"] not in unmarked
        ]
        result = to_result(document | {"entities": entities, "relations": relations}, to_name=self.to_name)
        for region in (item for item in result if item["type"] == "labels"):
            region["from_name"] = self.control_of[region["value"]["labels"][0]]
        scores = [one["score"] for one in (*entities, *relations) if "score" in one]
        return {"result": result, "score": fmean(scores) if scores else None}

    def _shown(self, entity: Row) -> Row:
        attributes = [name for name in entity["attributes"] if name in self.attributes]
        return entity | {"attributes": attributes} | ({} if self.has_concepts else {"concept": None})


def plan_tasks(model: Model, tasks: Sequence[Task], config: str, max_pairs: int, version: str) -> Work:
    project = Project(config)
    work = plan_documents(model, [_document(task, project.field, model.finds_entities) for task in tasks], max_pairs)

    def finish(results: list[Any]) -> list[Row]:
        return [project.prediction(document) | {"model_version": version} for document in work.finish(results)]

    return work._replace(finish=finish)


def _document(task: Task, field: str, from_text_alone: bool) -> Row:
    """A model that finds no entities relates those of the task's annotation, or else those of its prediction."""
    if field not in (fields := dict(fields_of(task["data"]))):
        present = ", ".join(fields)
        raise InputError(
            f"the config shows ${field:.60}, but task {task.get('id')} has only the fields {present!r:.200}"
        )
    row: Row = {"id": task.get("id"), "text": "" if fields[field] is None else str(fields[field])}
    if from_text_alone:
        return read([row])[0]
    [document] = read([{"data": row, "predictions": task.get("annotations") or task.get("predictions")}])
    return document | {"entities": document.get("entities", []), "relations": []}


def _values(parent: Element, tag: str) -> set[str]:
    """As results spell them."""
    return {one.get("alias") or one.get("value", "") for one in parent.iter(tag)}
