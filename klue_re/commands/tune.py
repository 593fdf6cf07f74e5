"""Search for training settings, and write the best as a recipe. Any option of `klue-re train` may follow."""

import logging
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from data_scripts import InputError
from data_scripts.output import check_output

from ..recipes import write_recipe
from . import train
from .options import require_extra
from .trainer_options import results_on_stdout

logger = logging.getLogger(__name__)


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(
        prog,
        f"{prog} [RECIPE] [--trials N] [--flag value ...]",
        description=__doc__,
        epilog="--output_dir gets the study, which the same command resumes, and best.yaml.",
        allow_abbrev=False,
    )
    parser.add_argument("--trials", type=int, default=20, metavar="N", help="in all (default: %(default)s)")
    own, rest = parser.parse_known_args(argv)
    if own.trials < 1:
        raise InputError("--trials must be at least 1")
    require_extra("tune", "optuna")
    settings, arguments = train.parse(rest, prog)
    arguments.take_hub_settings()

    from ..training.tuning import STUDY_FILE, tune

    folder = Path(arguments.output_dir)
    check_output(folder / "best.yaml", rest[:1])
    if (folder / "best.yaml").exists() and not ((folder / STUDY_FILE).exists() or settings.overwrite_output_dir):
        raise InputError(f"{folder} holds a best.yaml that no study wrote: choose another --output_dir")
    with results_on_stdout(arguments) as results:
        score, best = tune(settings, arguments, own.trials)
        chosen = [f"--{name}={value}" for name, value in (best | {"output_dir": folder / "model"}).items()]
        write_recipe(folder / "best.yaml", [*train.as_flags(rest), *chosen])
        results |= {arguments.metric_for_best_model: score, "settings": best}
    logger.info(f"Train with them: klue-re train {folder / 'best.yaml'}")
