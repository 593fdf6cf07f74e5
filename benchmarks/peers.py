"""A stock classifier on the same backbone, in each of the runtimes that people would deploy it in."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import get_ident
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from klue_re.onnx_model import import_onnx_runtime
from modeling_klue_re.pair_markers import STYLES

from .job import MARKER_STYLE, Job
from .race import DEVICE, DTYPE

Runtime = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From token ids and their mask to logits."""

LABELS = [f"relation_{number}" for number in range(30)]
_INPUTS = ["input_ids", "attention_mask"]


def marked_text(record: Any) -> str:
    style, text = STYLES[MARKER_STYLE], record["sentence"]
    if not record["subject_entity"]["type"]:
        style = style.untyped or style
    entities = (record["subject_entity"], style.subject), (record["object_entity"], style.object)
    for entity, marker in sorted(entities, key=lambda pair: -pair[0]["start_idx"]):
        opening = marker.opening.format(type=style.type_words.get(entity["type"] or "", entity["type"]))
        before, after = text[: entity["start_idx"]], text[entity["end_idx"] + 1 :]
        text = f"{before} {opening} {entity['word']} {marker.closing} {after}"
    return text


def classifier(job: Job, **settings: Any) -> Any:
    return AutoModelForSequenceClassification.from_pretrained(job.model, num_labels=len(LABELS), **settings).eval()


def compiled(model: Any) -> Any:
    model.compile(dynamic=True)
    return model


def stock(job: Job, streams: int = 1, *, torch_compile: bool = False) -> Runtime:
    torch.set_num_threads(torch.get_num_threads() // streams)
    model = classifier(job, dtype=DTYPE).to(DEVICE)
    model = compiled(model) if torch_compile else model

    @torch.inference_mode()
    def logits(ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return model(torch.from_numpy(ids).to(DEVICE), torch.from_numpy(mask).to(DEVICE)).logits.float().cpu().numpy()

    return logits


def openvino(job: Job, streams: int) -> Runtime:
    """It picks bf16 by itself where the hardware has it."""
    hints = (
        {"PERFORMANCE_HINT": "THROUGHPUT", "NUM_STREAMS": streams} if streams > 1 else {"PERFORMANCE_HINT": "LATENCY"}
    )
    model = _openvino().compile_model(job.folder / "openvino.xml", "CPU", hints)
    request = cache(lambda thread: model.create_infer_request())
    return lambda ids, mask: request(get_ident()).infer([ids, mask])[0]


def onnx_runtime(job: Job, streams: int, name: str) -> Runtime:
    options = (runtime := import_onnx_runtime()).SessionOptions()
    # By itself it counts cores that the process may not use.
    options.intra_op_num_threads = torch.get_num_threads() // streams
    session = runtime.InferenceSession(job.folder / name, options, providers=["CPUExecutionProvider"])
    return lambda ids, mask: session.run(None, dict(zip(_INPUTS, (ids, mask), strict=True)))[0]


def convert(job: Job) -> None:
    """Write the models that `openvino` and `onnx_runtime` load."""
    if (job.folder / "int8.onnx").exists():
        return
    import_onnx_runtime()
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    mask = torch.ones(2, 16, dtype=torch.int64)
    mask[1, 8:] = 0
    example = dict(zip(_INPUTS, (mask + 5, mask), strict=True))
    sizes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    program = torch.export.export(classifier(job), (), example, dynamic_shapes=dict.fromkeys(_INPUTS, sizes))
    _openvino().save_model(_openvino().convert_model(program), job.folder / "openvino.xml", False)

    exported: Path = job.folder / "exported.onnx"
    axes = {name: {0: "batch", 1: "length"} for name in _INPUTS}
    model = classifier(job, attn_implementation="eager")
    torch.onnx.export(model, (), exported, kwargs=example, input_names=_INPUTS, dynamic_axes=axes, dynamo=False)
    optimized = optimize_model(str(exported), "bert", model.config.num_attention_heads, model.config.hidden_size)
    print(f"ONNX Runtime fused {optimized.get_fused_operator_statistics()}", file=sys.stderr)
    optimized.save_model_to_file(str(job.folder / "fp32.onnx"))
    quantize_dynamic(job.folder / "fp32.onnx", job.folder / "int8.onnx", extra_options={"DefaultTensorType": 1})


def _openvino() -> Any:
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]  # without it, nothing is reported
    import openvino

    return openvino
