"""Time klue-re and its peers in turn, and print a Markdown table of rates and ratios."""

import os
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from .job import LENGTHS, SMALL_BACKBONE, Job

WORKS = {
    "train": "training",
    "predict": "prediction",
    "pipeline": "pipelines",
    "growth": "growth",
    "agreement": "agreement",
    "extract": "extraction",
    "serve": "serving",
    "interfaces": "interfaces",
    "gpu": "gpu",
}


def main() -> None:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("work", choices=WORKS)
    parser.add_argument(
        "data",
        type=Path,
        help="a labelled file, such as KLUE-RE's; for extract, a text; for serve and interfaces, either",
    )
    parser.add_argument(
        "--model",
        default=SMALL_BACKBONE,
        help="a backbone; for agreement, extract, serve and interfaces, a trained model",
    )
    parser.add_argument("--trained", type=Path, help="for predict: a model on that backbone, with its shortcuts")
    parser.add_argument("--rows", type=int, default=640, help="rows to time in each round")
    parser.add_argument("--length", choices=LENGTHS, default="mixed", help="which sentences to take")
    parser.add_argument("--rounds", type=int, default=2, help="each contender's best round counts")
    parser.add_argument("--only", nargs="+", default=[], metavar="TEXT", help="contenders whose name holds a TEXT")
    parser.add_argument("--folder", type=Path, help="keep converted models here, for the next run on this model")
    args = vars(parser.parse_args())

    os.environ.update(TQDM_DISABLE="1", TRANSFORMERS_VERBOSITY="error")
    benchmark = import_module(f"benchmarks.{WORKS[args.pop('work')]}")
    with TemporaryDirectory() as scratch:
        args["folder"] = args["folder"] or Path(scratch)
        job = Job(**args)
        job.folder.mkdir(parents=True, exist_ok=True)
        benchmark.run(job)


if __name__ == "__main__":
    main()
