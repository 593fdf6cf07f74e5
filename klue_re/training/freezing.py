"""Leaves an encoder's lowest layers out of training. The backward pass then stops above them."""

from typing import Any

from torch import nn

from data_scripts import InputError


def freeze_lowest(encoder: Any, count: int) -> None:
    """The first `count` layers, and all that is no layer: the embeddings, and what the layers share."""
    depth = encoder.config.num_hidden_layers
    stacks = (one for one in encoder.modules() if isinstance(one, nn.ModuleList) and len(one) == depth)
    if (layers := next(stacks, None)) is None:
        raise InputError("--frozen_layers needs a backbone whose layers each have their own weights")
    if count > depth:
        raise InputError(f"--frozen_layers is {count}, and the backbone has only {depth} layers")
    encoder.requires_grad_(False)
    layers[count:].requires_grad_()
