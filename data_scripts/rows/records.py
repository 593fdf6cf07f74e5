"""A row as a checked record."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..errors import InputError, quote
from ..labels import name_label
from ..schema import Entity, Row
from .cells import as_assertion, as_integer, as_name, as_text, clean, parse_entity
from .columns import ENTITY_KEYS, Columns, LabelUse

_KEYS = Columns(ENTITY_KEYS)
_FLATTENED = {role: {f"{role}_{key}": key for key in ENTITY_KEYS} for role in ("subject", "object")}


class _Claim(NamedTuple):
    """What a row says about an entity."""

    role: str
    word: str
    start: int | None
    end: int | None
    type: str | None
    others: Row


def checked_record(row: Mapping[str, Any], guid: str, labels: LabelUse, order: Sequence[str] | None) -> Row:
    label = None if labels == "ignored" else name_label(row.get("label"), order)
    if label is None and labels == "required":
        raise InputError("it has no label")
    sentence, subject, object_ = locate_entities(row)
    record: Row = {"guid": guid, "sentence": sentence, "subject_entity": subject, "object_entity": object_}
    record |= {"label": label, "source": as_name(row.get("source"))}
    if assertion := as_assertion(row.get("assertion")):
        record["assertion"] = assertion
    if "augmented_from" in row and (origin := clean(as_text(row["augmented_from"]))):
        record["augmented_from"] = origin
    return record


def locate_entities(row: Mapping[str, Any]) -> tuple[str, Entity, Entity]:
    """The clean sentence, the subject and the object.

    Offsets may count in the sentence as saved or as cleaned, and in characters or, as JavaScript does, in UTF-16
    units. The words settle which: both must fit under one reading.
    """
    saved = as_text(row["sentence"])
    if not saved.strip():
        raise InputError("the sentence is empty")
    claims = [_claim(row, role, saved) for role in ("subject", "object")]
    faults = []
    for text, in_utf16 in _readings(saved):
        sentence = clean(text)
        try:
            subject, object_ = (_place(claim, text, sentence, in_utf16) for claim in claims)
        except InputError as fault:
            faults.append(fault)
        else:
            return sentence, subject, object_
    raise faults[0]


def _readings(saved: str) -> Iterator[tuple[str, bool]]:
    yield saved, False
    cleaned = clean(saved)
    for text in dict.fromkeys((saved, cleaned, cleaned.replace("\n", "\r\n"), cleaned.strip())):
        yield text, False
        yield text, True


def _claim(row: Mapping[str, Any], role: str, sentence: str) -> _Claim:
    cell = row.get(f"{role}_entity")
    if isinstance(cell, str) and cell.lstrip().startswith("{") and cell not in sentence:
        cell = parse_entity(as_text(cell))
        if not isinstance(cell, dict):
            raise InputError(f"the {role} is neither a word nor a dict")
    values, others = _KEYS.split(cell) if isinstance(cell, dict) else ({"word": cell}, {})
    for field in row.keys() & _FLATTENED[role].keys():
        if row[field] not in (None, "") and ((key := _FLATTENED[role][field]) == "word" or values.get(key) is None):
            values[key] = row[field]
    word = as_text(values.get("word"))
    if not word.strip():
        raise InputError(f"the {role} has no word")
    start, end = _offset(values, role, "start"), _offset(values, role, "end")
    if start is None and end is not None:
        raise InputError(f"the {role} has an end but no start")
    if concept := as_name(values.get("concept")):
        others["concept"] = concept
    return _Claim(role, word, start, end, as_name(values.get("type")), others)


def _offset(values: Row, role: str, key: str) -> int | None:
    offset = as_integer(value := values.get(key))
    if (offset is None and as_name(value)) or (offset is not None and offset < 0):
        raise InputError(f"the {role}'s {key} is {quote(value)}, not a whole number from 0 up")
    return offset


def _place(claim: _Claim, text: str, sentence: str, in_utf16: bool) -> Any:
    word = clean(claim.word)
    if claim.start is None:
        word = word.strip()
        start = sentence.find(word)
        if start < 0:
            raise InputError(f"the {claim.role} {quote(word)} is not in the sentence")
        if sentence.find(word, start + 1) >= 0:
            raise InputError(f"the {claim.role} {quote(word)} occurs more than once in the sentence: give its offsets")
    elif (
        text == sentence
        and not in_utf16
        and claim.end == claim.start + len(word) - 1
        and text.startswith(word, claim.start)
    ):
        start = claim.start  # nearly every row, at a fraction of the cost
    else:
        start = len(clean(_cut(text, 0, claim.start, in_utf16)))
        if not sentence.startswith(word, start):
            word = word.strip()
        if not sentence.startswith(word, start) or not (
            claim.end is None
            or any(clean(_cut(text, claim.start, claim.end + last, in_utf16)) == word for last in (1, 0))
        ):
            end = claim.start + len(word) - 1 if claim.end is None else claim.end
            found = f"offsets {claim.start} to {end} hold {quote(text[claim.start : end + 1])}"
            raise InputError(f"the {claim.role}'s offsets do not fit its word {quote(word)}: {found}")
    return {"word": word, "start_idx": start, "end_idx": start + len(word) - 1, "type": claim.type} | claim.others


def _cut(text: str, start: int, stop: int, in_utf16: bool) -> str:
    if in_utf16:
        return text.encode("utf-16-le")[2 * start : 2 * stop].decode("utf-16-le", "replace")
    return text[start:stop] if stop <= len(text) else ""
