"""Exports a model to ONNX, and checks the result against it."""

import logging
import warnings
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor, nn

from data_scripts import InputError, ReadOptions, Record, read_records
from data_scripts.named_datasets import SAMPLE
from modeling_klue_re import PairClassifier, PairTokenizer
from modeling_klue_re.pair_input import check_types

from .loading import load_classifier
from .model_folder import ONNX_FILE, is_exported, model_identity
from .onnx_model import import_onnx_runtime
from .progress import progress
from .training.run_folder import RunFolder, check_apart

logger = logging.getLogger(__name__)

_ROWS_COMPARED = 512
_ROWS_AT_A_TIME = 64
# An fp32 export may differ by rounding alone. In int8, a few rows that were close calls may change their label.
_LARGEST_GAP = 1e-3
_INT8_AGREEMENT, _INT8_MEAN_GAP = 0.95, 0.05


def export(
    name: str,
    output_dir: Path,
    rows: Any = None,
    *,
    int8: bool = False,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, float]:
    """Returns how closely the two agree on `rows`, which with `options` are whatever `read` takes."""
    import_onnx_runtime("onnx")
    check_apart(output_dir, [name])
    if (output_dir / "config.json").exists() and not (overwrite and is_exported(output_dir)):
        advice = "replace it with --overwrite_output_dir" if is_exported(output_dir) else "choose a new folder"
        raise InputError(f"--output_dir {output_dir} holds a model: {advice}")
    with RunFolder(output_dir, {"export_of": model_identity(name), "int8": int8}, overwrite=overwrite) as folder:
        model, tokenizer = load_classifier(name)
        model.eval().precision = "fp32"
        records = _rows_to_compare(rows, ReadOptions.of(**options), tokenizer, model)
        with folder.saving({}) as stage, TemporaryDirectory(dir=stage) as scratch:
            example = tokenizer(records[:2], padding=True, return_tensors="pt")
            _write_graph(model, example, stage, Path(scratch), int8=int8)
            tokenizer.save_pretrained(stage)
            model.config.auto_map = {"AutoConfig": model.config.auto_map["AutoConfig"]}
            model.config.save_pretrained(stage)
            agreement = _compare(model, load_classifier(str(stage), allow_export=True)[0], tokenizer, records)
            _refuse_disagreement(agreement, int8=int8, own_rows=rows is not None)
    logger.info(f"Saved the export in {output_dir}.")
    return agreement


def _rows_to_compare(rows: Any, options: ReadOptions, tokenizer: PairTokenizer, model: PairClassifier) -> list[Record]:
    types = tokenizer.entity_types
    if rows is not None:
        records = list(read_records(rows, options, labels="ignored", check=lambda row: check_types(row, types)))
        return records[:: -(-len(records) // _ROWS_COMPARED)]
    records = list(read_records(SAMPLE / "train.csv"))
    pairs = model.config.type_pairs or [[subject, object_] for subject in types for object_ in types]
    for record, (subject, object_) in zip(records, cycle(pairs)):
        record["subject_entity"]["type"], record["object_entity"]["type"] = subject, object_
    records[-1]["sentence"] += " ".join(record["sentence"] for record in islice(records, 100))  # one at full length
    return records


class _Positional(nn.Module):
    def __init__(self, model: PairClassifier, names: Sequence[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.model(**dict(zip(self.names, inputs, strict=True))).logits


def _write_graph(model: PairClassifier, example: Any, stage: Path, scratch: Path, *, int8: bool) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    names, traced = list(example), scratch / "traced.onnx"
    axes = {name: {0: "batch"} for name in (*names, "logits")}
    axes["input_ids"][1] = axes["attention_mask"][1] = "length"
    logger.info("Tracing the model.")
    try:
        # The tracer warns of each Python value that it meets. The comparison is what shows the graph to be right.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                _Positional(model, names).eval(),
                tuple(example.values()),
                str(traced),
                input_names=names,
                output_names=["logits"],
                dynamic_axes=axes,
                dynamo=False,
            )
    except RuntimeError as error:
        raise InputError(f"this model cannot be traced to ONNX: {str(error).splitlines()[0]}") from None
    # The weights lie in a second file, since one file holds at most 2 GB.
    if int8:
        logger.info("Quantizing.")
        logging.root.addHandler(sink := logging.NullHandler())  # or else its warnings set up the root logger
        try:
            options = {"per_channel": True, "reduce_range": True, "use_external_data_format": True}
            quantize_dynamic(traced, stage / ONNX_FILE, ["MatMul", "Gather"], **options)
        finally:
            logging.root.removeHandler(sink)
    else:
        onnx.save(onnx.load(traced), stage / ONNX_FILE, save_as_external_data=True, location=f"{ONNX_FILE}.data")


def _compare(
    model: PairClassifier, exported: PairClassifier, tokenizer: PairTokenizer, records: Sequence[Record]
) -> dict[str, float]:
    results = [
        torch.stack(
            [one.probabilities(records[first : first + _ROWS_AT_A_TIME], tokenizer) for one in (model, exported)]
        )
        for first in progress(range(0, len(records), _ROWS_AT_A_TIME), "comparing", unit="batches")
    ]
    expected, found = torch.cat(results, 1)
    gaps = (expected - found).abs().amax(1)
    return {
        "rows": len(records),
        "same_label": (expected.argmax(1) == found.argmax(1)).double().mean().item(),
        "mean_gap": gaps.mean().item(),
        "largest_gap": gaps.max().item(),
    }


def _refuse_disagreement(agreement: dict[str, float], *, int8: bool, own_rows: bool) -> None:
    _, same, mean, largest = agreement.values()
    if (same >= _INT8_AGREEMENT and mean <= _INT8_MEAN_GAP) if int8 else largest <= _LARGEST_GAP:
        return
    found = (
        f"{same:.1%} of labels are the same, and probabilities differ by {mean:.4f} on average, {largest:.4f} at most"
    )
    advice = f" Export without --int8{'' if own_rows else ', or compare on your own rows with --validation_file'}."
    raise InputError(f"the export disagrees with the model, so it is not kept: {found}.{advice if int8 else ''}")
