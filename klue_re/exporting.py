"""Exports a model to ONNX, and checks the result against it."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from data_scripts import InputError
from modeling_klue_re import JointModel, PairClassifier
from modeling_klue_re.batching import pad

from .agreement import compare, inputs_to_compare, refuse_disagreement
from .loading import load_model, refuse_entailment
from .model_folder import HEADS_FILE, ONNX_FILE, is_exported, model_identity
from .onnx_model import import_onnx_runtime
from .training.run_folder import RunFolder, check_apart

logger = logging.getLogger(__name__)

_TOKEN_AXES = {0: "batch", 1: "length"}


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
        model, tokenizer = load_model(name)
        refuse_entailment(model, name)
        if not (isinstance(model, PairClassifier) or type(model) is JointModel):
            raise InputError(
                f"{name!r} is a {model.architecture} model, and only joint and the models that label pairs "
                "can be exported. klue-re predict runs it as it is"
            )
        model.eval().precision, model.f1_tolerance = "fp32", 0  # a graph takes no shortcut
        inputs = inputs_to_compare(model, tokenizer, rows, **options)
        with folder.saving({}) as stage, TemporaryDirectory(dir=stage) as scratch:
            if isinstance(model, PairClassifier):
                graph: _Graph = _Classifier(model, tokenizer(inputs[:2], padding=True, return_tensors="pt"))
            else:
                graph = _Encoder(model, model.prepare(inputs[:1], tokenizer)[0].ids[: tokenizer.model_max_length])
                heads = {key: value for key, value in model.state_dict().items() if not key.startswith("encoder.")}
                save_file(heads, stage / HEADS_FILE)
            _write_graph(graph, stage, Path(scratch), int8=int8)
            tokenizer.save_pretrained(stage)
            model.config.auto_map = {"AutoConfig": model.config.auto_map["AutoConfig"]}
            model.config.save_pretrained(stage)
            agreement = compare(model, load_model(str(stage), allow_export=True)[0], tokenizer, inputs)
            refuse_disagreement(agreement, int8=int8, own_rows=rows is not None)
    logger.info(f"Saved the export in {output_dir}.")
    return agreement


class _Graph(nn.Module):
    """The part of a model that is traced. It takes the values of `example`, in their order."""

    output: tuple[str, dict[int, str]]  # its name, and its axes of any size

    def __init__(self, model: Any, example: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.model, self.example = model, example


class _Classifier(_Graph):
    output = "logits", {0: "batch"}

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.model(**dict(zip(self.example, inputs, strict=True))).logits


class _Encoder(_Graph):
    """An extractor's later layers take shapes that depend on what the earlier ones found."""

    output = "last_hidden_state", _TOKEN_AXES

    def __init__(self, model: Any, ids: Sequence[int]) -> None:
        padded, mask = pad([ids, ids[:-1]], model.device)  # without padding, the trace might leave the mask out
        super().__init__(model, {"input_ids": padded, "attention_mask": mask.long()})

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.model.encode(input_ids, attention_mask, attention_mask)


def _write_graph(graph: _Graph, stage: Path, scratch: Path, *, int8: bool) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    names, traced, (output, output_axes) = list(graph.example), scratch / "traced.onnx", graph.output
    axes = {name: {0: "batch"} for name in names}
    axes |= {"input_ids": _TOKEN_AXES, "attention_mask": _TOKEN_AXES, output: output_axes}
    logger.info("Tracing the model.")
    try:
        # The tracer warns of each Python value that it meets. The comparison is what shows the graph to be right.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                graph.eval(),
                tuple(graph.example.values()),
                str(traced),
                input_names=names,
                output_names=[output],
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
