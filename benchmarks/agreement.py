"""What the faster number formats cost a trained model."""

from statistics import mean

from .job import Job, command
from .race import print_table


def run(job: Job) -> None:
    found = {name: command("predict", job.model, job.data, precision=name) for name in ("fp32", "bf16", "int8")}
    rows = []
    for name, predictions in found.items():
        (scores,) = command("score", job.data, job.write("predictions.jsonl", predictions))
        same = mean(one["label"] == exact["label"] for one, exact in zip(predictions, found["fp32"], strict=True))
        rows.append([name, f"{same:.2%}", f"{scores['micro_f1']:.2f}", f"{scores['auprc']:.2f}"])
    print_table(["Precision", "Same label as fp32", "Micro-F1", "AUPRC"], rows)
