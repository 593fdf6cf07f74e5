"""What a run shows as it goes."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from transformers import TrainerCallback

from ..progress import progress_bar

logger = logging.getLogger(__name__)

_TIMINGS = ("runtime", "per_second", "preparation_time")


class Progress(TrainerCallback):
    """One bar, and one line for each evaluation. The stock callbacks print every log to stdout."""

    bar: Any = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if not args.disable_tqdm:
            self.bar = progress_bar("training", state.max_steps, "steps", done=state.global_step)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self.bar is not None:
            self.bar.update()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if "loss" in logs and self.bar is not None:
            self.bar.set_postfix(loss=logs["loss"], refresh=False)
        elif "loss" in logs:
            logger.info(f"Step {state.global_step:,} of {state.max_steps:,}: loss {logs['loss']:.4g}")

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: Any = None, **kwargs: Any) -> None:
        shown = (name for name in metrics if name.startswith("eval_") and not name.endswith(_TIMINGS))
        if self.bar is not None:
            self.bar.clear()
        scores = ", ".join(f"{name.removeprefix('eval_')} {metrics[name]:.3g}" for name in shown)
        logger.info(f"Step {state.global_step:,}, on validation: {scores}")

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self.bar is not None:
            self.bar.close()


@contextmanager
def own_wandb_run(args: Any) -> Iterator[None]:
    """`Trainer` leaves its run open, and the next fold or trial would log into it. A run that the user opened stays."""
    if "wandb" not in args.report_to:
        yield
        return
    import wandb

    is_ours, args.run_name = wandb.run is None, args.run_name or args.output_dir
    try:
        yield
    finally:
        if is_ours:
            wandb.finish()
