"""The routes."""

import asyncio
import logging
from collections.abc import Callable
from functools import lru_cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline

from .. import __version__
from ..model_folder import data_files, digest
from ..prediction import Model
from .batcher import Batcher, Work
from .gate import reply
from .label_studio import Project, plan_tasks
from .limits import Limits, Refusal, check_size
from .messages import Health, Problem, Results, Rows, RowsOrTasks, Setup
from .planning import plan

logger = logging.getLogger(__name__)

_REFUSALS = {413: "The request is too large", 422: "The request is faulty", 503: "The server is busy"}


def build_app(model: Model, batcher: Batcher, limits: Limits) -> FastAPI:
    version = _version(Path(model.name))
    app = FastAPIOffline(redoc_url=None, title="klue-re", summary=f"The model {version}", version=__version__)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(Exception, _crashed)
    refusals: Any = {status: {"description": about, "model": Problem} for status, about in _REFUSALS.items()}
    example: Any = {"One row": {"value": {"rows": [_example_text(model)]}}}
    warn_once = lru_cache(maxsize=100)(logger.warning)  # Label Studio sets up again for every task

    @app.post("/predict", response_model=Results, responses=refusals)
    async def predict(request: Request, body: Annotated[RowsOrTasks, Body(openapi_examples=example)]) -> Response:
        """Label entity pairs, or find the entities and relations in texts, documents or Label Studio's tasks."""
        if isinstance(body, Rows):
            check_size(len(body.rows), limits.max_rows, "rows")
            work = partial(plan, model, max_pairs=limits.max_pairs, **dict(body))
        else:
            check_size(len(body.tasks), limits.max_rows, "rows")
            work = partial(plan_tasks, model, body.tasks, body.label_config, limits.max_pairs, version)
        return reply({"results": await _answer(request, batcher, work)})

    @app.get("/health")
    async def health() -> Health:
        """Answers even while the server is too busy for more rows."""
        return Health(status="UP", model_version=version, labels=model.labels, finds_entities=model.finds_entities)

    @app.post("/setup", tags=["Label Studio"], responses=refusals)
    async def setup(body: Setup) -> dict[str, str]:
        """Check a project's labelling config."""
        if lacking := Project(body.label_config).lacking(model):
            warn_once(f"warning: a labelling config lacks {', '.join(lacking)}, so those are not suggested.")
        return {"model_version": version}

    @app.post("/webhook", tags=["Label Studio"])
    async def webhook() -> dict[str, str]:
        """Label Studio reports its events here, and expects an answer. The server does not learn from them."""
        return {"status": "ignored"}

    return app


async def _answer(request: Request, batcher: Batcher, work: Callable[[], Work]) -> Any:
    """The model does no more for a client that hangs up."""
    answer = asyncio.wrap_future(batcher.submit(work))
    hang_up = asyncio.ensure_future(request.receive())
    hang_up.add_done_callback(lambda _: answer.cancel())
    try:
        return await answer
    except RecursionError:
        raise Refusal(422, "a row nests too deeply") from None
    except asyncio.CancelledError:
        raise Refusal(503, "the server is stopping") from None
    finally:
        hang_up.cancel()


async def _invalid(_: Request, error: Any) -> Response:
    """The stock answer would repeat the whole input."""
    fault = error.errors()[0]
    field = fault["loc"][-1] if len(fault["loc"]) > 2 or fault["type"] == "missing" else "the body"
    raise Refusal(422, f"{field!s:.80}: {fault['msg']}")


async def _crashed(_: Request, error: Exception) -> Response:
    return reply({"detail": f"the server failed with {type(error).__name__}, and its log has the cause"}, 500)


def _version(folder: Path) -> str:
    """It changes when a model is trained again in the same folder."""
    if files := data_files(folder):
        return f"{folder.resolve().name}-{sha256(' '.join(map(digest, files)).encode()).hexdigest()[:8]}"
    return folder.as_posix()


def _example_text(model: Model) -> str:
    if model.finds_entities:
        return "Ann Lee works at Acme."
    known = model.tokenizer.entity_types
    subject, object_ = (f":{one if one in known else known[0]}" if known else "" for one in ("PER", "ORG"))
    return f"<subj{subject}>Ann Lee</subj> works at <obj{object_}>Acme</obj>."
