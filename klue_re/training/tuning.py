"""An Optuna search through `Trainer.hyperparameter_search`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState
from transformers import set_seed

from data_scripts import InputError

from ..loading import load_pretrained
from .assembly import assemble, needs_types
from .data import load_corpus
from .run import build_trainer
from .run_folder import differences
from .settings import Settings
from .summary import identity
from .trainer import Diverged

STUDY_FILE = "study.log"
_RANDOM_TRIALS = 5
_ENDED = (TrialState.COMPLETE, TrialState.PRUNED)


def _space(trial: optuna.Trial, learning_rate: float) -> dict[str, Any]:
    return {
        "learning_rate": trial.suggest_float("learning_rate", learning_rate / 5, learning_rate * 5, log=True),
        "per_device_train_batch_size": trial.suggest_categorical("per_device_train_batch_size", [16, 32, 64]),
        "warmup_steps": trial.suggest_float("warmup_steps", 0, 0.2),
        "weight_decay": trial.suggest_float("weight_decay", 0, 0.1),
        "label_smoothing_factor": trial.suggest_float("label_smoothing_factor", 0, 0.2),
    }


def tune(settings: Settings, args: Any, trials: int) -> tuple[float, dict[str, Any]]:
    """Run the study in `output_dir` up to `trials` trials, and return the best one's score and flags."""
    if args.world_size > 1 or settings.num_folds or settings.members:
        raise InputError("tune searches for one model in one process: leave out folds, members and other processes")
    start = load_pretrained(settings.model_name_or_path)
    corpus = load_corpus(settings, typed=needs_types(settings, *start))
    log = Path(args.output_dir, STUDY_FILE)
    if settings.overwrite_output_dir:
        log.unlink(missing_ok=True)
    options, study = _open_study(log, identity(settings, args, corpus), args)
    done = len(study.get_trials(states=_ENDED))
    if done < trials:
        args.save_strategy, args.load_best_model_at_end = "no", False
        trainer, corpus = build_trainer(settings, args, corpus, deepcopy(start))
        centre, criterion = args.learning_rate, f"eval_{args.metric_for_best_model}"
        with ExitStack() as trial_scope, _needs_a_result():

            def new_model() -> Any:
                trial_scope.close()
                model, _ = assemble(settings, corpus, *deepcopy(start))
                model.precision = args.precision
                trial_scope.enter_context(trainer.active_vocabulary(model))
                set_seed(args.seed)  # as a real run does here, so that the recipe repeats its trial
                return model

            def best_so_far(metrics: dict[str, float]) -> float:
                """A real run keeps its best checkpoint, so a trial counts by its best evaluation."""
                seen = [entry[criterion] for entry in (*trainer.state.log_history, metrics) if criterion in entry]
                return max(seen) if args.greater_is_better else min(seen)

            trainer.model_init = new_model
            trainer.hyperparameter_search(
                lambda trial: _space(trial, centre),
                best_so_far,
                trials - done,
                backend="optuna",
                # A new seed on resuming, or the same random trials would come again.
                sampler=optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=args.seed + len(study.trials)),
                pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
                catch=(Diverged,),
                **options,
            )
    return study.best_value, study.best_params


@contextmanager
def _needs_a_result() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if "No trials are completed" not in str(error):
            raise
        raise InputError("every trial diverged: lower --learning_rate") from None


def _open_study(log: Path, run: dict[str, Any], args: Any) -> tuple[dict[str, Any], optuna.Study]:
    log.parent.mkdir(parents=True, exist_ok=True)
    storage = JournalStorage(JournalFileBackend(str(log)))
    direction = "maximize" if args.greater_is_better else "minimize"
    options: dict[str, Any] = {"storage": storage, "study_name": "tune", "direction": direction, "load_if_exists": True}
    study = optuna.create_study(**options)
    if changed := differences(study.user_attrs.get("run", run), run):
        raise InputError(f"{log.parent} holds a study that differs in {changed}: choose another --output_dir")
    study.set_user_attr("run", run)
    return options, study
