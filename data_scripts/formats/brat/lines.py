"""One line of an `.ann` file."""

import re
from typing import NamedTuple

from ...errors import InputError, quote

_OFFSETS = r"[0-9]{1,12} +[0-9]{1,12}"
_SHAPES = {
    "T": (rf"(\S+) +({_OFFSETS}(?: *; *{_OFFSETS})*)(?:\s(.*))?", "T1<tab>Type 0 4<tab>text"),
    "R": (r"(\S+) +([^\s:]+):(\S+) +([^\s:]+):(\S+)(?:\t.*)?", "R1<tab>label Arg1:T1 Arg2:T2"),
    "*": (r"(\S+)((?: +\S+){2,})", "*<tab>label T1 T2"),
    "A": (r"(\S+) +(\S+)(?: +(\S+))?", "A1<tab>Name T1"),
    "E": (r"[^\s:]+:\S+(?: +[^\s:]+:\S+)*", "E1<tab>Type:T1 Role:T2"),
    "N": (r"\S+ +\S+ +\S+(?:\s.*)?", "N1<tab>Reference T1 Source:id<tab>text"),
    "#": (r".*", "#1<tab>AnnotatorNotes T1<tab>text"),
}


class Line(NamedTuple):
    number: int | str
    text: str
    id: str
    kind: str
    fields: tuple[str, ...]

    @classmethod
    def parse(cls, number: int | str, text: str) -> "Line":
        name, body = [*text.split(maxsplit=1), ""][:2]
        kind = name[0].replace("M", "A")  # M is the older name of an attribute
        if kind not in _SHAPES:
            raise InputError(f"{quote(text)} is no brat annotation: an id starts with one of {' '.join(_SHAPES)}")
        pattern, example = _SHAPES[kind]
        if not (match := re.fullmatch(pattern, body.rstrip(), re.DOTALL)):
            raise InputError(f"{quote(text)} is not of the form {example}")
        return cls(number, text, name, kind, match.groups("") or (match[0],))

    @property
    def references(self) -> list[str]:
        """The ids that the line points to."""
        match self.kind:
            case "R":
                return [self.fields[2], self.fields[4]]
            case "*":
                return self.fields[1].split()
            case "A":
                return [self.fields[1]]
            case "E":
                return [argument.partition(":")[2] for argument in self.fields[0].split()]
            case "N" | "#" if self.id != "#":  # a bare # starts a comment
                return [name for name in self.fields[0].split()[1:2] if re.fullmatch(r"[TREAMN]\d+", name)]
        return []
