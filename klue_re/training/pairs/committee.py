"""Several runs on the same data, over folds, recipes or both, and their vote as one model."""

import logging
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from data_scripts import InputError, Record, prediction_row, write

from ...ensembles import build_ensemble
from ...model_folder import read_summary
from ..corpus import Corpus
from ..flags import Flags, read_recipe
from ..plan import Plan, make_plan
from ..run import run
from ..run_folder import RunFolder, check_apart
from ..settings import DATA_FLAGS
from ..splits import folds, originals
from ..summary import data_facts, identity
from .metric import SCORES, RelationMetric
from .negatives import MADE
from .task import PairTask, load_beside

logger = logging.getLogger(__name__)

_SHARED = (*DATA_FLAGS, "validation_share", "num_folds", "negative_label", "context_sentences")


class _Run(NamedTuple):
    member: str
    folder: Path
    held_out: list[Record]
    scores: dict[str, float]


def member_plans(plan: Plan, flags: Flags) -> dict[str, Plan]:
    """Each member's recipe under the run's own `flags`. Folds of a single recipe are one member without a name."""
    settings, members = plan.settings, {}
    shared = (*_SHARED, *(("dataset_name", "dataset_config_name") if settings.train_file is None else ()))
    for recipe in settings.members:
        if (name := Path(recipe).stem) in members:
            raise InputError("two of --members have the same name, and each needs a folder of its own")
        members[name] = member = make_plan(read_recipe(recipe) | dict(flags))
        member.args.take_hub_settings()
        if member.model_class.reads != plan.model_class.reads:
            raise InputError(f"the member {name} is an extractor, and only models that label pairs can vote")
        for flag in shared:
            if flag not in flags and getattr(member.settings, flag) != getattr(settings, flag):
                raise InputError(f"the member {name} has its own {flag}, but members share that: set it outside")
    return members or ({"": plan} if settings.num_folds else {})


def train_committee(plan: Plan, members: Mapping[str, Plan]) -> dict[str, Any]:
    """Train what is unfinished, save the vote, and return its scores with those of its parts."""
    settings, args, output_dir = plan.settings, plan.args, Path(plan.args.output_dir)
    for name, member in members.items():
        for path in output_dir, output_dir / name:
            check_apart(path, [member.settings.model_name_or_path, member.settings.teacher])
    typed, contexts = zip(*((task.reads_types, task.context) for task in map(PairTask, members.values())), strict=True)
    if len(set(contexts)) > 1:
        raise InputError("the members start from models with different contexts: give --context_sentences")
    corpus = PairTask(plan).read(typed=any(typed), context=contexts[0])
    parts = _parts(corpus, settings.num_folds)
    identities = {name: identity(member, corpus) for name, member in members.items()}
    options = {"overwrite": settings.overwrite_output_dir, "writes": args.should_save}
    with RunFolder(output_dir, identities.get("") or identities, **options) as folder:
        if folder.finished:
            return folder.finished["report"]
        args.distributed_state.wait_for_everyone()
        if args.should_save:
            folder.begin()
        runs: list[_Run] = []
        for name, member in members.items():
            for part_name, part in parts.items():
                own = replace(member, args=copy(member.args))
                own.args.output_dir = str(path := output_dir / name / part_name)
                logger.info(f"Model {len(runs) + 1} of {len(members) * len(parts)}: {path}")
                runs.append(_Run(name, path, part.validation, run(own, part, reuse=folder.resuming)))

        report, out_of_fold = _report(runs, corpus, args, folded=bool(settings.num_folds))
        if args.should_save:
            with folder.saving(_summary(plan, corpus, runs, report)) as stage:
                for saved in build_ensemble([one.folder for one in runs]):
                    saved.save_pretrained(stage)
                if settings.num_folds:
                    scored = zip(originals(corpus.train), out_of_fold.tolist(), strict=True)
                    given = (row for row in scored if row[0].get("source") != MADE)  # to match the user's file
                    write((prediction_row(*row, corpus.labels) for row in given), stage / "out_of_fold.jsonl")
        args.distributed_state.wait_for_everyone()
    logger.info(f"Saved their vote in {output_dir}.")
    return report


def _parts(corpus: Corpus, count: int | None) -> dict[str, Corpus]:
    if not count:
        return {"": corpus}
    fold = replace(corpus, held_out=True, unreached=(corpus.unreached[0],) * 2, outer_validation=corpus.validation)
    return {
        f"fold-{number}": replace(fold, train=rest, validation=held)
        for number, (rest, held) in enumerate(folds(corpus.train, count), 1)
    }


def _report(runs: Sequence[_Run], corpus: Corpus, args: Any, *, folded: bool) -> tuple[dict[str, Any], np.ndarray]:
    """The scores, and the out-of-fold probabilities."""
    labels, rows = corpus.labels, originals(corpus.train)
    names = list(dict.fromkeys(one.member for one in runs))
    out_of_fold, votes = np.zeros((len(rows), len(labels))), {}
    for one in runs:
        model = load_beside(one.folder, args)
        if folded:
            held = model.probabilities(one.held_out, labels, f"{one.folder}, out of fold")
            sentences = {row["sentence"] for row in one.held_out}
            out_of_fold[[row["sentence"] in sentences for row in rows]] += held / len(names)
        if corpus.validation:
            name = one.folder.relative_to(args.output_dir).as_posix()
            votes[name] = model.probabilities(corpus.validation, labels, f"{one.folder}, validation")

    def scores(records: Sequence[Any], probabilities: np.ndarray) -> dict[str, Any]:
        metric = RelationMetric(corpus.negative_id, corpus.unreached[records is corpus.validation])
        return metric.scores(np.array([labels.index(record["label"]) for record in records]), probabilities)

    def spread(name: str) -> dict[str, Any]:
        columns = {score: [one.scores[score] for one in runs if one.member == name] for score in SCORES}
        return {score: {"mean": np.mean(one), "std": np.std(one, ddof=1)} for score, one in columns.items()}

    report = scores(corpus.validation, np.mean([*votes.values()], 0)) if votes else scores(rows, out_of_fold)
    if votes:
        report["models"] = {name: scores(corpus.validation, vote) for name, vote in votes.items()}
    if folded:
        report["out_of_fold"] = scores(rows, out_of_fold)
        report["folds"] = {name: spread(name) for name in names} if any(names) else spread("")
    return report, out_of_fold


def _summary(plan: Plan, corpus: Corpus, runs: Sequence[_Run], report: dict[str, Any]) -> dict[str, Any]:
    summary = data_facts(plan.settings, corpus, corpus.train, corpus.validation or originals(corpus.train))
    if not corpus.validation:
        summary["scored_on"] = "of training data, each by the models that held it out and chose a checkpoint on it"
    elif plan.settings.num_folds:
        summary["scored_on"] = "of validation data"
    else:
        summary["scored_on"] = "that training left out, which also chose the checkpoints"
    members = [read_summary(one.folder) for one in {one.member: one for one in runs}.values()]
    if any(member["identity"].get("calibrate") for member in members):
        summary["scored_on"] += ". They calibrated the models too"
    cards = [{"backbone": member["base_model"] or "local", **member["card_settings"]} for member in members]
    card: dict[str, object] = {"models": len(runs), "folds": plan.settings.num_folds or 1}
    card |= {name: " / ".join(str(one.get(name)) for one in cards) for name in cards[0]}
    return summary | {"card_settings": card, "scores": {name: report[name] for name in SCORES}, "report": report}
