"""Each command's time and memory as its input grows, on a backbone too small to hide the rest."""

from functools import partial
from itertools import cycle, islice

from transformers import AutoModel, AutoTokenizer, BertConfig

from klue_re.cli import main

from .job import Job
from .race import Lap, measure, print_table, timed

_SIZES = (100, 32_000, 320_000)


def _command(*argv: object) -> Lap:
    return timed(1, partial(main, list(map(str, argv))))


def run(job: Job) -> None:
    backbone, model, output = (job.folder / name for name in ("tiny", "tiny_model", "predictions.jsonl"))
    tokenizer = AutoTokenizer.from_pretrained(job.model)
    tokenizer.save_pretrained(backbone)
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    AutoModel.from_config(BertConfig(vocab_size=len(tokenizer), **shape)).save_pretrained(backbone)  # type: ignore[arg-type]

    records, rows = job.records(), []
    for size in _SIZES:
        # Each repeat of a sentence gets its own ending, so that no cache flatters the large sizes.
        repeated = enumerate(islice(cycle(records), size))
        data = job.write(
            "rows.jsonl", ({**row, "guid": str(n), "sentence": f"{row['sentence']} {n}"} for n, row in repeated)
        )
        training = ["--model_name_or_path", backbone, "--output_dir", model, "--overwrite_output_dir"]
        commands: dict[str, list[object]] = {
            "train": [
                "--train_file",
                data,
                "--validation_file",
                job.write("few.jsonl", records[:100]),
                *training,
                "--num_train_epochs=1",
            ],
            "predict": [model, data, "--output_file", output],
            "score": [data, output],
            "convert": [data, "--output_file", job.folder / "converted.jsonl"],
        }
        results = [measure(partial(_command, name, *flags)) for name, flags in commands.items()]
        rows.append([f"{size:,}", *(f"{1 / result.rate:.1f} s, {result.peak_gb:.2f} GB" for result in results)])
    print_table(["Rows", *commands], rows)
