"""Label names, and the orders in which files number them."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from modeling_klue_re.schema import says_no_relation

from .errors import InputError, quote, suggest
from .formats.source import read_text
from .klue_labels import BOOSTCAMP_ORDER, KLUE_ORDER
from .rows.cells import as_integer, as_name

NO_RELATION = "no_relation"
LABEL_ORDERS = {"klue": KLUE_ORDER, "boostcamp": BOOSTCAMP_ORDER}

# What the competition's test file and `datasets` put in place of a label.
_UNLABELLED = (100, -1, -100)


def load_label_order(name: str | None) -> tuple[str, ...] | None:
    """`klue`, `boostcamp`, or a file: one label a line, a JSON list, a JSON map to numbers, or a model's config."""
    if name is None or name in LABEL_ORDERS:
        return LABEL_ORDERS.get(name or "")
    path = Path(name, "config.json") if Path(name).is_dir() else Path(name)
    if not path.is_file():
        raise InputError(f"--label_order takes klue, boostcamp or a file, and there is no file {path}")
    try:
        text = read_text(path).strip()
        labels = _from_json(json.loads(text)) if path.suffix.lower() == ".json" else text.splitlines()
        order = tuple(as_name(label) or "" for label in labels)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} must list the labels: one a line, or in JSON as a list or numbered from 0") from None
    if not order or "" in order or len(set(order)) < len(order):
        raise InputError(f"{path} must list each label once, with no blank between them")
    return order


def _from_json(content: object) -> list[object]:
    if isinstance(content, dict):
        content = content.get("id2label") or content.get("relations") or content
    if isinstance(content, list):
        return content
    if not isinstance(content, dict):
        raise TypeError
    numbered = {int(b): a for a, b in (item if isinstance(item[1], int) else item[::-1] for item in content.items())}
    return [numbered[number] for number in range(len(content))]


class NeedsLabelOrder(InputError):
    """The whole file is at fault, so skipping rows is no answer."""


def name_label(value: object, order: Sequence[str] | None) -> str | None:
    """A label cell's name, or None for an unlabelled row."""
    name = as_name(value)
    number = as_integer(name)
    if number is None or (order and name in order):
        return name
    if order and all(as_integer(label) is not None for label in order):  # these numbers are names, not places
        if str(number) not in order and number not in _UNLABELLED:
            raise InputError(f"the label {number} is not in the label order")
        return str(number) if str(number) in order else None
    if order and 0 <= number < len(order):
        return order[number]
    if number in _UNLABELLED:
        return None
    if order:
        raise InputError(f"the label is {number}, but the label order has {len(order)} labels")
    raise NeedsLabelOrder(
        f"the label is the integer {number}, and more than one label order is in use. "
        "Say which with --label_order klue, --label_order boostcamp or --label_order FILE"
    )


def check_label(label: str | None, known: Collection[str]) -> None:
    if label is not None and label not in known:
        raise InputError(f"the label {quote(label)} is unknown to the model{suggest(label, known)}")


def stray_spellings(names: Iterable[str]) -> dict[str, str]:
    """Each name that differs from a commoner one only in case, width, spacing or a full stop, with that one."""
    usual: dict[str, str] = {}
    spellings = {name: usual.setdefault(_folded(name), name) for name, _ in Counter(names).most_common()}
    return {name: other for name, other in spellings.items() if name != other}


def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFKC", name).casefold().rstrip("."))


@lru_cache(maxsize=1024)
def is_negative(label: str, negative_label: str) -> bool:
    """`no_relation` is one in any spelling, whichever other label the user names."""
    return label == negative_label or says_no_relation(label)


def check_same_labels(name: object, labels: Collection[str], other_name: object, others: Collection[str]) -> None:
    if differing := sorted(set(labels) ^ set(others)):
        raise InputError(f"{name} and {other_name} must have the same labels, but only one has {quote(differing[0])}")


def default_order(labels: Iterable[str], negative_label: str | None) -> list[str]:
    return sorted(set(labels), key=lambda label: (label != negative_label, label))


def resolve_negative_label(choice: str, labels: Collection[str]) -> str | None:
    """The value of `--negative_label`, checked against the labels."""
    if choice in labels:
        return choice
    if choice.lower() == "none":
        return None
    raise InputError(
        f"the negative label {choice!r} is not among the labels{suggest(choice, labels)}. F1 leaves that label out: "
        "name yours with --negative_label LABEL, or count every label with --negative_label none"
    )
