"""An OpenAI-compatible endpoint. Nothing goes to any other host, and no key goes unless the user names it."""

import logging
import os
import threading
from collections.abc import Mapping
from time import monotonic
from typing import Any

import httpx2
import openai

from data_scripts import InputError

logger = logging.getLogger(__name__)

_RETRIES = 12  # their pauses outlast a limit that counts by the minute
_OWN_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length")
_FAULTS_OF_ONE_TEXT = (400, 413, 422)  # such as its length, or a content filter


class Rejected(InputError):
    """The endpoint will not take this request, but may take others."""


class Endpoint:
    """Threads share one, and with it the pace and any pause that the server asks for."""

    def __init__(self, url: str, api_key_env: str | None, requests_per_minute: float | None) -> None:
        self.url, self._key = _checked(url), _key_in(api_key_env)
        self._interval = 60 / requests_per_minute if requests_per_minute else 0.0
        self._turn, self._stopped = threading.Lock(), threading.Event()
        self._next_request = self._end_of_pause = 0.0
        self._told: set[int | None] = set()
        http = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=self.url.startswith("https:"),  # a proxy could read plain HTTP
            event_hooks={"request": [self._await_turn, self._sign]},
        )
        # The client never sees the key, so it cannot log it.
        self._client = openai.OpenAI(
            base_url=self.url, api_key="unused", http_client=http, max_retries=_RETRIES, on_retry=self._on_retry
        )

    def ask(self, request: Mapping[str, Any], parameters: Mapping[str, Any]) -> dict[str, Any]:
        """The answer's `content` and its `finish_reason`."""
        try:
            choice = self._client.chat.completions.create(**request, extra_body=parameters).choices[0]
            return {"content": choice.message.content, "finish_reason": choice.finish_reason}
        except openai.APIStatusError as error:
            said = " ".join(self._without_key(error.response.text).split())
            advice = ". Name the variable that holds a valid key with --api_key_env" * (error.status_code == 401)
            fault = Rejected if error.status_code in _FAULTS_OF_ONE_TEXT else InputError
            raise fault(f"{self.url} answered with status {error.status_code}: {said:.300}{advice}") from None
        except openai.APIConnectionError as error:
            raise InputError(f"cannot reach {self.url}: {self._without_key(str(error.__cause__ or error))}") from None
        except InputError:
            raise
        except (openai.APIError, AttributeError, LookupError, TypeError, ValueError):
            raise InputError(f"{self.url} did not answer with a chat completion. Does its path lack /v1?") from None

    def stop(self) -> None:
        """Requests under way finish, and no other begins."""
        self._stopped.set()

    def close(self) -> None:
        self._client.close()

    def _sign(self, request: httpx2.Request) -> None:
        """The client adds headers from OPENAI_* variables, which are not meant for whichever endpoint this is."""
        for name in [name for name in request.headers if name not in _OWN_HEADERS]:
            del request.headers[name]
        request.headers["user-agent"] = "klue-re"
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _await_turn(self, _: httpx2.Request) -> None:
        with self._turn:
            while (wait := max(self._next_request, self._end_of_pause) - monotonic()) > 0:
                if self._stopped.wait(wait):
                    break
            self._next_request = monotonic() + self._interval
        if self._stopped.is_set():
            raise InputError("the run has stopped")

    def _on_retry(self, retry: Any) -> None:
        if retry.status_code == 429:
            self._end_of_pause = max(self._end_of_pause, monotonic() + retry.planned_delay)
        if retry.status_code not in self._told:
            self._told.add(retry.status_code)
            cause = f"answers with status {retry.status_code}" if retry.status_code else "does not answer"
            logger.warning(f"{self.url} {cause}. Waiting, and trying again up to {_RETRIES} times.")

    def _without_key(self, text: str) -> str:
        """Some servers repeat a wrong key, and JSON may escape its slashes."""
        return text.replace("\\/", "/").replace(self._key, "[key]") if self._key else text


def _checked(url: str) -> str:
    """The messages do not repeat the address, since it may hold a key."""
    try:
        parts = httpx2.URL(url)
    except (httpx2.InvalidURL, TypeError):
        parts = httpx2.URL()
    if parts.scheme not in ("http", "https") or not parts.host:
        raise InputError("--endpoint must be an address such as http://127.0.0.1:8080/v1")
    if parts.userinfo or parts.query or parts.fragment:
        raise InputError("--endpoint must hold no password and no query. Give a key through --api_key_env")
    return str(parts).rstrip("/").removesuffix("/chat/completions")


def _key_in(variable: str | None) -> str:
    """The messages do not repeat the name, since it may be the key itself."""
    if variable is None:
        return ""
    if not (key := os.environ.get(variable, "").strip()):
        raise InputError("--api_key_env takes the name of an environment variable, and that one is not set")
    if not (key.isascii() and key.isprintable()):
        raise InputError("the variable that --api_key_env names holds characters that no key has")
    return key
