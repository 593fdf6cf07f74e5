"""Gets an answer for each request: a kept one, or else a new one, which is then kept."""

import json
import logging
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from data_scripts import InputError

from ..progress import progress
from .answers import Answers
from .endpoint import Endpoint, Rejected
from .prompt import Answer, parsed

logger = logging.getLogger(__name__)

_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")  # a whole answer does not depend on them
_TRIAL = 10  # if this many fail from the start, so would the rest


@dataclass
class Asker:
    endpoint: Endpoint
    model: str
    parameters: Mapping[str, Any]
    kept: Answers
    retry_failed: bool
    _new: list[str] = field(default_factory=list)

    def answer_all(self, requests: Iterable[str], concurrency: int) -> dict[str, Answer | str]:
        """For each request, which is JSON, the answer or why there is none."""
        distinct, answers = list(dict.fromkeys(requests)), dict[str, Answer | str]()
        pool = ThreadPoolExecutor(concurrency)
        try:
            coming = pool.map(self._answer, distinct, buffersize=4 * concurrency)
            for request, answer in progress(zip(distinct, coming, strict=True), "labelling", len(distinct), "requests"):
                answers[request] = answer
                if len(answers) == min(_TRIAL, len(distinct)) and all(isinstance(one, str) for one in answers.values()):
                    advice = "To ask again, add --retry_failed."
                    raise InputError(f"no usable answer came in {len(answers)} requests: {answer}\n{advice}")
        finally:
            self.endpoint.stop()
            pool.shutdown(cancel_futures=True)  # those under way are paid for, so their answers are awaited
            logger.info(f"New answers: {len(self._new):,}. All are kept in {self.kept.path}, and not asked for again.")
        return answers

    def _answer(self, request: str) -> Answer | str:
        decisive = {name: value for name, value in self.parameters.items() if name not in _TOKEN_LIMITS}
        key = sha256(
            json.dumps([self.endpoint.url, self.model, decisive, request], sort_keys=True).encode()
        ).hexdigest()
        reply = self.kept.get(key)
        if reply is None or (self.retry_failed and isinstance(parsed(reply), str)):
            try:
                reply = self.endpoint.ask(json.loads(request) | {"model": self.model}, self.parameters)
            except Rejected as rejection:
                return str(rejection)
            self.kept.put(key, reply)
            self._new.append(key)
        return parsed(reply)
