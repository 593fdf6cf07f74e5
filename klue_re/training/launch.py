"""From flags to a saved model: one run, or a committee of runs."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..publishing import publish
from .flags import Flags
from .isolation import isolated
from .pairs.committee import member_plans, train_committee
from .pairs.few_labels import has_few_labels, run_few_labels
from .plan import make_plan
from .run import run

logger = logging.getLogger(__name__)


class Trained(NamedTuple):
    folder: Path
    scores: dict[str, Any]
    on_cpu: bool


@isolated()
def launch(flags: Flags) -> Trained:
    flags = {flag: list(one) if isinstance(one, Iterator) else one for flag, one in flags.items()}  # read twice
    plan = make_plan(flags)
    members = member_plans(plan, flags)
    hub, folder = plan.args.take_hub_settings(), Path(plan.args.output_dir)
    alone = run_few_labels if has_few_labels(plan) else run
    scores = train_committee(plan, members) if members else alone(plan)
    if hub and plan.args.process_index == 0:
        logger.info(f"Published at {publish(folder, hub.pop('repo_id') or folder.resolve().name, **hub)}")
    return Trained(folder, scores, plan.args.use_cpu)
