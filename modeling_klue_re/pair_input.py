"""The tokenizer's input: a sentence with two entities, from a record or from inline markup."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .schema import Entity

MAX_TEXT_LENGTH = 100_000

_TAG = re.compile(r"<(?:(?P<opens>subj|obj)(?::(?P<type>[^<>]+))?|/(?P<closes>subj|obj))>")
_MARKUP_HINT = "mark one pair, as in '<subj:PER>Ann</subj> works at <obj:ORG>Acme</obj>.', or pass a record"
_SAME_TYPES = {
    **dict.fromkeys(("per", "peop", "people"), "person"),
    **dict.fromkeys(("org", "organisation"), "organization"),
    **dict.fromkeys(("loc", "place"), "location"),
}


class Pair(NamedTuple):
    sentence: str
    subject: Entity
    object: Entity


def parse_pair(source: str | Mapping[str, Any]) -> Pair:
    """Read a record in KLUE's shape, or a string with inline markup."""
    text = source.get("sentence") if isinstance(source, Mapping) else source
    if not isinstance(text, str):
        raise ValueError("expected a marked string, or a record with sentence, subject_entity and object_entity")
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"the text has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}")
    if isinstance(source, str):
        return _from_markup(source)
    return Pair(text, _mention(source, "subject_entity"), _mention(source, "object_entity"))


def as_record(pair: Pair) -> dict[str, Any]:
    """In KLUE's shape. A discontinuous entity becomes its covering span."""

    def spelled(entity: Entity) -> dict[str, Any]:
        start, end = entity.cover
        return {"word": pair.sentence[start:end], "start_idx": start, "end_idx": end - 1, "type": entity.type or None}

    return {"sentence": pair.sentence, "subject_entity": spelled(pair.subject), "object_entity": spelled(pair.object)}


def check_type(entity_type: str | None, known: Sequence[str]) -> None:
    """Refuse a type that a model was not trained on. A model that knows none ignores types."""
    if known and entity_type not in known:
        found = f"never saw the entity type {entity_type!r}" if entity_type else "needs a type for each entity"
        raise ValueError(f"the model {found}; its types are {', '.join(known)}")


def type_key(name: str) -> str:
    """The same for the usual spellings of a type, such as `PER` and `person`."""
    return _SAME_TYPES.get(name.casefold(), name.casefold())


def fits(entity_type: str | None, allowed: Sequence[str]) -> bool:
    """An entity without a type fits anywhere, and so does any where no types are named."""
    return not (entity_type and allowed) or type_key(entity_type) in map(type_key, allowed)


def spelled_as_in(entity_type: str, known: Sequence[str]) -> str:
    spellings = [name for name in known if type_key(name) == type_key(entity_type)]
    return entity_type if entity_type in known or not spellings else spellings[0]


def check_types(record: Mapping[str, Any], known: Sequence[str]) -> None:
    for role in ("subject_entity", "object_entity"):
        check_type(record[role].get("type"), known)


def _mention(record: Mapping[str, Any], role: str) -> Entity:
    try:
        entity = record[role]
        word, start, end = entity["word"], int(entity["start_idx"]), int(entity["end_idx"]) + 1
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"{role} must be a dict with word, start_idx and end_idx") from None
    found = record["sentence"][start:end]
    if not 0 <= start < end <= len(record["sentence"]) or found != word:
        raise ValueError(f"{role} is {word!r}, but characters {start} to {end - 1} (inclusive) are {found!r}")
    return Entity.at(start, end, entity.get("type"))


def _from_markup(text: str) -> Pair:
    sentence, mentions = parse_markup(text)
    for tag in "subj", "obj":
        if tag not in mentions:
            raise ValueError(f"the text has no <{tag}>…</{tag}>: {_MARKUP_HINT}")
    return Pair(sentence, mentions["subj"], mentions["obj"])


def parse_markup(text: str) -> tuple[str, dict[str, Entity]]:
    """The text without its tags, and what they mark, under `subj` or `obj`."""
    offsets: dict[str, int] = {}
    types: dict[str, str | None] = {}
    removed = 0
    for tag in _TAG.finditer(text):
        name = tag["opens"] or f"/{tag['closes']}"
        if name in offsets:
            raise ValueError(f"<{name}> occurs twice: {_MARKUP_HINT}")
        offsets[name], types[name] = tag.start() - removed, tag["type"]
        removed += len(tag[0])

    def mention(role: str) -> Entity:
        if role not in offsets or f"/{role}" not in offsets:
            raise ValueError(f"the text has no <{role}>…</{role}>: {_MARKUP_HINT}")
        if offsets[role] >= offsets[f"/{role}"]:
            raise ValueError(f"<{role}>…</{role}> encloses no text: {_MARKUP_HINT}")
        return Entity.at(offsets[role], offsets[f"/{role}"], types[role])

    return _TAG.sub("", text), {role: mention(role) for role in (name.removeprefix("/") for name in offsets)}
