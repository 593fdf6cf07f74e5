"""A `Trainer` that any of its checkpoints resumes exactly."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import Trainer, TrainerCallback

from data_scripts import InputError

from .run_folder import RunFolder

logger = logging.getLogger(__name__)


class ResumableTrainer(Trainer):
    def __init__(self, *args: Any, callbacks: list[TrainerCallback] | None = None, **kwargs: Any) -> None:
        super().__init__(*args, callbacks=[SaveEachEvaluation(), *(callbacks or [])], **kwargs)  # type: ignore[misc]

    def fit(self, folder: RunFolder, summary: dict[str, Any], scores: Iterable[str]) -> dict[str, float]:
        """Train or resume in `folder`, save the model there, and return its validation `scores`."""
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
        try:
            self.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
            metrics = self._final_metrics()
            results = {name: metrics[f"eval_{name}"] for name in scores}
            self.accelerator.wait_for_everyone()
            if self.args.should_save:
                folder.finish(
                    self.model, self.processing_class, summary | {"scores": results, "history": self.state.log_history}
                )
        except (OSError, SafetensorError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and "inline_container" not in str(error):  # `torch.save` could not write
                raise
            advice = "Once there is room, the same command resumes"
            raise InputError(f"cannot save in {folder.path}: {error}. {advice}") from None
        self.accelerator.wait_for_everyone()
        logger.info(f"Saved the model in {folder.path}.")
        return results

    def get_train_dataloader(self) -> Any:
        if not len(batches := super().get_train_dataloader()):
            raise InputError("the training data does not fill one batch, and --dataloader_drop_last leaves nothing")
        return batches

    def _final_metrics(self) -> dict[str, float]:
        """Those of the weights that the model now holds."""
        state = self.state
        holds_best = self.args.load_best_model_at_end and state.best_model_checkpoint
        step = state.best_global_step if holds_best else state.global_step
        logged = (entry for entry in state.log_history if entry["step"] == step and "eval_loss" in entry)
        return next(logged, None) or self.evaluate()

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
