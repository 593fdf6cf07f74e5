"""Several runs on the same data, over folds, recipes or both, and their vote as one model."""

import logging
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from data_scripts import Record
from data_scripts.metrics.records import relation_scores
from data_scripts.predictions import write_predictions

from ..ensembles import build_ensemble
from ..loading import load_pretrained
from ..model_folder import read_summary
from ..prediction import Predictor
from .assembly import needs_types
from .data import Corpus, load_corpus
from .run import SCORES, train
from .run_folder import OUT_OF_FOLD, RunFolder, check_apart
from .settings import Settings
from .splits import folds, originals
from .summary import data_facts, identity

logger = logging.getLogger(__name__)

Members = Mapping[str, tuple[Settings, Any]]


class _Run(NamedTuple):
    member: str
    folder: Path
    held_out: list[Record]
    scores: dict[str, float]


def train_committee(settings: Settings, args: Any, members: Members) -> dict[str, Any]:
    """Train what is unfinished, save the vote, and return its scores with those of its parts.

    `settings` give the data and the folds. `members` name the recipes; without any, `settings` are the one recipe.
    """
    members, output_dir = members or {"": (settings, args)}, Path(args.output_dir)
    for name, (own, _) in members.items():
        for folder_path in output_dir, output_dir / name:
            check_apart(folder_path, [own.model_name_or_path, own.teacher])
    typed = [needs_types(own, *load_pretrained(own.model_name_or_path)) for own, _ in members.values()]
    corpus = load_corpus(settings, typed=any(typed))
    identities = {name: identity(*member, corpus) for name, member in members.items()}
    options = {"overwrite": settings.overwrite_output_dir, "writes": args.should_save}
    with RunFolder(output_dir, identities.get("") or identities, **options) as folder:
        return folder.finished["report"] if folder.finished else _train_members(folder, settings, args, members, corpus)


def _train_members(
    folder: RunFolder, settings: Settings, args: Any, members: Members, corpus: Corpus
) -> dict[str, Any]:
    parts, output_dir = _parts(corpus, settings.num_folds), folder.path
    args.distributed_state.wait_for_everyone()
    if args.should_save:
        folder.begin()

    runs: list[_Run] = []
    for name, (own, own_args) in members.items():
        for part_name, part in parts.items():
            run_args = copy(own_args)
            run_args.output_dir = str(path := output_dir / name / part_name)
            logger.info(f"Model {len(runs) + 1} of {len(members) * len(parts)}: {path}")
            runs.append(_Run(name, path, part.validation, train(own, run_args, part, reuse=folder.resuming)))

    report, out_of_fold = _report(runs, corpus, args, folded=bool(settings.num_folds))
    if args.should_save:
        with folder.saving(_summary(settings, corpus, runs, report)) as stage:
            for saved in build_ensemble([run.folder for run in runs]):
                saved.save_pretrained(stage)
            if settings.num_folds:
                scored = zip(originals(corpus.train), out_of_fold.tolist(), strict=True)
                write_predictions(stage / OUT_OF_FOLD, scored, corpus.labels)
    logger.info(f"Saved their vote in {output_dir}.")
    return report


def _parts(corpus: Corpus, count: int | None) -> dict[str, Corpus]:
    if not count:
        return {"": corpus}
    return {
        f"fold-{number}": replace(corpus, train=rest, validation=held, held_out=True)
        for number, (rest, held) in enumerate(folds(corpus.train, count), 1)
    }


def _report(runs: Sequence[_Run], corpus: Corpus, args: Any, *, folded: bool) -> tuple[dict[str, Any], np.ndarray]:
    """The scores, and the out-of-fold probabilities."""
    labels, rows = corpus.labels, originals(corpus.train)
    names = list(dict.fromkeys(run.member for run in runs))
    out_of_fold, votes = np.zeros((len(rows), len(labels))), []
    for run in runs:
        predictor = Predictor.load(str(run.folder), use_cpu=args.use_cpu)
        if folded:
            held = predictor.probabilities(run.held_out, labels, f"{run.folder}, out of fold")
            sentences = {row["sentence"] for row in run.held_out}
            out_of_fold[[row["sentence"] in sentences for row in rows]] += held / len(names)
        if corpus.validation:
            votes.append(predictor.probabilities(corpus.validation, labels, f"{run.folder}, validation"))

    def scores(records: Sequence[Record], probabilities: np.ndarray) -> dict[str, Any]:
        negative = labels.index(corpus.negative_label) if corpus.negative_label else None
        gold = [labels.index(record["label"] or "") for record in records]
        return relation_scores(gold, probabilities.argmax(1), probabilities, negative)

    def spread(name: str) -> dict[str, Any]:
        columns = {score: [run.scores[score] for run in runs if run.member == name] for score in SCORES}
        return {score: {"mean": np.mean(one), "std": np.std(one, ddof=1)} for score, one in columns.items()}

    report = scores(corpus.validation, np.mean(votes, 0)) if votes else scores(rows, out_of_fold)
    if votes:
        report["models"] = {
            run.folder.relative_to(args.output_dir).as_posix(): scores(corpus.validation, vote)
            for run, vote in zip(runs, votes, strict=True)
        }
    if folded:
        report["out_of_fold"] = scores(rows, out_of_fold)
        report["folds"] = {name: spread(name) for name in names} if any(names) else spread("")
    return report, out_of_fold


def _summary(settings: Settings, corpus: Corpus, runs: Sequence[_Run], report: dict[str, Any]) -> dict[str, Any]:
    summary = data_facts(settings, corpus)
    if not corpus.validation:
        summary["validation_rows"] = len(originals(corpus.train))
        summary["scored_on"] = "of training data, each by the models that held it out and chose a checkpoint on it"
    elif settings.num_folds:
        summary["scored_on"] = "of validation data"
    else:
        summary["scored_on"] = "that training left out, which also chose the checkpoints"
    members = [read_summary(run.folder) for run in {run.member: run for run in runs}.values()]
    cards = [{"backbone": member["base_model"] or "local", **member["card_settings"]} for member in members]
    card: dict[str, object] = {"models": len(runs), "folds": settings.num_folds or 1}
    card |= {name: " / ".join(str(one.get(name)) for one in cards) for name in cards[0]}
    return summary | {"card_settings": card, "scores": {name: report[name] for name in SCORES}, "report": report}
