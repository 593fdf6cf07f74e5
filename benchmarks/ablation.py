"""One change at a time: one epoch on a fixed part of the training file, scored on the even-numbered dev rows."""

import os
import random
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .job import MARKER_STYLE, SMALL_BACKBONE, command, write_rows
from .race import print_table

BASELINE = (
    f"--model_name_or_path {SMALL_BACKBONE} --learning_rate 1.5e-4 --num_train_epochs 1 --marker_style {MARKER_STYLE} "
    "--architecture rbert --loss focal --optimizer adamw --head_learning_rate 1.5e-4"
)
CHANGES = (
    "--seed 42",
    "--seed 1",
    "--pair_prefix question",
    "--architecture entity_first",
    "--loss cross_entropy",
    "--loss cross_entropy --label_smoothing_factor 0.1",
    "--seed 2",
    "--marker_style typed_punctuation",
    "--marker_style typed_marker",
    "--architecture concat",
    "--architecture recent",
    "--optimizer adamp",
    "--marker_style punctuation",
    "--marker_style entity_marker",
    "--marker_style entity_replacement",
    "--marker_style none",
    *(f"--head_learning_rate 1.5e-3 --seed {seed}" for seed in (42, 1, 2)),
    "--head_learning_rate 1.5e-3 --per_device_train_batch_size 16",
)


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.ablation", description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("dev", type=Path)
    parser.add_argument("folder", type=Path, help="holds the models; finished runs are not repeated")
    parser.add_argument("--rows", type=int, default=6400, help="training rows")
    parser.add_argument("--workers", type=int, default=2, help="runs at a time, each on one thread")
    args = parser.parse_args()

    os.environ["OMP_NUM_THREADS"] = "1"
    args.folder.mkdir(parents=True, exist_ok=True)
    part = write_rows(args.folder / "part.jsonl", random.Random(0).sample(command("convert", args.train), args.rows))
    even = write_rows(args.folder / "even.jsonl", command("convert", args.dev)[::2])

    def train(change: str) -> list[str]:
        output = args.folder / "-".join(change.replace("--", "").split())
        flags = f"{BASELINE} {change}".split()
        (scores,) = command("train", *flags, train_file=part, validation_file=even, output_dir=output)
        return [f"`{change}`", f"{scores['micro_f1']:.1f}", f"{scores['auprc']:.1f}"]

    with ThreadPoolExecutor(args.workers) as pool:
        print_table(["Change", "Micro-F1", "AUPRC"], pool.map(train, CHANGES))


if __name__ == "__main__":
    main()
