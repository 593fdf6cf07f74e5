"""The labels that are most likely to be wrong."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from data_scripts import Data, InputError, ReadOptions, stream
from data_scripts.metrics.joining import join_files
from data_scripts.ontology import is_schema
from data_scripts.reading import Table
from data_scripts.schema import Row
from modeling_klue_re import ARCHITECTURES

from ..pages.notebook import Rows
from ..prediction import Model
from ..training.flags import Flags, with_recipe
from ..training.settings import DATA_FLAGS
from ..training.splits import originals
from .next_labels import check_count
from .out_of_fold import Chances, flags_like, out_of_fold, pair_of

logger = logging.getLogger(__name__)

# A recipe may have these.
_NOT_FOR_A_FOLD = {*DATA_FLAGS, "dataset_name", "dataset_config_name", "output_dir", "num_folds", "push_to_hub"}


def wrong_labels(
    model: Model | str | Path,
    rows: Any,
    count: int = 100,
    *,
    num_folds: int = 3,
    work_dir: str | Path = "outputs/folds",
    recipe: str | Path | None = None,
    **flags: Any,
) -> Rows:
    """List the labels that are most likely to be wrong, as records with a `suggested_label` and a `doubt` up to 1.

    Each pair is judged by a model that was trained on the other folds. The same call resumes a run that was stopped.

    Args:
        model: a trained model, whose backbone and main settings those models get; or a backbone or a schema; or
            a file of out-of-fold predictions for `rows`, with which nothing is trained.
        rows: labelled records or documents, as `read` takes them.
        count: the most to list.
        num_folds: how many models to train.
        work_dir: holds each model while it trains, and then its predictions.
        recipe: as in `train`.
        flags: the options of `read`, and any flag of `klue-re train`.
    """
    check_count(count)
    name = model.name if isinstance(model, Model) else model
    data = stream(rows, **{one.name: flags.pop(one.name) for one in fields(ReadOptions) if one.name in flags})
    if not (records := [record for record in data.records() if record["label"]]):
        raise InputError(f"{data} has no labels to check")
    if not is_schema(name) and Path(name).is_file():
        if flags or recipe:
            raise InputError(f"{name} holds predictions, so nothing is trained and no training flag applies")
        chances = _predicted(Path(name), records := originals(records), data)
    else:
        chances = _trained(name, records, data, with_recipe(recipe, flags), num_folds, Path(work_dir))
    if unjudged := sum(not own for record, own in zip(records, chances, strict=True) if originals([record])):
        logger.warning(f"warning: {unjudged:,} pairs were not judged, for a rare entity type or a cut between them.")
    disputed = _disputed(records, chances, several_labels=data.kind == "documents")
    doubted = sorted(disputed, key=lambda record: -record["doubt"])
    logger.info(f"The models dispute {len(doubted):,} of {len(records):,} labels; listing {len(doubted[:count]):,}.")
    return Rows(doubted[:count])


def _predicted(file: Path, records: Sequence[Any], data: Data) -> list[Chances]:
    joined = join_files(Data(Table(str(data), records, is_read=True), data.options), file)
    if joined.probabilities is None:
        raise InputError(f"{file} has no probs, which this needs")
    return [dict(zip(joined.labels, row, strict=True)) for row in joined.probabilities.tolist()]


def _trained(name: Any, records: Sequence[Any], data: Data, given: Flags, count: int, folder: Path) -> list[Chances]:
    if not isinstance(count, int) or count < 2:
        raise InputError("--num_folds must be at least 2")
    flags = {"architecture": "joint"} if data.kind == "documents" else {}
    flags |= flags_like(name, given) | {"negative_label": data.options.negative_label}
    extracts = getattr(ARCHITECTURES.get(flags.get("architecture", "")), "reads", None) == "documents"
    if extracts and data.kind != "documents":
        raise InputError(f"{data} holds records, and an extractor trains on documents: add --architecture rbert")
    own = {flag: value for flag, value in flags.items() if flag not in _NOT_FOR_A_FOLD}
    return out_of_fold(records, own, count, folder, extracts=extracts)


def _disputed(records: Sequence[Any], chances: Sequence[Chances], *, several_labels: bool) -> Iterator[Row]:
    """The doubt is by how much another label beats the given one. Among `several_labels` of a pair, none is a rival."""
    given = defaultdict(set)
    pairs = [(one["source"], pair_of(one)) if several_labels else at for at, one in enumerate(records)]
    for pair, record in zip(pairs, records, strict=True):
        given[pair].add(record["label"])
    for pair, record, own in zip(pairs, records, chances, strict=True):
        best = max((label for label in own if label not in given[pair]), key=own.__getitem__, default="")
        if (doubt := own.get(best, 0) - own.get(record["label"], 0)) > 0:
            yield record | {"suggested_label": best, "doubt": doubt}
