"""An exported model, behind the interface of the one that it came from."""

import os
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from data_scripts import InputError
from modeling_klue_re import BaseModel, ClassifierConfig, JointConfig, JointModel, PairClassifier
from modeling_klue_re.pair_classifier import Output

from .model_folder import HEADS_FILE, ONNX_FILE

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


def load_export(config: Any, folder: Path) -> BaseModel:
    """It runs on the CPU."""
    return (OnnxJointModel if isinstance(config, JointConfig) else OnnxClassifier)(config, folder).eval()


class _Session(nn.Module):
    """Runs the graph. It takes those of the tensors given that it has inputs for."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        runtime = import_onnx_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        try:
            self.session = runtime.InferenceSession(folder / ONNX_FILE, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base class
            raise ValueError(str(error)) from None

    def forward(self, **inputs: Tensor) -> Tensor:
        wanted = {one.name: inputs[one.name].long().numpy() for one in self.session.get_inputs()}
        return torch.from_numpy(*self.session.run(None, wanted))


class OnnxClassifier(PairClassifier):
    def __init__(self, config: ClassifierConfig, folder: Path) -> None:
        super().__init__(config)
        self.graph = _Session(folder)

    @property
    def device(self) -> torch.device:
        return torch.device("cpu")

    def forward(self, input_ids: Tensor, attention_mask: Tensor, **others: Tensor) -> Output:
        return self.output(self.graph(input_ids=input_ids, attention_mask=attention_mask, **others), None, None)


class OnnxJointModel(JointModel):
    """The graph is the encoder. The layers on top of it run in torch."""

    def __init__(self, config: JointConfig, folder: Path) -> None:
        with torch.device("meta"):
            super().__init__(config)
        self.encoder = _Session(folder)
        self.encoder.config = config.encoder_config
        self.load_state_dict(load_file(folder / HEADS_FILE), assign=True)

    def encode(self, input_ids: Tensor, attention_mask: Tensor, wanted: Tensor, layers: int = 1) -> Tensor:
        return self.encoder(input_ids=input_ids, attention_mask=attention_mask)
