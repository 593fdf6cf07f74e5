"""The answers that have been paid for, in an SQLite file."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from data_scripts import InputError


class Answers:
    """Each is on disk as soon as it is put. Any thread or process may use the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._run("CREATE TABLE IF NOT EXISTS answers (request TEXT PRIMARY KEY, answer TEXT)")
        self.put("", None)  # a file that cannot be written must fail before anything is paid

    def get(self, request: str) -> Any:
        found = self._run("SELECT answer FROM answers WHERE request = ?", request)
        return json.loads(found[0]) if found else None

    def put(self, request: str, answer: Any) -> None:
        self._run("REPLACE INTO answers VALUES (?, ?)", request, json.dumps(answer))

    def _run(self, statement: str, *values: str) -> Any:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60, autocommit=True)) as database:
                return database.execute(statement, values).fetchone()
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"cannot keep the answers in {self.path}: {error}") from None
