"""A `Trainer` that any of its checkpoints resumes exactly. No other file uses what is private to `Trainer`."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from torch.utils.data import Sampler
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback

from data_scripts import InputError

from ..saving import writing_to
from .reporting import Progress
from .run_folder import RunFolder

logger = logging.getLogger(__name__)


class ResumableTrainer(Trainer):
    """A subclass may override `final_metrics` and `train_sampler`."""

    folder: RunFolder | None = None

    def __init__(self, *args: Any, callbacks: list[TrainerCallback] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, callbacks=[SaveEachEvaluation(), Progress(), *(callbacks or [])], **kwargs)  # type: ignore[misc]
        for printing in PrinterCallback, ProgressCallback:
            self.remove_callback(printing)

    def fit(self, folder: RunFolder, summary: dict[str, Any], scores: Iterable[str]) -> dict[str, float]:
        """Train or resume in `folder`, which is open, save the model there, and return its validation `scores`."""
        self.folder = folder
        given = self.args.resume_from_checkpoint
        chosen = Path(given) if given and given not in ("true", "True") else None
        if chosen and not (chosen / "trainer_state.json").is_file():
            raise InputError(f"--resume_from_checkpoint {chosen} is no checkpoint")
        self.accelerator.wait_for_everyone()
        if self.args.should_save:
            folder.begin(keep=chosen)
        self.accelerator.wait_for_everyone()
        if checkpoint := chosen or folder.last_checkpoint():
            logger.info(f"Resuming from {checkpoint}.")
        with writing_to(folder.path):
            self.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
        metrics = self.final_metrics()
        results = {name: metrics[f"eval_{name}"] for name in scores}
        self.accelerator.wait_for_everyone()
        if self.args.should_save:
            with folder.saving(summary | {"scores": results, "history": self.state.log_history}) as stage:
                for part in self.model, self.processing_class:
                    part.save_pretrained(stage)  # type: ignore[union-attr, operator]
        self.accelerator.wait_for_everyone()
        logger.info(f"Saved the model in {folder.path}.")
        return results

    def get_train_dataloader(self) -> Any:
        if not len(batches := super().get_train_dataloader()):
            raise InputError("the training data does not fill one batch, and --dataloader_drop_last leaves nothing")
        return batches

    def final_metrics(self) -> dict[str, float]:
        """Those of the weights that the model now holds."""
        state = self.state
        holds_best = self.args.load_best_model_at_end and state.best_model_checkpoint
        step = state.best_global_step if holds_best else state.global_step
        logged = (entry for entry in state.log_history if entry["step"] == step and "eval_loss" in entry)
        return next(logged, None) or self.evaluate()

    def train_sampler(self) -> Sampler[int] | None:
        """None leaves the choice to `Trainer`."""
        return None

    @property
    def rows_per_batch(self) -> int:
        """In one process. `--auto_find_batch_size` may have made it less than `args` say."""
        return self._train_batch_size

    def _get_train_sampler(self, train_dataset: Any = None) -> Sampler[int] | None:
        return self.train_sampler() or super()._get_train_sampler(train_dataset)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        args, state = self.args, self.state
        if not (self.folder and args.should_save):
            return super()._save_checkpoint(model, trial)
        # `Trainer` would remove the oldest of all folders with such a name, whoever made them.
        limit, args.save_total_limit = args.save_total_limit, None
        try:
            with self.folder.checkpoint(state.global_step, limit=limit, best=f"checkpoint-{state.best_global_step}"):
                return super()._save_checkpoint(model, trial)
        finally:
            args.save_total_limit = limit

    def _determine_best_metric(self, metrics: dict[str, float], trial: Any) -> bool:
        """Of equals the latest wins: a few validation rows cannot tell a half-trained model from a finished one."""
        if metrics.get(f"eval_{self.args.metric_for_best_model}") == self.state.best_metric:
            self.state.best_metric = None
        return super()._determine_best_metric(metrics, trial)

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        if not self.control.should_training_stop:  # a checkpoint that was saved at the last step has nothing left to do
            super()._run_epoch(*args, **kwargs)


class SaveEachEvaluation(TrainerCallback):
    """Evaluates, then saves, at most once a step.

    Any evaluated step can then be the best checkpoint, and no checkpoint precedes its own step's evaluation, which a
    resumed run would miss.
    """

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.epoch.is_integer() or control.should_training_stop:
            control.should_evaluate |= args.eval_strategy == "epoch" and args.eval_delay <= state.epoch
            control.should_save |= args.save_strategy == "epoch"
        control.should_save |= control.should_evaluate and args.save_strategy != "no"

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        saved = state.stateful_callbacks.get("TrainerControl", {}).get("args", {})
        control.should_training_stop = bool(state.global_step and saved.get("should_training_stop"))
        control.should_evaluate = control.should_save = False

    def on_epoch_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        control.should_evaluate = control.should_save = False
