"""The packed encoder against a backbone's own code on one core in fp32: how far they differ, and their CPU time."""

import argparse
from collections.abc import Callable
from time import process_time
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from data_scripts import read_documents
from modeling_klue_re import RBertConfig, RBertModel
from modeling_klue_re.batching import pad
from modeling_klue_re.encoder_projections import unchanging_weights
from modeling_klue_re.text_sentences import split_document

from .race import print_table

_SENTENCES = 32

type Encode = Callable[[], Tensor]


def _timed(work: Encode) -> tuple[Tensor, float]:
    start = process_time()
    return work(), process_time() - start


def _gradient(model: Any, encode: Encode) -> Encode:
    def gradient() -> Tensor:
        states = encode()
        loss = (states * torch.randn(states.shape, generator=torch.Generator().manual_seed(0))).sum()
        return torch.cat([one.flatten() for one in torch.autograd.grad(loss, list(model.encoder.parameters()))])

    return gradient


def _compare(model: Any, rows: list[list[int]], *, train: bool = False, precision: str = "fp32") -> list[str]:
    ids, mask = pad(rows, model.device, model.encoder.config.pad_token_id)
    model.precision = precision
    ways = [lambda: model.encode(ids, mask, mask)[mask], lambda: model.encoder(ids, mask.long())[0][mask]]
    with torch.set_grad_enabled(train), unchanging_weights():
        model.encode(ids[:1, :8], mask[:1, :8], mask[:1, :8])  # lays out the weights
        (ours, our_time), (stock, stock_time) = (_timed(_gradient(model, way) if train else way) for way in ways)
    error = (ours - stock).norm() / stock.norm()
    return [f"{our_time:.1f}", f"{stock_time:.1f}", f"{stock_time / our_time:.2f}x", f"{error:.0e}"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.backbone", description=__doc__)
    parser.add_argument("model", help="a backbone")
    parser.add_argument("documents", help="in any format")
    parser.add_argument("--lengths", type=int, nargs="*", default=[512], help="of single long inputs, in tokens")
    args = parser.parse_args()
    torch.set_num_threads(1)
    encoder, tokenizer = AutoModel.from_pretrained(args.model), AutoTokenizer.from_pretrained(args.model)
    config_class: Any = RBertConfig
    model = RBertModel.from_encoder(config_class(encoder_config=encoder.config), encoder).eval()
    texts = [document["text"] for document in read_documents(args.documents, annotated=False)]
    sentences = [one.text for text in texts[:_SENTENCES] for one in split_document({"text": text})]
    rows = tokenizer(sentences[:_SENTENCES]).input_ids
    cases = {
        f"{len(rows)} sentences": _compare(model, rows),
        f"{len(rows)} sentences in int8": _compare(model, rows, precision="int8"),
        f"{len(rows)} sentences, with gradients": _compare(model, rows, train=True),
    }
    for length in args.lengths:
        row = tokenizer(" ".join(texts), truncation=True, max_length=length).input_ids
        cases[f"One text of {len(row):,} tokens"] = _compare(model, [row])
    header = ["Input", "Packed, CPU s", "Stock, CPU s", "Lead", "Relative difference"]
    print_table(header, ([name, *cells] for name, cells in cases.items()))


if __name__ == "__main__":
    main()
