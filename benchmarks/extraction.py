"""An extractor against the parts that it cannot do without, and against a model that takes one pass for each pair."""

import json
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

import torch

from data_scripts import read_documents
from data_scripts.metrics.alignment import TextLine, lines_of
from klue_re import prediction
from klue_re.cli import main
from modeling_klue_re import MajaModel
from modeling_klue_re.batching import pad, token_batches, token_budget
from modeling_klue_re.maja_parsing import load_parser

from .job import Job
from .race import Lap, measure, print_table, race, timed

_SIZES = (5_000, 50_000)
# The pair model takes this share of the sentences, or it would run for an hour.
_PAIR_MODEL_SHARE = 20


def _predict(job: Job, model: str | Path, source: Path, count: int, *, warm: bool = True) -> Lap:
    run = partial(main, ["predict", str(model), str(source), f"--output_file={job.folder / 'found.jsonl'}"])
    with patch.object(prediction, "load_model", cache(prediction.load_model)):
        if warm:
            run()
        return timed(count, run)


@torch.inference_mode()
def _bare(job: Job, texts: list[str]) -> Lap:
    """The packed encoder on ready-made batches, and for `maja` the parser too."""
    loaded = prediction.Model(job.model)
    model, tokenizer = loaded.model, loaded.tokenizer
    ids = tokenizer.backend_tokenizer.encode_batch(texts)
    groups = token_batches(list(map(len, ids)), token_budget(model.device))
    batches = [pad([ids[row].ids for row in rows], model.device) for rows in groups]

    def run() -> None:
        for tokens, mask in batches:
            model.encode(tokens, mask, mask).cpu()
        if isinstance(model, MajaModel):
            list(load_parser(model.config.parser)(texts))

    run()
    return timed(len(texts), run)


def _pair_model(job: Job) -> Path:
    """EntityFirst on the same encoder, after one step. It tries every pair."""
    folder = job.untrained_model("entity_first")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"type_pairs": None}))
    return folder


def _given(job: Job, name: str, lines: list[TextLine]) -> Path:
    rows = [
        {
            "text": line.text,
            "entities": [{"type": one["type"], "spans": line.relative(one["spans"])} for one in line.entities.values()],
        }
        for line in lines
    ]
    return job.write(name, rows)


def _text(job: Job, texts: list[str]) -> Path:
    (path := job.folder / "text.txt").write_text("\n".join(texts), encoding="utf-8")
    return path


def run(job: Job) -> None:
    lines = [line for document in read_documents(job.data) for line in lines_of(document)][: job.rows]
    texts = [line.text for line in lines]
    if job.only == ["growth"]:
        rows = []
        for size in _SIZES:
            source = _text(job, list(islice(cycle(texts), size)))
            result = measure(partial(_predict, job, job.model, source, size, warm=False))
            rows.append([f"{size:,}", f"{size / result.rate:.0f}", f"{result.peak_gb:.2f}"])
        print_table(["Sentences", "Seconds", "Peak memory, GB"], rows)
        return
    contenders = {
        "raw text": partial(_predict, job, job.model, _text(job, texts), len(texts)),
        "bare pass": partial(_bare, job, texts),
    }
    race(job, contenders, "Sentences/s")
    if not job.only:
        few = lines[::_PAIR_MODEL_SHARE]
        contenders = {
            "given entities": partial(_predict, job, job.model, _given(job, "all.jsonl", lines), len(lines)),
            "EntityFirst": partial(_predict, job, _pair_model(job), _given(job, "some.jsonl", few), len(few)),
        }
        race(job, contenders, "Sentences/s")
