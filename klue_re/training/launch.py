"""From flags to a saved model: one run, or a committee of runs."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

from ..publishing import publish
from .flags import Flags
from .isolation import isolated
from .pairs.committee import member_plans, train_committee
from .plan import make_plan
from .run import run

logger = logging.getLogger(__name__)


class Trained(NamedTuple):
    folder: Path
    scores: dict[str, Any]
    on_cpu: bool


@isolated()
def launch(flags: Flags) -> Trained:
    plan = make_plan(flags)
    members = member_plans(plan, flags)
    hub, folder = plan.args.take_hub_settings(), Path(plan.args.output_dir)
    scores = train_committee(plan, members) if members else run(plan)
    if hub and plan.args.process_index == 0:
        logger.info(f"Published at {publish(folder, hub.pop('repo_id') or folder.resolve().name, **hub)}")
    return Trained(folder, scores, plan.args.use_cpu)
