"""An exported model, behind the interface of the one that it came from."""

import os
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from data_scripts import InputError
from modeling_klue_re import ClassifierConfig, PairClassifier
from modeling_klue_re.pair_classifier import Output

from .model_folder import ONNX_FILE

_NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"  # it is read once, on import


def import_onnx_runtime(*others: str) -> Any:
    """Also checks that the modules `others` are there."""
    if missing := [module for module in ("onnxruntime", *others) if not find_spec(module)]:
        advice = "pip install 'klue-re[onnx]'"
        if "onnxruntime" in missing and sys.version_info >= (3, 15):
            advice = f"onnxruntime has no build for Python 3.15 yet, so use Python 3.14 and {advice}"
        raise InputError(f"an ONNX model needs {' and '.join(missing)}: {advice}")
    with ExitStack() as restore:
        if _NO_TELEMETRY not in os.environ:
            os.environ[_NO_TELEMETRY] = "1"
            restore.callback(os.environ.pop, _NO_TELEMETRY)
        import onnxruntime
    onnxruntime.disable_telemetry_events()
    return onnxruntime


class OnnxClassifier(PairClassifier):
    """Runs on the CPU."""

    def __init__(self, config: ClassifierConfig, folder: Path) -> None:
        super().__init__(config)
        runtime = import_onnx_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        try:
            self.session = runtime.InferenceSession(folder / ONNX_FILE, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base class
            raise ValueError(str(error)) from None

    @property
    def device(self) -> torch.device:
        return torch.device("cpu")

    def forward(self, input_ids: Tensor, attention_mask: Tensor, **others: Tensor) -> Output:
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask, **others}
        (logits,) = self.session.run(
            None, {one.name: inputs[one.name].long().numpy() for one in self.session.get_inputs()}
        )
        return self.output(torch.from_numpy(logits), None, None)
