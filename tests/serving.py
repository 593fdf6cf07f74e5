"""A real server on loopback, and clients of it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from threading import Event, Thread

import pytest

from klue_re.serving.limits import Limits
from klue_re.serving.listening import listen
from klue_re.serving.server import server_for

JSON = {"Content-Type": "application/json"}


class Client:
    def __init__(self, port):
        self.port = port

    def connect(self):
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=60))

    def call(self, path, body=None, headers=JSON):
        """The status and the JSON of the answer."""
        with self.connect() as connection:
            content = json.dumps(body) if isinstance(body, dict | list) else body
            connection.request("GET" if body is None else "POST", path, content, headers)
            answer = connection.getresponse()
            return answer.status, json.load(answer)

    def predict(self, rows, **options):
        status, answer = self.call("/predict", {"rows": rows, **options})
        assert status == 200, answer
        return answer["results"]


@contextmanager
def serving(model, names=(), **limits):
    with listen("127.0.0.1", 0) as listener, server_for(model, Limits(**limits), names) as server:
        client = Client(listener.getsockname()[1])
        (thread := Thread(target=server.run, args=[[listener]])).start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def nearly(value):
    """The same, but for the rounding of its scores."""
    if isinstance(value, dict):
        return {name: nearly(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(nearly, value))
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


class Traffic:
    """Holds the model's thread, so that a test decides which requests wait together, and watches the batches."""

    def __init__(self, monkeypatch):
        from klue_re.serving import batcher, planning

        self.jobs, self.batches, self.held, self.free = [], [], Event(), Event()
        self.pool = ThreadPoolExecutor(40)
        self.free.set()
        submit, step = batcher.Batcher.submit, planning._Step.__call__

        def watched_submit(own, plan):
            self.jobs.append(job := submit(own, plan))
            return job

        def watched_step(own, items):
            self.batches.append(items)
            self.held.set()
            assert self.free.wait(60)
            return step(own, items)

        monkeypatch.setattr(batcher.Batcher, "submit", watched_submit)
        monkeypatch.setattr(planning._Step, "__call__", watched_step)

    def send(self, client, body):
        """Returns once the server has taken the request on."""
        before, answer = len(self.jobs), self.pool.submit(client.call, "/predict", body)
        wait_until(lambda: len(self.jobs) > before or answer.done())
        return answer

    @contextmanager
    def holding(self, client, rows):
        """Meanwhile the model is busy with the first turn of `rows`."""
        self.held.clear(), self.free.clear()
        try:
            answer = self.send(client, {"rows": rows})
            assert self.held.wait(60)
            self.batches.clear()
            yield answer
        finally:
            self.free.set()

    def together(self, client, bodies):
        with self.holding(client, bodies[0]["rows"][:1]):
            answers = [self.send(client, body) for body in bodies]
        return [answer.result() for answer in answers]
