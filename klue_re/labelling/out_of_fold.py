"""For each labelled record, the probabilities of a model that never saw its sentence."""

import json
import logging
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from data_scripts import InputError, read
from data_scripts.ontology import is_schema, read_ontology
from data_scripts.output import whole_file
from data_scripts.rows.pairs import as_document
from data_scripts.schema import Row
from modeling_klue_re import BaseConfig, EntailmentConfig
from modeling_klue_re.base_registry import architecture_of

from ..api import train
from ..loading import load_config_and_tokenizer
from ..model_folder import model_identity, read_json, read_summary
from ..prediction import Model
from ..training.flags import Flags
from ..training.pairs.data import types_of
from ..training.splits import folds

logger = logging.getLogger(__name__)

type Chances = dict[str, float]
"""By label. It is empty if the model cannot judge the pair."""

_INHERITED = """
    architecture recurrent_layer focus_layer marker_style type_words pair_prefix question max_length language parser
    mask_share learning_rate head_learning_rate per_device_train_batch_size gradient_accumulation_steps
    num_train_epochs max_steps frozen_layers
"""


def flags_like(name: Any, given: Flags) -> dict[str, Any]:
    """How to train models like this one. A trained model knows its labels by heart, so they start where it started."""
    if is_schema(name):
        return {"schema_file": name, "architecture": None, **given}
    if not isinstance(config := load_config_and_tokenizer(name := str(name))[0], BaseConfig):
        return {"model_name_or_path": name, **given}
    if isinstance(config, EntailmentConfig):  # labels shape only its head, and each run fits a new one
        return {"model_name_or_path": name, "architecture": None, **given}
    recorded = read_summary(Path(name)).get("identity", {})
    flags = {flag: recorded[flag] for flag in _INHERITED.split() if recorded.get(flag) is not None}
    if model_class := architecture_of(config.model_type):
        flags["architecture"] = model_class.architecture
    if given.get("architecture") not in (None, flags.get("architecture")):
        flags = {}
    if "model_name_or_path" in given:
        return flags | dict(given)
    start = recorded.get("model_name_or_path")
    if not start or re.match("[0-9a-f]{64}", start):  # a local model is recorded by its digest
        raise InputError(f"{name} does not record which backbone it started from: give that as --model_name_or_path")
    return flags | {"model_name_or_path": start, "model_revision": recorded.get("model_revision"), **given}


def out_of_fold(records: Sequence[Any], flags: Flags, count: int, folder: Path, *, extracts: bool) -> list[Chances]:
    """Each fold's results are kept in `folder`, so that a stopped run goes on. Its model is not kept."""
    records = [record | {"guid": str(number)} for number, record in enumerate(records)]
    schema = read_ontology(flags["schema_file"]).as_dict() if "schema_file" in flags else None
    starts = [model_identity(flags[name]) for name in ("model_name_or_path", "entailment_model") if flags.get(name)]
    run = json.dumps([records, flags, count, schema, starts], default=str)
    folder /= sha256(run.encode()).hexdigest()[:16]
    negative, chances = flags["negative_label"], dict[str, Chances]()
    for number, (rest, held) in enumerate(folds(records, count), 1):
        place, results = folder / f"fold-{number}", folder / f"fold-{number}.json"
        if not results.exists():
            logger.info(f"Model {number} of {count}: {place}")
            model = train(_documents(rest, negative) if extracts else rest, output_dir=place, **flags)
            types = {name for record in rest for name in types_of(record)}
            held = [record for record in held if types.issuperset(types_of(record))]
            found = _extracted(model, held, negative) if extracts else [one["probs"] for one in model.predict(held)]
            with whole_file(results) as file:
                json.dump({record["guid"]: own for record, own in zip(held, found, strict=True)}, file)
            del model
            shutil.rmtree(place)
        chances |= read_json(results)
    return [chances.get(record["guid"], {}) for record in records]


def pair_of(record: Row) -> tuple[Any, ...]:
    return record["sentence"], *(_place(entity) for entity in as_document(record, "")["entities"])


def _place(entity: Row) -> tuple[Any, ...]:
    return *entity["spans"][0], entity["type"]


def _documents(records: Iterable[Any], negative_label: str) -> list[Row]:
    """One for each sentence, with the entities and relations of all its records."""
    entities: dict[str, dict[Any, Row]] = defaultdict(dict)
    relations: dict[str, list[Row]] = defaultdict(list)
    for record in records:
        pair, own = as_document(record, negative_label), entities[record["sentence"]]
        own |= {_place(entity): entity for entity in pair["entities"]}
        subject, object_ = (list(own).index(_place(entity)) for entity in pair["entities"])
        relations[pair["text"]] += [one | {"subject": subject, "object": object_} for one in pair["relations"]]
    return [{"text": text, "entities": [*own.values()], "relations": relations[text]} for text, own in entities.items()]


def _extracted(model: Model, records: Sequence[Any], negative_label: str) -> list[Chances]:
    """An extractor tells only each pair's likeliest labels."""
    chances: dict[Any, Chances] = defaultdict(dict)
    for document in model.extract(read(_documents(records, negative_label)), threshold=0):
        for one in document["relations"]:
            ends = (_place(document["entities"][one[role]]) for role in ("subject", "object"))
            chances[document["text"], *ends][one["label"]] = one["score"]
    found = (chances[pair_of(record)] for record in records)
    return [own and own | {negative_label: 1 - max(own.values())} for own in found]
