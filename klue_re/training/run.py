"""One training run of any architecture, from a plan to a saved model."""

from pathlib import Path

from transformers import set_seed

from data_scripts.errors import InputError, as_input_error

from .corpus import Corpus
from .extraction.task import ExtractionTask
from .pairs.self_training import TaughtTask
from .pairs.task import PairTask
from .plan import Plan
from .reporting import own_wandb_run
from .run_folder import RunFolder, check_apart
from .steps import allow_enough_steps
from .summary import identity, summarize
from .task import Task
from .trainer import HeadTrainer

_TASKS: dict[str, type[Task]] = {"records": PairTask, "documents": ExtractionTask}


def task_for(plan: Plan) -> Task:
    if plan.settings.schema_file is not None:
        raise InputError("a schema's model has no settings to vary: give the schema to klue-re train")
    return TaughtTask(plan) if plan.settings.teacher else _TASKS[plan.model_class.reads](plan)


def run(plan: Plan, corpus: Corpus | None = None, *, reuse: bool = False) -> dict[str, float]:
    """Train, or resume the same run, and return the saved model's validation scores.

    With `reuse`, a finished model of the same run is kept even under `overwrite_output_dir`.
    """
    task, settings, args = task_for(plan), plan.settings, plan.args
    check_apart(Path(args.output_dir), [settings.model_name_or_path, settings.teacher])
    corpus = corpus or task.read()
    allow_enough_steps(plan, corpus)
    with RunFolder(
        args.output_dir,
        identity(plan, corpus),
        overwrite=settings.overwrite_output_dir,
        keep_checkpoints=settings.keep_checkpoints,
        reuse=reuse,
        writes=args.should_save,
    ) as folder:
        if folder.finished:
            return folder.finished["scores"]
        trainer = build_trainer(task, corpus := task.completed(corpus))
        with own_wandb_run(args):
            return trainer.fit(folder, summarize(task, corpus, trainer), task.scores)


def build_trainer(task: Task, corpus: Corpus) -> HeadTrainer:
    set_seed(task.plan.args.seed)
    with as_input_error():  # the model's code refuses data that does not fit it with a ValueError
        return task.trainer(corpus)
