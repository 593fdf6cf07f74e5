"""An Optuna search over the flags of one model."""

import logging
from hashlib import sha256
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState
from transformers import TrainerCallback

from data_scripts import InputError
from data_scripts.output import whole_file

from .flags import Flags, recipe_text
from .isolation import isolated
from .plan import Plan, inapplicable, make_plan
from .reporting import own_wandb_run
from .run import build_trainer, task_for
from .run_folder import differences, locked
from .steps import allow_enough_steps
from .summary import identity
from .trainer import Diverged

logger = logging.getLogger(__name__)

_RANDOM_TRIALS = 5
_SAVE_NOTHING = {"save_strategy": "no", "load_best_model_at_end": False, "push_to_hub": False}


@isolated()
def tune(flags: Flags, trials: int) -> dict[str, Any]:
    """Run the study in `output_dir` up to `trials` trials. The best is written as a recipe, and returned."""
    plan = make_plan(flags)
    if plan.args.world_size > 1 or plan.settings.num_folds or plan.settings.members:
        raise InputError("tune searches for one model in one process: leave out folds, members and other processes")
    task, folder = task_for(plan), Path(plan.args.output_dir)
    corpus = task.read()
    with locked(folder):
        study = _open_study(folder / "study.log", plan, identity(plan, corpus))
        left = trials - len(study.get_trials(states=(TrialState.COMPLETE, TrialState.PRUNED)))
        corpus = task.completed(corpus) if left > 0 else corpus

        def score(trial: optuna.Trial) -> float:
            name = {"output_dir": folder, "run_name": f"{folder}/trial-{trial.number}"}
            own = make_plan({**flags, **_space(trial, plan), **_SAVE_NOTHING, **name})
            allow_enough_steps(own, corpus)
            trainer = build_trainer(task_for(own), corpus)
            trainer.add_callback(best := _BestScore(trial))
            with own_wandb_run(own.args):
                trainer.train()
                if best.step != trainer.state.global_step:
                    trainer.evaluate()
            return best.score

        study.optimize(score, max(left, 0), catch=Diverged)
        if not study.get_trials(states=[TrialState.COMPLETE]):
            raise InputError("every trial diverged: lower --learning_rate")
        recipe = _write_recipe(folder, {**flags, **study.best_params, "output_dir": str(folder / "model")})
    logger.info(f"Train with the best settings: klue-re train {recipe}")
    return {plan.args.metric_for_best_model: study.best_value, "settings": study.best_params}


def _space(trial: optuna.Trial, plan: Plan) -> dict[str, Any]:
    rate, rows = plan.args.learning_rate, plan.args.per_device_train_batch_size
    trial.suggest_float("learning_rate", rate / 5, rate * 5, log=True)
    trial.suggest_categorical("per_device_train_batch_size", [max(rows // 2, 1), rows, 2 * rows])
    for flag, most in ("warmup_steps", 0.2), ("weight_decay", 0.1), ("label_smoothing_factor", 0.2):
        if flag not in inapplicable(plan.model_class):
            trial.suggest_float(flag, 0, most)
    return trial.params


class _BestScore(TrainerCallback):
    """A real run keeps its best checkpoint, so a trial counts by its best evaluation."""

    def __init__(self, trial: optuna.Trial) -> None:
        self.trial, self.step, self.seen = trial, 0, list[float]()

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: Any = None, **kwargs: Any) -> None:
        self.seen.append(metrics[f"eval_{args.metric_for_best_model}"])
        self.step, self.score = state.global_step, (max if args.greater_is_better else min)(self.seen)
        self.trial.report(self.score, len(self.seen))
        if self.step < state.max_steps and self.trial.should_prune():
            raise optuna.TrialPruned


def _open_study(log: Path, plan: Plan, run: dict[str, Any]) -> optuna.Study:
    if log.exists() and not b'{"op_code"'.startswith(log.read_bytes()[:10]):
        raise InputError(f"{log} is no study's log: choose another --output_dir")
    only_writer: Any = Lock()  # the folder is locked, and Optuna's own lock needs symbolic links
    storage = JournalStorage(JournalFileBackend(str(log), only_writer))
    if plan.settings.overwrite_output_dir and "tune" in optuna.get_all_study_names(storage):
        optuna.delete_study(study_name="tune", storage=storage)
    direction: Any = "maximize" if plan.args.greater_is_better else "minimize"
    pruner = optuna.pruners.MedianPruner(n_startup_trials=2)
    study = optuna.create_study(
        storage=storage, pruner=pruner, study_name="tune", direction=direction, load_if_exists=True
    )
    if changed := differences(study.user_attrs.get("run", run), run):
        raise InputError(f"{log.parent} holds a study that differs in {changed}: choose another --output_dir")
    study.set_user_attr("run", run)
    # A new seed on resuming, or the same random trials would come again.
    study.sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=plan.args.seed + len(study.trials))
    return study


def _write_recipe(folder: Path, flags: Flags) -> Path:
    """As `best.yaml`. If somebody else wrote or edited that, as `best-2.yaml`, and so on."""

    def signed(body: bytes) -> bytes:
        return f"# Written by klue-re tune, checksum {sha256(body).hexdigest()[:16]}\n".encode() + body

    def is_free(path: Path) -> bool:
        return not path.exists() or path.read_bytes() == signed(path.read_bytes().partition(b"\n")[2])

    paths = (folder / (f"best-{number}.yaml" if number > 1 else "best.yaml") for number in count(1))
    kept = {flag: value for flag, value in flags.items() if flag != "overwrite_output_dir"}
    with whole_file(path := next(filter(is_free, paths))) as file:
        file.write(signed(recipe_text(kept).encode()).decode())
    return path
