"""What a run needs in order to tell whether its model bears int8."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from modeling_klue_re import EncoderModel
from modeling_klue_re.encoder_onednn import quantized, works
from modeling_klue_re.encoder_packed import covers

# With fewer in the validation data, three or four of them would decide about half a point of F1.
FEWEST_RELATIONS = 500


def can_try_int8(model: EncoderModel) -> bool:
    is_packed = covers(model.eval().encoder, torch.ones(1, 1, device=model.device))
    return is_packed and model.dtype == torch.float32 and works(quantized, torch.float32)


@contextmanager
def in_int8(model: EncoderModel) -> Iterator[None]:
    with ExitStack() as restore:
        restore.callback(model.to, model.device)
        restore.callback(setattr, model, "precision", model.precision)
        model.cpu().precision = "int8"
        yield
