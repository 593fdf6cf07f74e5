"""WebAnno TSV 3: a row for each token, and a column for each feature of each layer."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import InputError, quote
from ...schema import Row
from ..offsets import placed
from .layers import Layers, is_wanted

_LONGEST_GAP = 10_000
_HEADER = re.compile(r"(?m)^#T_(SP|CH|RL)=([^|\s]+)\|?(\S*)")
_TOKEN = re.compile(r"(\d+-[\d.]+)\t(\d+)-(\d+)\t([^\t]*)\t?(.*)")
_STACKED = re.compile(r"(?:\\.|[^|])+")
# An annotation that shares a token, or has several, is followed by its number.
_VALUE = re.compile(r"((?:\\.|[^\[])*)(?:\[(\d+)(?:_(\d+))?\])?")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


class _Layer(NamedTuple):
    kind: str
    name: str
    features: list[str]


def parse_tsv(content: str) -> Layers:
    content = re.sub(r"\r\n?", "\n", content)
    declared = [_Layer(kind, name, features.split("|")) for kind, name, features in _HEADER.findall(content)]
    found, previous_end = Layers(""), 0
    for sentence, tokens in _sentences(content, sum(len(layer.features) for layer in declared)):
        first = int(tokens[0][2])
        gap = min(max(first - previous_end, 0), _LONGEST_GAP)  # what stood between sentences is not saved
        shift, previous_end = len(found.text) + gap, max(int(token[3]) for token in tokens)
        found.text += "\n"[:gap].ljust(gap) + sentence
        claims = [(int(token[2]) - first, int(token[3]) - first, _unescaped(token[4])) for token in tokens]
        for token, (start, end) in zip(tokens, placed(sentence, claims), strict=True):
            cells = iter(token[5].split("\t"))
            for layer in declared:
                own = [next(cells) for _ in layer.features]
                if layer.kind != "CH" and is_wanted(layer.name):
                    _add(found, layer, token[1], shift + start, shift + end, own)
    return found


def _sentences(content: str, columns: int) -> Iterator[tuple[str, list[re.Match[str]]]]:
    """Each one's text, and the rows of its tokens. A row without width marks no words."""
    lines, tokens = list[str](), list[re.Match[str]]()
    for number, line in enumerate([*content.split("\n"), "#Text="], 1):
        if line.startswith("#Text="):
            if tokens:
                yield "\n".join(lines).rstrip(), tokens
                lines, tokens = [], []
            lines.append(_unescaped(line.removeprefix("#Text=")))
        elif (token := _TOKEN.fullmatch(line.rstrip())) and token[5].count("\t") + 1 >= columns:
            tokens += [token] if token[2] != token[3] else []
        elif line.strip() and not line.startswith("#"):
            raise InputError(f"line {number}, {quote(line)}, is no row of a token with the header's columns")


def _add(found: Layers, layer: _Layer, token: str, start: int, end: int, cells: Sequence[str]) -> None:
    for features, (value, number, target) in _annotations(layer, cells):
        if layer.kind == "RL":
            # The row is the target's, and its last column names the source's token. There, 0 is no number.
            base = layer.features[-1].removeprefix("BT_")
            source_key, target_key = _key(base, value, number.lstrip("0")), _key(base, token, target.lstrip("0"))
            found.arcs.append((source_key, target_key, layer.name, features))
        else:
            key = _key(layer.name, token, number)
            first, last = found.spans.get(key, (start, end))[:2]
            found.spans[key] = min(first, start), max(last, end), layer.name, features


def _annotations(layer: _Layer, cells: Sequence[str]) -> Iterator[tuple[Row, Sequence[str]]]:
    """The features of each one on a token, and the parts of its last value. A slot's two columns are passed over."""
    slots = {at + step for at, name in enumerate(layer.features) if name.startswith("ROLE_") for step in (0, 1)}
    columns = {name: cells[at] for at, name in enumerate(layer.features) if at not in slots}
    stacks = [_STACKED.findall(cell) for cell in columns.values()]
    for values in zip(*stacks, strict=False) if set(columns.values()) != {"_"} else ():
        parts = [_VALUE.match(value).groups("") for value in values]  # type: ignore[union-attr]
        named = zip(columns, (value for value, *_ in parts), strict=True)
        features = {name: None if value in ("*", "_") else _unescaped(value) for name, value in named}
        yield {name: value for name, value in features.items() if not name.startswith("BT_")}, parts[-1]


def _key(layer: str, token: str, number: str) -> str:
    return f"{layer} at {token}" if not number else f"{layer} [{number}]"


def _unescaped(value: str) -> str:
    return re.sub(r"\\([tnrf\\\[\]|_;*]|->)", lambda found: _ESCAPES.get(found[1], found[1]), value)
