"""WebAnno TSV 3: a row for each token, and a column for each feature of each layer. Offsets count UTF-16 units."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import InputError, quote
from ...schema import Row
from ..offsets import from_utf16, to_utf16
from ..source import MAX_ROW_LENGTH
from .layers import Layers, is_wanted

_TOKEN = re.compile(r"(\d+-[\d.]+)\t(\d+)-(\d+)\t[^\t]*\t?(.*)")
_STACKED = re.compile(r"(?:\\.|[^|])+")
# An annotation that shares a token, or has several, is followed by its number.
_VALUE = re.compile(r"((?:\\.|[^\[])*)(?:\[(\d+)(?:_(\d+))?\])?")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


class _Layer(NamedTuple):
    kind: str
    name: str
    features: list[str]


def parse_tsv(content: str) -> Layers:
    declared, sentence, text, width = list[_Layer](), list[str](), "", 0
    found = Layers("")
    for number, line in enumerate(re.split(r"\r\n?|\n", content), 1):
        if header := re.fullmatch(r"#T_(SP|CH|RL)=([^|]+)\|?(.*)", line.rstrip()):
            declared.append(_Layer(header[1], header[2], header[3].split("|")))
        elif line.startswith("#Text="):
            sentence.append(_unescaped(line.removeprefix("#Text=")))
        elif token := _TOKEN.fullmatch(line.rstrip()):
            start, end, cells = int(token[2]), int(token[3]), token[4].split("\t")
            if sentence and width <= start < MAX_ROW_LENGTH:  # what stood between sentences is not saved
                piece = "\n"[: start - width].ljust(start - width) + "\n".join(sentence)
                text, width, sentence = text + piece, width + to_utf16(piece)[-1], []
            if sentence or not start <= end <= width or len(cells) < sum(len(layer.features) for layer in declared):
                raise InputError(f"line {number}, {quote(line)}, does not fit its sentence or the header's columns")
            for layer in declared:
                own, cells = cells[: len(layer.features)], cells[len(layer.features) :]
                if layer.kind != "CH" and is_wanted(layer.name):
                    _add(found, layer, token[1], start, end, own)
        elif line.strip() and not line.startswith("#"):
            raise InputError(f"line {number}, {quote(line)}, is no row of WebAnno TSV 3")
    indices = from_utf16(text)
    spans = {key: (indices[one[0]], indices[one[1]], *one[2:]) for key, one in found.spans.items()}
    return Layers(text, spans, found.arcs)


def _add(found: Layers, layer: _Layer, token: str, start: int, end: int, cells: Sequence[str]) -> None:
    for features, (value, number, target) in _annotations(layer, cells):
        if layer.kind == "RL":  # the row is the target's, and its last column names the source's token
            base = layer.features[-1].removeprefix("BT_")
            found.arcs.append((_key(base, value, number), _key(base, token, target), layer.name, features))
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
        parts = [_VALUE.match(value).groups("0") for value in values]  # type: ignore[union-attr]
        named = zip(columns, (value for value, *_ in parts), strict=True)
        yield (
            {
                name: _unescaped(value)
                for name, value in named
                if value not in ("*", "_") and not name.startswith("BT_")
            },
            parts[-1],
        )


def _key(layer: str, token: str, number: str) -> str:
    return f"{layer} at {token}" if number == "0" else f"{layer} [{number}]"


def _unescaped(value: str) -> str:
    return re.sub(r"\\([tnrf\\\[\]|_;*]|->)", lambda found: _ESCAPES.get(found[1], found[1]), value)
