"""An extractor, from a text with one sentence a line to documents, against the encoder that it cannot do without."""

from functools import partial

import torch

from klue_re.loading import load_model
from modeling_klue_re.batching import pad, token_batches, token_budget
from modeling_klue_re.encoder_projections import unchanging_weights

from .job import Job
from .prediction import predict_file
from .race import DEVICE, Lap, race, timed


def _ours(job: Job, texts: list[str]) -> Lap:
    (job.folder / "text.txt").write_text("\n".join(texts), encoding="utf-8")
    (predict := partial(predict_file, job, job.model, "text.txt"))()
    return timed(len(texts), predict)


@torch.inference_mode()
@unchanging_weights()
def _bare(job: Job, texts: list[str]) -> Lap:
    model, tokenizer = load_model(job.model)
    encode, ids = model.to(DEVICE).encode, tokenizer(texts)["input_ids"]
    groups = token_batches(list(map(len, ids)), token_budget(model.device))
    batches = [pad([ids[row] for row in rows], model.device) for rows in groups]

    def encode_all() -> None:
        for tokens, mask in batches:
            encode(tokens, mask, mask)

    encode_all()
    return timed(len(texts), encode_all)


def run(job: Job) -> None:
    texts = job.data.read_text("utf-8").splitlines()[: job.rows]
    race(job, {"klue-re": partial(_ours, job, texts), "the encoder alone": partial(_bare, job, texts)}, "Sentences/s")
