"""A run with few labels or none. It starts from an entailment model, and fits only the head."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedConfig

from data_scripts import Data, InputError
from data_scripts.errors import as_input_error, quote, suggest
from data_scripts.labels import is_negative
from data_scripts.ontology import Ontology, RelationType, read_ontology
from data_scripts.schema import UNTYPED
from modeling_klue_re import EntailmentConfig, EntailmentModel
from modeling_klue_re.base_config import inert
from modeling_klue_re.extraction_tagger import EntityTagger
from modeling_klue_re.pair_input import fits, spelled_as_in

from ...entailment import calibrate, clues_of, default_judge, from_schema, sample_of, types_to_find
from ...entity_types import load_tagger, tagger_for
from ...loading import plain_errors
from ...model_folder import model_identity
from ...word_list import read_word_lists
from ..corpus import Corpus
from ..plan import Plan
from ..run_folder import RunFolder, check_apart
from ..summary import data_facts, hub_name, shaping_flags
from .data import types_of
from .head_fitting import find_prototypes, fitted, out_of_fold
from .metric import RelationMetric
from .tagger_tuning import tuned_tagger
from .task import PairTask
from .unlabelled import unlabelled_pairs

logger = logging.getLogger(__name__)

FEW_PER_RELATION = 20
_MOST_ROWS = 10_000


class FewLabelTask(PairTask):
    reads_types = False  # any type will do, and so will none
    context = 0

    def how_to_find_entities(self) -> str | None:
        has_tagger = self.settings.ner_model or _inherited(self.plan, "tagger_config")
        return None if has_tagger else "add --ner_model, which is then tuned on your entities and saved with it"

    def unlabelled(self) -> Data | None:
        """They are read later, once the schema says which entities to find."""
        return None


def has_few_labels(plan: Plan) -> bool:
    """Whether the flags ask for an entailment model, or leave the choice open and the data is small."""
    settings = plan.settings
    if settings.teacher:
        return False
    if settings.schema_file is not None or settings.entailment_model or _inherited(plan, "schema"):
        if unused := shaping_flags(plan) - {"model_name_or_path", "model_revision"}:
            raise InputError(
                f"--{min(unused)} does not apply to an entailment model, of which only the head is fitted. "
                "To train an ordinary model with its help, use klue-re distill"
            )
        return True
    if shaping_flags(plan) or plan.model_class.reads != "records" or settings.train_file is None:
        return False
    data = FewLabelTask(plan).open(settings.train_file, "training")
    rows = list(islice(data.records(labels="required", quiet=True), _MOST_ROWS))
    counts = Counter(row["label"] for row in rows if not is_negative(row["label"], data.options.negative_label))
    if is_small := len(rows) < _MOST_ROWS and 0 < counts.total() <= FEW_PER_RELATION * len(counts):
        logger.info(
            f"{data} has only {counts.total():,} examples of {len(counts):,} relations, so the run starts from an "
            "entailment model. To train a backbone instead, name it with --model_name_or_path."
        )
    return is_small


def run_few_labels(plan: Plan) -> dict[str, Any]:
    """Save the model, and return its scores if there are labels to score it on."""
    settings, args, task = plan.settings, plan.args, FewLabelTask(plan)
    negative_label = None if settings.negative_label.lower() == "none" else settings.negative_label
    corpus = Corpus(train=[], validation=[], held_out=False, negative_label=negative_label)
    if settings.has_labels:
        corpus = task.read(whole=True)
    ontology = _ontology(plan, corpus)
    unlabelled = None if settings.unlabelled_file is None else task.open(settings.unlabelled_file, "unlabelled")
    start = settings.model_name_or_path if "model_name_or_path" in plan.given else None
    texts = [
        *dict.fromkeys(row["sentence"] for row in corpus.train[:200]),
        *(sample_of(unlabelled) if unlabelled else ()),
    ]
    judge = settings.entailment_model or start or default_judge(ontology, texts)
    ner_model = settings.ner_model or (start if _inherited(plan, "tagger_config") else None)
    labelled = task.sources()[0] if ner_model and settings.has_labels else None
    documents = list(labelled) if labelled and labelled.kind == "documents" else []
    check_apart(Path(args.output_dir), [judge, ner_model])
    identity: dict[str, Any] = {"schema": ontology.as_dict(), "negative_label": corpus.negative_label}
    identity |= {"judge": model_identity(judge), "revision": settings.model_revision}
    identity |= {"ner_model": ner_model and model_identity(ner_model), "ner_types": settings.ner_types}
    listed = read_word_lists(settings.word_list, ()) if settings.word_list is not None else ()
    identity["data"] = replace(corpus, unlabelled=[*(unlabelled or ()), *listed, *documents]).digest()
    with RunFolder(
        args.output_dir, identity, overwrite=settings.overwrite_output_dir, writes=args.should_save
    ) as folder:
        if folder.finished:
            return folder.finished["scores"]
        model, tokenizer = from_schema(ontology, judge, corpus.negative_label, settings.model_revision)
        if own := _own_tagger(ner_model, plan, ontology, documents) if ner_model else None:
            model.tagger, tokenizer.for_tagger = own.model, own.tokenizer
            model.config.tagger_config = inert(own.model.config.to_dict())
        if unlabelled:
            tagger = tagger_for(types_to_find(ontology), args.device, None, None, settings.word_list, own)
            corpus = replace(corpus, unlabelled=unlabelled_pairs(unlabelled, tagger))
        summary = data_facts(settings, corpus, corpus.train, corpus.validation or corpus.train)
        summary |= {"base_model": hub_name(judge), "card_settings": {"architecture": "entailment"}, "scores": {}}
        summary["ner_model"] = ner_model and hub_name(ner_model)
        with as_input_error():
            summary |= _fit(model.to(args.device), tokenizer, corpus)
        if args.should_save:
            with folder.saving(summary) as stage:
                for part in model, tokenizer:
                    part.save_pretrained(stage)
        args.distributed_state.wait_for_everyone()
    logger.info(f"Saved the model in {args.output_dir}.")
    return summary["scores"]


def _inherited(plan: Plan, key: str) -> Any:
    """From the config of the model that the run starts from, if that is an entailment model of ours."""
    if "model_name_or_path" not in plan.given:
        return None
    with plain_errors(name := plan.settings.model_name_or_path):
        config, _ = PreTrainedConfig.get_config_dict(name, revision=plan.settings.model_revision)
    return config.get(key) if config.get("model_type") == EntailmentConfig.model_type else None


def _own_tagger(name: str, plan: Plan, ontology: Ontology, documents: Sequence[Any]) -> EntityTagger:
    """The NER model to save. It keeps every type, if a relation takes any."""
    wanted = types_to_find(ontology)
    marked = {entity["type"] for document in documents for entity in document.get("entities", ())} - {UNTYPED}
    tagger = load_tagger(name, plan.settings.ner_types, () if marked else wanted, plan.args.device)
    named = [*dict.fromkeys([*ontology.entity_types, *sorted(marked)])]
    every = dict.fromkeys(spelled_as_in(one, named) for one in (*named, *tagger.types) if one)
    return tuned_tagger(tagger, documents, wanted or list(every))


def _ontology(plan: Plan, corpus: Corpus) -> Ontology:
    """The user's or an inherited one, which the labels must fit, or else what the labelled pairs show."""
    seen: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for record in corpus.train:
        if record["label"] != corpus.negative_label:
            seen[record["label"]].append(types_of(record))
    if (schema := plan.settings.schema_file or _inherited(plan, "schema")) is None:
        relations = {}
        for label, type_pairs in sorted(seen.items()):
            subject, object_ = (tuple(sorted(set(end))) if all(end) else () for end in zip(*type_pairs, strict=True))
            relations[label] = RelationType(label, subject=subject, object=object_)
        return read_ontology(Ontology(relations, {}).as_dict())
    ontology = read_ontology(schema)
    for label, type_pairs in seen.items():
        if not (relation := ontology.relations.get(label)):
            raise InputError(f"the label {quote(label)} is not in the schema{suggest(label, ontology.relations)}")
        for (subject_type, object_type), count in Counter(type_pairs).items():
            if not (fits(subject_type, relation.subject) and fits(object_type, relation.object)):
                logger.warning(
                    f"warning: {count:,} rows have {label} from {subject_type} to {object_type}, which the schema "
                    "rules out. They teach nothing, and the model will never give that answer."
                )
    return ontology


def _fit(model: EntailmentModel, tokenizer: Any, corpus: Corpus) -> dict[str, Any]:
    """Returns what the summary says of the scores."""
    head, labels = model.head, model.config.labels
    calibrate(model, tokenizer)
    if not (rows := [*corpus.train, *corpus.unlabelled]):
        return {}
    clues = clues_of(model, tokenizer, rows, "reading the pairs")
    head.centre = clues.entities[clues.odds.isfinite().any(1)].mean(0).nan_to_num()
    if corpus.unlabelled:
        find_prototypes(head, clues)
    if not corpus.train:
        return {}

    def gold_of(records: Sequence[Any]) -> torch.Tensor:
        return torch.tensor([labels.index(record["label"]) for record in records], device=model.device)

    clues, gold = clues.of(torch.arange(len(corpus.train))), gold_of(corpus.train)
    new = fitted(head, clues, gold)
    if corpus.validation:
        clues, gold = clues_of(model, tokenizer, corpus.validation, "validating"), gold_of(corpus.validation)
        logits, origin = new(clues), "of validation data"
    else:
        sentences = [row.get("augmented_from", row["sentence"]) for row in corpus.train]
        logits, origin = out_of_fold(head, clues, gold, sentences), "of training data, by cross-validation"
    metric = RelationMetric(model.config.negative_id, corpus.unreached[bool(corpus.validation)])
    before, after = (metric.scores(gold.cpu().numpy(), one.softmax(1).cpu().numpy()) for one in (head(clues), logits))
    logger.info(
        f"On the {len(gold):,} rows {origin}, micro-F1 is {before['micro_f1']:.1f} without the labels and "
        f"{after['micro_f1']:.1f} with them. The better is kept."
    )
    if is_better := after["micro_f1"] >= before["micro_f1"]:
        model.head = new
    return {"scores": after if is_better else before, "scored_on": origin}
