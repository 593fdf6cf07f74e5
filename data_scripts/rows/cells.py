"""A cell's value as text, a whole number or a structure, whichever format it came from."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Mapping
from itertools import batched
from math import isfinite
from typing import Any

from modeling_klue_re.schema import ASSERTIONS

from ..errors import InputError, quote

MAX_TEXT_LENGTH = 100_000
MAX_BRACKETS = 100
COMBINING = r"[\u0300-\u036f\u1160-\u11ff\u3099\u309a]"

# Plain NFC would also replace hanja and symbols that have a twin, which were never decomposed.
DECOMPOSED = re.compile(rf"(?s).{COMBINING}+")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_KEY = re.compile(r"""[{,]\s*['"](\w+)['"]\s*:""")
_QUOTED = re.compile(r"""(?s)\A(['"])(.*)\1\Z""")
_WHOLE_NUMBER = re.compile(r"\s*(-?\d{1,18})(?:\.0*)?\s*")


def as_text(value: object) -> str:
    """Empty for a missing value. A number is written as it was typed: 30, not 30.0."""
    if isinstance(value, str):
        if len(value) > MAX_TEXT_LENGTH:
            raise InputError(f"a text has {len(value):,} characters, and the limit is {MAX_TEXT_LENGTH:,}")
        return check_unicode(value)
    if value is None or value != value:
        return ""
    if isinstance(value, list | dict | bytes):
        raise InputError(f"expected text, but found a {type(value).__name__} value")
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def check_unicode(text: str) -> str:
    if _SURROGATE.search(text):
        raise InputError(f"{quote(text)} holds half of a UTF-16 character")
    return text


def clean(text: str) -> str:
    """With composed letters and Unix line ends."""
    if not unicodedata.is_normalized("NFC", text):
        text = DECOMPOSED.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), text)
    return text.replace("\r\n", "\n")


def as_name(value: object) -> str | None:
    """An id, label or type: space around it means nothing."""
    if type(value) is str and len(value) <= MAX_TEXT_LENGTH and value.isascii() and value.isprintable():
        return value.strip() or None  # nearly every name, at a fraction of the cost
    return None if value is None else clean(as_text(value)).strip() or None


def as_integer(value: object) -> int | None:
    if type(value) is int:
        return value
    match = _WHOLE_NUMBER.fullmatch(as_text(value))
    return int(match[1]) if match else None


def as_assertion(value: object) -> Any:
    if (name := (as_name(value) or "").lower()) and name not in ASSERTIONS:
        raise InputError(f"the assertion is {quote(value)}, not {', '.join(ASSERTIONS)} or empty")
    return name or None


def is_true(value: object) -> bool:
    return value is not None and as_text(value).strip().lower() in ("true", "1")


def plain(value: Any) -> Any:
    """As JSON can hold it, whichever library's value it was."""
    if value is None or type(value) in (int, bool):
        return value
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", str(value))
    if isinstance(value, Mapping):
        return {str(name): plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if (value != value) is not False:  # NaN, and pandas's NA
        return None
    return value if isinstance(value, float) and isfinite(value) else str(value)


def parse_entity(cell: str) -> Any:
    """A dict, which people also put together from strings, without quotes around its values."""
    try:
        return parse_literal(cell)
    except InputError:
        before, *parts = _KEY.split(cell.strip().removesuffix("}"))
        if before or not parts or sum(map(cell.count, "([{")) > MAX_BRACKETS:
            raise
        return {key: _QUOTED.sub(r"\2", value.strip()) for key, value in batched(parts, 2)}


def parse_literal(cell: str) -> Any:
    """A cell that holds JSON or a Python literal. Nothing in it is run."""
    if sum(map(cell.count, "([{")) > MAX_BRACKETS:
        raise InputError(f"a cell nests too deeply: the limit is {MAX_BRACKETS} opening brackets")
    try:
        return json.loads(cell)
    except ValueError:
        pass
    try:
        with warnings.catch_warnings(action="ignore"):  # about stray backslashes
            return ast.literal_eval(cell.strip())
    except (ValueError, SyntaxError, TypeError, OverflowError, MemoryError, RecursionError):
        raise InputError(f"{quote(cell)} is neither JSON nor a Python literal") from None
