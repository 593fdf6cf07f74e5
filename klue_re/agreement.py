"""How closely an export agrees with the model that it came from."""

from collections.abc import Iterator, Sequence
from itertools import batched, cycle, islice
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from data_scripts import InputError, ReadOptions, Record, read_records, stream
from data_scripts.errors import as_input_error
from data_scripts.named_datasets import SAMPLE
from modeling_klue_re import JointModel, PairClassifier, PairTokenizer
from modeling_klue_re.extraction import Extraction
from modeling_klue_re.pair_input import check_types
from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_words import Example

from .progress import progress

_ROWS_COMPARED = 512
_RECORDS_AT_A_TIME, _SENTENCES_AT_A_TIME = 64, 8
_ENTITIES_RELATED = 12  # of each sentence. A weak model finds hundreds, and pairs grow with the square
# An fp32 export may differ by rounding alone. In int8, a few rows that were close calls may change their label.
_LARGEST_GAP = 1e-3
_INT8_AGREEMENT, _INT8_MEAN_GAP = 0.95, 0.05


def inputs_to_compare(model: Any, tokenizer: Any, rows: Any, **options: Any) -> list[Any]:
    """Records, or for an extractor sentences, from all over `rows`. Without rows, the bundled sample's."""
    if isinstance(model, JointModel):
        inputs: list[Any] = _sentences(Extraction(model, tokenizer), rows, options)
    else:
        inputs = _records(model, tokenizer, rows, ReadOptions.of(**options))
    return inputs[:: -(-len(inputs) // _ROWS_COMPARED)]


def compare(model: Any, exported: Any, tokenizer: Any, inputs: Sequence[Any]) -> dict[str, float]:
    """A row is a record, or for an extractor a span of words or a pair of entities."""
    is_joint = isinstance(model, JointModel)
    batches = list(batched(inputs, _SENTENCES_AT_A_TIME if is_joint else _RECORDS_AT_A_TIME))
    tables: list[Tensor] = []  # each is [2 models, rows, labels]
    for batch in progress(batches, "comparing", unit="batches"):
        if is_joint:
            tables += map(_contested, _spans_and_pairs([model, exported], model.prepare(batch, tokenizer)))
        else:
            tables.append(torch.stack([one.probabilities(batch, tokenizer) for one in (model, exported)]))
    gaps = torch.cat([(expected - found).abs().amax(1) for expected, found in tables])
    same = torch.cat([expected.argmax(1) == found.argmax(1) for expected, found in tables])
    return {
        "rows": len(gaps),
        "same_label": same.double().mean().item(),
        "mean_gap": gaps.mean().item(),
        "largest_gap": gaps.max().item(),
    }


def refuse_disagreement(agreement: dict[str, float], *, int8: bool, own_rows: bool) -> None:
    _, same, mean, largest = agreement.values()
    if (same >= _INT8_AGREEMENT and mean <= _INT8_MEAN_GAP) if int8 else largest <= _LARGEST_GAP:
        return
    found = (
        f"{same:.1%} of labels are the same, and probabilities differ by {mean:.4f} on average, {largest:.4f} at most"
    )
    advice = f" Export without --int8{'' if own_rows else ', or compare on your own rows with --validation_file'}."
    raise InputError(f"the export disagrees with the model, so it is not kept: {found}.{advice if int8 else ''}")


def _records(model: PairClassifier, tokenizer: PairTokenizer, rows: Any, options: ReadOptions) -> list[Record]:
    types = tokenizer.entity_types
    if rows is not None:
        return list(read_records(rows, options, labels="ignored", check=lambda row: check_types(row, types)))
    records = list(read_records(SAMPLE / "train.csv"))
    pairs = model.config.type_pairs or [[subject, object_] for subject in types for object_ in types]
    for record, (subject, object_) in zip(records, cycle(pairs)):
        record["subject_entity"]["type"], record["object_entity"]["type"] = subject, object_
    records[-1]["sentence"] += " ".join(record["sentence"] for record in islice(records, 100))  # one at full length
    return records


def _sentences(extraction: Extraction, rows: Any, options: dict[str, Any]) -> list[Sentence]:
    data = stream(SAMPLE / "documents.jsonl") if rows is None else stream(rows, annotated=False, **options)
    texts = [document["text"] for document in data.documents(annotated=False)]
    with as_input_error():
        sentences = [sentence for text in texts for sentence in extraction.split({"text": text})]
    if not sentences:
        raise InputError(f"{data} has no text to compare on")
    if rows is None:  # without full stops, one is of nearly full length
        sentences.append(extraction.split({"text": " ".join(texts).replace(".", "")})[0])
    return sentences


@torch.inference_mode()
def _spans_and_pairs(models: Sequence[JointModel], examples: Sequence[Example]) -> Iterator[Tensor]:
    """Each model's probabilities, with that of no label first. All relate the entities that the first one finds."""
    first, states = models[0], [model.word_states(examples) for model in models]
    logits = torch.stack([model.score_spans(examples, words)[0] for model, words in zip(models, states, strict=True)])
    yield functional.pad(logits[..., :-1], (1, 0)).softmax(-1)
    entities = [own[:_ENTITIES_RELATED] for own in first.find_entities(examples, states[0])]
    if first.pairs and (real := first.pair_mask(entities)).any():
        scores = torch.stack(
            [model.score_pairs(examples, words, entities)[real] for model, words in zip(models, states, strict=True)]
        )
        yield torch.cat([1 - scores.amax(-1, keepdim=True), scores], -1)


def _contested(table: Tensor) -> Tensor:
    """Almost all spans and pairs are plainly nothing, which would hide any fault. The likeliest one always counts."""
    counts = table.argmax(-1).any(0)
    counts[table[0, :, 0].argmin()] = True
    return table[:, counts]
