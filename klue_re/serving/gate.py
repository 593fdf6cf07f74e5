"""Turns a request away before it costs anything: one from another web page, one too large, or one too many."""

import asyncio
import json
import logging
from collections.abc import Collection
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from fastapi import Request, Response
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from data_scripts import InputError

from .limits import Limits, Refusal, check_size

logger = logging.getLogger(__name__)

UPLOAD_SECONDS = 30
_LABEL_STUDIO = "heartex/"  # it hides the reason for a refusal, and sends its user to our log


def reply(content: Any, status: int = 200) -> Response:
    """Half of a UTF-16 character, which a client's column name may hold, goes back as the escape that it came as."""
    body = json.dumps(content, ensure_ascii=False).encode("utf-8", "backslashreplace")
    return Response(body, status, {"Retry-After": "1"} if status == 503 else None, "application/json")


class Gate:
    """Middleware that also answers for faulty input. `names` are what clients may call us, besides an address."""

    def __init__(self, app: ASGIApp, limits: Limits, names: Collection[str]) -> None:
        self._app, self._limits, self._names = app, limits, {name.lower() for name in names}
        self._requests = self._bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            self._check_sender(request.headers)
            await (self._admit(request, send) if request.method == "POST" else self._app(scope, receive, send))
        except (Refusal, InputError) as error:
            status = error.status if isinstance(error, Refusal) else 422
            if request.headers.get("user-agent", "").startswith(_LABEL_STUDIO):
                logger.warning(f"warning: refused Label Studio's request: {error}")
            await reply({"detail": str(error)}, status)(scope, receive, send)
        except ClientDisconnect:
            pass

    def _check_sender(self, headers: Headers) -> None:
        """Any web page can post to this machine, and read the answer if it points a name of its own here."""
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            raise Refusal(403, f"this server is not known as {host!r}. If it is, start it with --allow_host NAME")
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise Refusal(403, "other web pages may not call this server")

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ip_address(name))
        except ValueError:
            return False

    async def _admit(self, request: Request, send: Send) -> None:
        """Bytes count as they arrive, since a request need not declare them, and until it is answered."""
        limits, body = self._limits, bytearray()
        check_size(int(request.headers.get("content-length", 0)), limits.max_bytes, "bytes")
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise Refusal(415, "send JSON, with the header Content-Type: application/json")
        self._requests += 1
        try:
            self._check_load()
            try:
                async with asyncio.timeout(UPLOAD_SECONDS):
                    async for chunk in request.stream():
                        body += chunk
                        self._bytes += len(chunk)
                        check_size(len(body), limits.max_bytes, "bytes")
                        self._check_load()
            except TimeoutError:
                raise Refusal(408, f"the request did not arrive within {UPLOAD_SECONDS} seconds") from None
            await self._app(request.scope, _replay(bytes(body), request.receive), send)
        finally:
            self._requests -= 1
            self._bytes -= len(body)

    def _check_load(self) -> None:
        if self._requests > self._limits.max_requests or self._bytes > self._limits.max_held_bytes:
            raise Refusal(503, "the server is busy: try again shortly")


def _replay(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return again
