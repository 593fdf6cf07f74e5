"""A user's schema file: the relations that they want, and the entity types at their ends."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import yaml

from modeling_klue_re.schema import says_no_relation

from .errors import as_input_error, quote, suggest
from .formats.source import read_text
from .labels import stray_spellings

_SUFFIXES = (".yaml", ".yml", ".json")
_SLOT = re.compile(r"\{\s*([^{}]*?)\s*\}")
# To YAML a brace opens a mapping, so a phrase that starts with one would need quotes.
_BARE_PHRASE = re.compile(r"^([ \t]*(?:- +|[^\s#].*?: +))(\{ *\w+ *\}.*?)(?: +#.*)?$", re.MULTILINE)


@dataclass(frozen=True)
class RelationType:
    """One kind of relation.

    Attributes:
        subject: the types that its subject may have. With none, it may have any.
        object: the same for its object.
        phrases: sentences that state it, each with `{subject}` and `{object}`.
    """

    name: str
    description: str = ""
    subject: tuple[str, ...] = ()
    object: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ontology:
    """What a schema file says.

    Attributes:
        relations: by name, in the file's order.
        entity_types: every type that the file names, with its description or the empty one.
    """

    relations: dict[str, RelationType]
    entity_types: dict[str, str]

    def as_dict(self) -> dict[str, Any]:
        """Plain values, which `read_ontology` takes again."""
        relations = {name: asdict(one) for name, one in self.relations.items()}
        kept = {name: {key: one[key] for key in list(one)[1:] if one[key]} for name, one in relations.items()}
        return json.loads(json.dumps({"entities": self.entity_types, "relations": kept}))


def is_schema(name: object) -> bool:
    """Whether what stands in a model's place is a schema."""
    if isinstance(name, str | Path):
        return Path(name).suffix.lower() in _SUFFIXES and not Path(name).is_dir()
    return isinstance(name, Mapping)


def read_ontology(source: str | Path | Mapping[str, Any]) -> Ontology:
    """From a YAML or JSON file, or from a dict of the same shape."""
    if isinstance(source, Mapping):
        with as_input_error("the schema"):
            return _ontology(source)
    lines = read_text(Path(source)).replace("\xa0", " ").expandtabs(4).splitlines()
    text = "\n".join(line for line in lines if not line.startswith("```"))  # as it is when pasted from a page
    with as_input_error(source):
        return _ontology(_parse(text))


class _Loader(yaml.BaseLoader):
    """Every value stays text, so `no` is not False, and a repeated key does not replace the first."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        _check_distinct(key.value for key, _ in node.value if isinstance(key.value, str))
        return super().construct_mapping(node, deep)


def _parse(text: str) -> Any:
    quoted = _BARE_PHRASE.sub(lambda line: line[1] + json.dumps(line[2], ensure_ascii=False), text)
    try:
        return yaml.load(text if text.lstrip().startswith("{") else quoted, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"it is not valid YAML: {error}") from None


def _ontology(content: Any) -> Ontology:
    if not isinstance(content, Mapping) or not (named := _named(content.get("relations"), "relations")):
        raise ValueError("it lists no relations. A schema has the line `relations:`, with their names below it")
    _check_keys(content, ("entities", "relations"), "it")
    declared = {name: _text(text, name) for name, text in _named(content.get("entities"), "entities").items()}
    relations = {name: _relation(name, fields) for name, fields in named.items()}
    used = [name for one in relations.values() for name in (*one.subject, *one.object)]
    for name in used:
        if declared and name not in declared:
            raise ValueError(f"the type {name!r} is not under `entities`{suggest(name, declared)}")
    for name, usual in (stray_spellings(used) | stray_spellings(list(relations))).items():
        raise ValueError(f"it has both {usual!r} and {name!r}: keep one spelling")
    return Ontology(relations, declared or dict.fromkeys(used, ""))


def _relation(name: str, fields: Any) -> RelationType:
    if says_no_relation(name):
        raise ValueError(f"leave out {name}: that is the answer when no relation fits")
    if not isinstance(fields, Mapping):
        fields = {"description" if isinstance(fields, str) and "{" not in fields else "phrases": fields}
    _check_keys(fields, ("description", "subject", "object", "phrases", "phrase"), name)
    subject, object_ = (
        tuple(one.strip() for text in _texts(fields.get(end), name) for one in text.split(",") if one.strip())
        for end in ("subject", "object")
    )
    phrases = [_phrase(text, name) for key in ("phrase", "phrases") for text in _texts(fields.get(key), name)]
    return RelationType(name, _text(fields.get("description"), name), subject, object_, tuple(phrases))


def _phrase(text: str, owner: str) -> str:
    phrase = _SLOT.sub(lambda slot: f"{{{slot[1].lower()}}}", text)
    if set(_SLOT.findall(phrase)) != {"subject", "object"}:
        raise ValueError(f"{owner}: a phrase needs {{subject}} and {{object}}, and no other braces: {quote(text)}")
    return phrase


def _named(content: Any, section: str) -> dict[str, Any]:
    """A mapping, or a list of names, of mappings with a `name`, or of mappings with the name as their one key."""
    if isinstance(content, Mapping):
        items = list(content.items())
    else:
        items = []
        for one in content if isinstance(content, list | tuple) else filter(None, [content]):
            if not isinstance(one, Mapping):
                items.append((one, None))
            elif "name" in one:
                rest = {key: value for key, value in one.items() if key != "name"}
                items.append((one["name"], rest.get("description") if section == "entities" else rest))
            elif len(one) == 1:
                items += one.items()
            else:
                raise ValueError(f"one of its {section} has no name: {quote(one)}")
    names = [_text(name, section) for name, _ in items]
    if not all(names):
        raise ValueError(f"one of its {section} has no name")
    _check_distinct(names)
    return {name: fields for name, (_, fields) in zip(names, items, strict=True)}


def _texts(value: Any, owner: str) -> list[str]:
    return [text for one in (value if isinstance(value, list | tuple) else [value]) if (text := _text(one, owner))]


def _text(value: Any, owner: str) -> str:
    if not isinstance(value, str | None):
        raise ValueError(f"{owner}: expected text, and found {quote(value)}. If it is text, put it in quotes")
    return "" if value in (None, "null", "~") else " ".join(value.split())


def _check_keys(fields: Mapping[str, Any], known: Collection[str], owner: str) -> None:
    for key in fields:
        if key not in known:
            raise ValueError(f"{owner} has the unknown key {quote(key)}{suggest(str(key), known)}")


def _check_distinct(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{quote(name)} stands in it {count} times")
