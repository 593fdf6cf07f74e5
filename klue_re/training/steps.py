"""Gives a run on little data enough steps to learn from."""

import logging
from itertools import islice
from math import ceil

from transformers import IntervalStrategy
from transformers.trainer_utils import SaveStrategy

from modeling_klue_re.text_sentences import sentence_spans

from .corpus import Corpus
from .plan import Plan

logger = logging.getLogger(__name__)

ENOUGH_STEPS = 100
_EVALUATIONS = 5


def allow_enough_steps(plan: Plan, corpus: Corpus) -> None:
    """Lengthen the run in its `args`, unless the user has set its length."""
    args = plan.args
    if not plan.given.isdisjoint({"max_steps", "num_train_epochs"}):
        return
    step_rows = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
    rows = islice((*corpus.train, *corpus.unlabelled), ENOUGH_STEPS * step_rows)
    count = sum(len(sentence_spans(row["text"])) if plan.model_class.reads == "documents" else 1 for row in rows)
    if (steps := ceil(ceil(count / step_rows) * args.num_train_epochs)) >= ENOUGH_STEPS:
        return
    logger.info(
        f"{args.num_train_epochs:g} epochs of so little data are {steps} steps, so the run takes {ENOUGH_STEPS}."
    )
    args.max_steps = ENOUGH_STEPS
    if plan.given.isdisjoint({"eval_strategy", "eval_steps", "save_strategy", "save_steps"}):  # epochs are too short
        args.eval_strategy, args.save_strategy = IntervalStrategy.STEPS, SaveStrategy.STEPS
        args.eval_steps = args.save_steps = ENOUGH_STEPS // _EVALUATIONS
