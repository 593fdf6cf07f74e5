"""Speed against F1: a klue-re model at each tolerance, beside stock classifiers that are cut to fewer layers.

Every model trains on the same tokens, in the same batches. What is finished in the folder is not trained again.
"""

import json
import os
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from string import ascii_lowercase
from sys import stderr
from typing import Any

from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, DataCollatorWithPadding

from klue_re.model_folder import read_json, read_summary
from klue_re.training.pairs.metric import RelationMetric

from . import prediction
from .job import LENGTHS, SMALL_BACKBONE, Job, command
from .race import ON_GPU, Lap, print_table, race
from .training import SameBatches, stock_arguments, stock_rows


@dataclass(frozen=True)
class Point:
    series: str
    setting: str
    micro_f1: float
    training_seconds: float
    lap: Callable[[], Lap]

    @property
    def name(self) -> str:
        return f"{self.series}, {self.setting}"


def _ours(args: Namespace, job: Job, flags: str) -> tuple[Path, list[Point]]:
    folder = args.folder / "_".join(["klue-re", *flags.replace("--", "").split()])
    files = {"train_file": args.train, "validation_file": args.validation, "model_name_or_path": args.model}
    schedule = {"learning_rate": args.learning_rate, "num_train_epochs": args.epochs, "eval_strategy": "no"}
    negative = f"--negative_label={args.negative_label}"
    command("train", negative, *args.flags.split(), *flags.split(), **files, **schedule, output_dir=folder)
    seconds = next(entry["train_runtime"] for entry in read_summary(folder)["history"] if "train_runtime" in entry)
    points = []
    for tolerance in args.tolerances:
        if not (found := folder.with_name(f"{folder.name}_{tolerance:g}.jsonl")).exists():
            command("predict", folder, args.test, negative, f1_tolerance=tolerance, output_file=found)
        (scores,) = command("score", args.test, found, negative)
        lap = partial(prediction.ours, job, folder, f"--f1_tolerance={tolerance}")
        points.append(Point(f"klue-re {flags}".strip(), f"tolerance {tolerance:g}", scores["micro_f1"], seconds, lap))
    return folder, points


def _stock(args: Namespace, job: Job, ours: Path, layers: int) -> list[Point]:
    """Each runtime is given the F1 of the stock model, which int8 would lower a little."""
    job = replace(
        job, folder=(folder := args.folder / f"stock_{layers}x{args.stock_epochs:g}"), model=str(folder / "backbone")
    )
    if not (result := read_json(folder / "result.json")):
        AutoModel.from_pretrained(args.model, num_hidden_layers=layers).save_pretrained(job.model)
        AutoTokenizer.from_pretrained(args.model).save_pretrained(job.model)
        with redirect_stdout(stderr):
            (folder / "result.json").write_text(json.dumps(result := _train_stock(args, job, ours)))
    prediction.write_input(job)
    return [Point(name, f"{layers} layers", **result, lap=lap) for name, lap in prediction.rivals(job).items()]


def _train_stock(args: Namespace, job: Job, ours: Path) -> dict[str, Any]:
    tokenizer, config = AutoTokenizer.from_pretrained(ours), read_json(ours / "config.json")
    labels = list(config["label2id"])
    train, test = (stock_rows(command("convert", path), tokenizer, labels) for path in (args.train, args.test))
    test.sort(key=lambda row: len(row["input_ids"]))
    attention: Any = {"attention_probs_dropout_prob": 0.0, "attn_implementation": "sdpa" if ON_GPU else "eager"}
    schedule = {"learning_rate": args.learning_rate, "num_train_epochs": args.stock_epochs, "warmup_steps": 0.1}
    trainer = SameBatches(
        AutoModelForSequenceClassification.from_pretrained(job.model, num_labels=len(labels), **attention),
        stock_arguments(job.folder / "run", save_strategy="no", **schedule),
        DataCollatorWithPadding(tokenizer),
        train,
        compute_metrics=RelationMetric(labels.index(negative) if (negative := config["negative_label"]) else None),
    )
    seconds = trainer.train().metrics["train_runtime"]
    return {"micro_f1": trainer.evaluate(test)["eval_micro_f1"], "training_seconds": seconds}  # type: ignore[arg-type]


def _plot(points: list[Point], rates: dict[str, float], path: Path) -> None:
    """Of the peers, only the fastest at each depth."""
    from matplotlib.figure import Figure

    lines: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    for point in sorted(points, key=lambda point: rates[point.name]):
        series = point.series if point.series.startswith("klue-re") else "the fastest peer"
        lines[series][point.setting] = rates[point.name], point.micro_f1
    axes = (figure := Figure((7.5, 4.2), layout="constrained")).subplots()
    for series, places in sorted(lines.items()):
        axes.plot(*zip(*places.values(), strict=True), "o-" if series.startswith("klue-re") else "s:", label=series)
        for setting, place in places.items():
            axes.annotate(setting.strip(ascii_lowercase), place, (4, 5), textcoords="offset points", size=8)
    axes.margins(0.08)
    axes.set(xlabel="Rows a second", ylabel="Micro-F1", xlim=(0, None))
    axes.legend(title="The numbers are tolerances, or layers", alignment="left", frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.tradeoff", description=__doc__)
    for name in "train", "validation", "test", "folder":
        parser.add_argument(name, type=Path)
    parser.add_argument("--model", default=SMALL_BACKBONE)
    parser.add_argument("--learning_rate", type=float, default=1.5e-4)
    parser.add_argument("--epochs", type=float, default=1)
    parser.add_argument("--stock_epochs", type=float, default=3, help="a stock head learns more slowly")
    parser.add_argument("--tolerances", type=float, nargs="+", default=[0.5, 0, 1, 2])
    parser.add_argument("--negative_label", default="no_relation")
    parser.add_argument("--flags", default="", help="for every klue-re model, such as its markers")
    parser.add_argument("--also", action="append", default=[], metavar="FLAGS", help="train another klue-re model so")
    parser.add_argument("--layers", type=int, nargs="*", default=[12, 6, 4], help="of the stock models")
    parser.add_argument("--rows", type=int, default=640, help="test rows to time; with 0, it only trains and scores")
    parser.add_argument("--length", choices=LENGTHS, default="mixed", help="which sentences to time")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=[], metavar="TEXT", help="contenders whose name holds a TEXT")
    args = parser.parse_args()

    os.environ.update(TQDM_DISABLE="1", TRANSFORMERS_VERBOSITY="error")
    args.folder.mkdir(parents=True, exist_ok=True)
    job = Job(args.test, args.model, args.rows, args.length, args.rounds, args.only, args.folder)
    prediction.write_input(job)
    models = dict(_ours(args, job, flags) for flags in ("", *args.also))
    stocks = (_stock(args, job, next(iter(models)), layers) for layers in args.layers)
    points = [point for group in (*models.values(), *stocks) for point in group]
    rows = ([point.name, f"{point.micro_f1:.2f}", f"{point.training_seconds:.0f}"] for point in points)
    print_table(["Contender", "Micro-F1", "Training, s"], rows)
    if args.rows:
        rates = race(job, {point.name: point.lap for point in points})
        _plot([point for point in points if point.name in rates], rates, args.folder / "tradeoff.png")


if __name__ == "__main__":
    main()
