"""SemEval-2010 Task 8: a line with an id and a marked sentence, a line with the label, and a comment.

`<e1>` is always the subject, and the label keeps its direction. To swap them would tell a model half of the answer.
"""

import re
from collections.abc import Iterable
from typing import IO

from modeling_klue_re.schema import says_no_relation

from ..errors import InputError, quote
from ..schema import Row
from . import Format, Items, Source, numbered
from .items import covers, mention_at, one_line, without
from .losses import Part, is_denial

_SENTENCE = re.compile(r'(?!Comment:)([^\t]+)\t *"(.*<e[12]>.*)"\s*')
_FIRST_ANSWER = re.compile(r"\d+\t *(Other|[\w -]+\(e[12], ?e[12]\))\s*")
_TAGS = ("<e1>", "</e1>", "<e2>", "</e2>")
_TAG = re.compile("(</?e[12]>)")


class SemEval(Format):
    name = "semeval"
    holds = ("records",)
    loses = (Part.TYPES, Part.CONCEPTS, Part.AFFIRMED, Part.DENIALS, Part.UNCHECKED, Part.FIELDS, Part.COLUMNS)
    negative_label = "Other"

    def detect(self, source: Source) -> bool:
        if _FIRST_ANSWER.fullmatch(source.first_line):
            return True
        return bool(_SENTENCE.fullmatch(source.first_line)) and '"\t' not in source.first_line.rstrip()

    def read(self, source: Source) -> Items:
        blocks = source.blocks(re.compile(r"(?!Comment:)([^\t]+)\t.*[^\s]"))
        convert = _answer if _FIRST_ANSWER.fullmatch(source.first_line) else _record
        return numbered(blocks, lambda block: convert(block[1]), 0)

    def write(self, rows: Iterable[Row], file: IO[str]) -> None:
        file.writelines(_block(record) for record in rows if not is_denial(record))

    def left_out(self, row: Row) -> Iterable[str]:
        yield from super().left_out(without(row, "comment"))
        if one_line(row["sentence"]) != row["sentence"]:
            yield Part.SPACING


def _answer(lines: list[str]) -> Row:
    """A line of the files that the task's scorer takes."""
    if len(lines) > 1 or len(cells := lines[0].rstrip().split("\t")) != 2:
        raise InputError(f"expected an id, a tab and a label, but found {quote(lines[-1])}")
    return {"guid": cells[0], "label": cells[1].strip()}


def _record(lines: list[str]) -> Row:
    if not (found := _SENTENCE.fullmatch(lines[0])) or sorted(_TAG.findall(found[2])) != sorted(_TAGS):
        raise InputError(f"expected a sentence in quotes, with each of {' '.join(_TAGS)} once: {quote(lines[0])}")
    text, places = "", {}
    for piece in _TAG.split(found[2]):
        if piece in _TAGS:
            places[piece] = len(text)
        else:
            text += piece
    comment = " ".join(line.removeprefix("Comment:").strip() for line in lines if line.startswith("Comment:"))
    label, *stray = [line for line in lines[1:] if not line.startswith("Comment:")] or [""]
    if stray:
        raise InputError(f"expected one label and a comment, but found {quote(stray[0])} too")
    record = {"guid": found[1], "sentence": text, "label": label} | ({"comment": comment} if comment else {})
    offsets = [places[tag] for tag in _TAGS]
    return record | {"subject_entity": mention_at(text, *offsets[:2]), "object_entity": mention_at(text, *offsets[2:])}


def _block(record: Row) -> str:
    text, (subject, object_) = covers(record)
    if tag := _TAG.search(text):
        raise InputError(f"semeval cannot hold the sentence of id {record['guid']}, which has {tag[0]} in it")
    # From the right, so that the offsets stay true. Where two tags meet, the closing one comes first.
    for at, _, mark in sorted(zip((*subject, *object_), (1, 0, 1, 0), _TAGS, strict=True), reverse=True):
        text = text[:at] + mark + text[at:]
    lines = [f'{one_line(record["guid"])}\t"{one_line(text)}"']
    if label := record["label"]:
        lines.append(SemEval.negative_label if says_no_relation(label) else one_line(label))
    if label or record.get("comment"):
        lines += [one_line(f"Comment: {record.get('comment') or ''}").strip(), ""]
    return "\n".join(lines) + "\n"
