"""Each command's time and memory as its input grows, on a backbone too small to hide the rest."""

from functools import partial
from itertools import cycle, islice

from klue_re.cli import main

from .job import Job
from .race import measure, print_table, timed

_SIZES = (100, 32_000, 320_000)


def run(job: Job) -> None:
    records, rows = job.records(), []
    data, model, output = (str(job.folder / name) for name in ("rows.jsonl", "tiny_model", "predictions.jsonl"))
    files = [f"--validation_file={job.write('few.jsonl', records[:100])}", f"--output_dir={model}"]
    backbone = f"--model_name_or_path={job.random_backbone(width=16, layers=1)}"
    commands = {
        "train": [f"--train_file={data}", *files, backbone, "--overwrite_output_dir", "--num_train_epochs=1"],
        "predict": [model, data, f"--output_file={output}"],
        "score": [data, output],
        "convert": [data, f"--output_file={job.folder / 'converted.jsonl'}"],
    }
    for size in _SIZES:
        # Each repeat of a sentence gets its own ending, so that no cache flatters the large sizes.
        repeated = enumerate(islice(cycle(records), size))
        job.write("rows.jsonl", ({**row, "guid": str(n), "sentence": f"{row['sentence']} {n}"} for n, row in repeated))
        results = [measure(partial(timed, 1, partial(main, [name, *flags]))) for name, flags in commands.items()]
        rows.append([f"{size:,}", *(f"{1 / result.rate:.1f} s, {result.peak_gb:.2f} GB" for result in results)])
    print_table(["Rows", *commands], rows)
