"""Puts the model, the routes and the gate behind a socket."""

import socket
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn

from modeling_klue_re.batching import WINDOW

from ..prediction import Model
from .app import build_app
from .batcher import Batcher
from .gate import Gate
from .limits import Limits

_GRACE_SECONDS = 20
_CPU_TURN = 64  # records or sentences: enough for a few full batches, and soon over


@contextmanager
def server_for(model: Model, limits: Limits, names: Collection[str] = ()) -> Iterator[uvicorn.Server]:
    """Clients may call it by an address, by this machine's name, or by one of `names`."""
    with Batcher(_CPU_TURN if model.model.device.type == "cpu" else WINDOW) as batcher:
        app = build_app(model, batcher, limits)
        app.add_middleware(Gate, limits, ["localhost", socket.gethostname(), *names])
        plain: dict[str, Any] = {"lifespan": "off", "ws": "none", "log_config": None, "access_log": False}
        yield uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=_GRACE_SECONDS, **plain))
