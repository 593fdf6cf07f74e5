"""Writes the reference pages from the code: `python docs/reference.py`."""

import inspect
import io
import os
import re
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import klue_re
from klue_re.cli import COMMANDS, main

_NOTE = "This page is generated from the code by `python docs/reference.py`."
_API = (
    "read",
    "write",
    "train",
    "load",
    "Model",
    "Model.predict",
    "score",
    "suggest",
    "wrong_labels",
    "label",
    "to_dataframe",
    "to_graph",
    "write_graph",
    "InputError",
)
_FOR_TRAINER = ("new_model", "FocalLoss", "RelationMetric")


def pages() -> dict[str, str]:
    commands = [f"```text\n{_help()}```", *(f"## klue-re {name}\n\n```text\n{_help(name)}```" for name in COMMANDS)]
    return {
        "api.md": "\n\n".join(["# The Python API", _NOTE, *map(_entry, (*_API, *_FOR_TRAINER))]) + "\n",
        "commands.md": "\n\n".join(["# The commands", _NOTE, *commands]) + "\n",
    }


def _help(*command: str) -> str:
    with (
        patch.dict(os.environ, COLUMNS="110", NO_COLOR="1"),
        redirect_stdout(io.StringIO()) as text,
        suppress(SystemExit),
    ):
        main([*command, "--help"])
    return text.getvalue()


def _entry(name: str) -> str:
    owner, _, member = name.rpartition(".")
    thing: Any = getattr(getattr(klue_re, owner) if owner else klue_re, member)
    about = re.sub(r"\n {8}", " ", inspect.getdoc(thing) or "")
    about = re.sub(r"(?m)^(Args|Attributes):$", lambda found: f"{found[1].replace('Args', 'Arguments')}:\n", about)
    about = re.sub(r"(?m)^ {4}(\w+): ", r"- `\1`: ", about)
    if name in ("Model", "InputError"):  # users get these, and do not make them
        return f"## {name}\n\n{about}"
    parameters = (one.replace(annotation=one.empty) for one in inspect.signature(thing).parameters.values())
    signature = inspect.Signature([one for one in parameters if one.name != "self"])
    return f"## {name}\n\n`{owner.lower() or 'klue_re'}.{member}{signature}`\n\n{about}"


if __name__ == "__main__":
    for file, page in pages().items():
        Path(__file__).with_name(file).write_text(page, "utf-8")
