"""Gives a model early exits, and measures on validation data what each way through them saves and costs."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import torch

from data_scripts.metrics.records import Scorer
from modeling_klue_re import RelationModel
from modeling_klue_re.base_config import Shortcut
from modeling_klue_re.base_model import F1_TOLERANCE
from modeling_klue_re.batching import token_batches, token_budget
from modeling_klue_re.encoder_projections import unchanging_weights

from ...progress import progress
from ..batches import Examples
from ..int8 import can_try_int8, in_int8

_THRESHOLDS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98)
_RESAMPLES = 200
_INT8_ROWS = 400

type Thresholds = list[float | None]


def plan_exits(layers: int, focus_layer: int | None) -> list[list[int]]:
    """One after each of the first four sixths of the layers. Its spans then go through another third."""
    depths = sorted({layers * sixth // 6 for sixth in range(1, 5)} - {0})
    return [[depth, depth + max(layers // 3, 1)] for depth in depths if depth < (focus_layer or layers)]


def measure_shortcuts(model: RelationModel, tokenizer: Any, rows: Examples, logits: np.ndarray) -> list[Shortcut]:
    """From the rows' `all_logits`: those that no other beats in both work and cost, and then the same in int8."""
    config, probabilities = model.config, torch.from_numpy(logits).softmax(-1).numpy()
    int8_cost = _int8_cost(model, tokenizer, rows, probabilities[-1])
    spans = model.spans(*torch.zeros(3, 1, 2, dtype=torch.long))[0].shape[1]
    found = _frontier(
        _try_routes(probabilities, rows.labels, config.negative_id, _Work(config, spans / rows.lengths.mean()))
    )
    if not np.isfinite(int8_cost):
        return found
    return found + [one | {"int8": True, "f1_cost": round(one["f1_cost"] + int8_cost, 2)} for one in found]


def describe(model: RelationModel) -> str:
    def saving(tolerance: float) -> str:
        shortcut = model.shortcut(tolerance)
        work, int8 = (shortcut["work"], shortcut["int8"]) if shortcut else (1, False)
        return f"{work:.0%} of its arithmetic{', in int8' * int8}"

    return f"By default the model does {saving(F1_TOLERANCE)}. With --f1_tolerance 1 it does {saving(1)}."


class _Work:
    """Arithmetic, in units of one layer over all of a row's tokens."""

    def __init__(self, config: Any, span_share: float) -> None:
        self.exits, layers = config.exits, config.encoder_config.num_hidden_layers
        self.focused = 3 * span_share  # a span attends at more expense than a token, and in smaller products
        self.last = [config.focus_layer, layers] if config.focus_layer else [layers - 1, layers + 1]

    def __call__(self, thresholds: Thresholds, leaves_by: np.ndarray) -> float:
        """As a share of the whole model's."""
        depths, tops = np.array([*self.exits, self.last]).T
        heads = (tops - depths) * self.focused
        tried = np.array([threshold is not None for threshold in (*thresholds, 0)])
        return float((depths + (heads * tried).cumsum())[leaves_by].mean() / (depths[-1] + heads[-1]))


def _routes(exits: int) -> Iterator[Thresholds]:
    """A run of neighbouring exits with one threshold, the last of which takes every row. The model's end is one too."""
    for first, last in combinations_with_replacement(range(exits + 1), 2):
        for threshold in _THRESHOLDS if first < last else (0.0,):
            yield ([None] * first + [threshold] * (last - first) + [0.0] + [None] * exits)[:exits]


def _try_routes(probabilities: np.ndarray, gold: np.ndarray, negative: int | None, work: _Work) -> Iterator[Shortcut]:
    """`probabilities` are `[exits + 1, rows, labels]`. Each route meets the same resamples as the whole model."""
    answers, confidence, rows = probabilities.argmax(-1), probabilities.max(-1), np.arange(len(gold))
    resamples = np.random.default_rng(0).poisson(size=(_RESAMPLES, len(gold))).astype(float)

    def f1(predicted: np.ndarray) -> np.ndarray:
        scorer = Scorer(gold, predicted, None, negative)
        return np.array([scorer(weights)["micro_f1"] for weights in (None, *resamples)])

    whole = f1(answers[-1])
    for thresholds in _routes(len(probabilities) - 1):
        least = np.array([np.inf if threshold is None else threshold for threshold in (*thresholds, 0)])
        leaves_by = (confidence >= least[:, None]).argmax(0)
        loss, *resampled = whole - f1(answers[leaves_by, rows])
        cost = round(max(float(loss + np.std(resampled)), 0.0), 2)
        yield Shortcut(thresholds=thresholds, int8=False, work=round(work(thresholds, leaves_by), 3), f1_cost=cost)


def _frontier(shortcuts: Iterator[Shortcut]) -> list[Shortcut]:
    kept: list[Shortcut] = []
    for one in sorted(shortcuts, key=lambda one: (one["f1_cost"], one["work"])):
        if not kept or one["work"] < kept[-1]["work"]:
            kept.append(one)
    return kept


def _int8_cost(model: RelationModel, tokenizer: Any, rows: Examples, exact: np.ndarray) -> float:
    """The points of F1 that the model itself expects to lose where int8 changes its answer.

    Those rows are near ties, so their labels would tell little but chance.
    """
    if not can_try_int8(model):
        return np.inf
    sample = np.random.default_rng(0).permutation(len(rows))[:_INT8_ROWS]
    with in_int8(model):
        answers = all_logits(model, tokenizer, rows, sample.tolist(), "trying int8")[-1].argmax(-1)
    regret = exact[sample].max(-1) - exact[sample, answers]
    return float(100 * regret.mean() / np.mean(rows.labels != model.config.negative_id))


@torch.no_grad()
@unchanging_weights()
def all_logits(
    model: RelationModel, tokenizer: Any, rows: Examples, chosen: Sequence[int], description: str
) -> np.ndarray:
    """Those of each exit and of the whole model, as `[exits + 1, chosen, labels]`."""
    config, device = model.eval().config, model.device
    found = np.empty((len(config.exits) + 1, len(chosen), len(config.labels)), np.float32)
    batches = token_batches(rows.lengths[list(chosen)].tolist(), token_budget(device))
    for batch in progress(batches, description, unit="batches"):
        inputs = tokenizer.pad([rows[chosen[at]] for at in batch], return_tensors="pt").to(device)
        output = model(**inputs, output_exits=True)
        found[:, batch] = torch.stack([*output.get("exit_logits", ()), output.logits]).float().cpu()
    return found
