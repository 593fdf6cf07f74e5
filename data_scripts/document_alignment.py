"""Pairs the lines of gold and predicted documents, for scoring."""

import logging
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from .cells import clean
from .documents import Document, DocumentEntity, Relation, line_starts
from .errors import InputError, quote
from .ids import refuse_ids, repeated

logger = logging.getLogger(__name__)


@dataclass
class TextLine:
    """The entities that start in a line, by their index in the document, and the relations of those subjects."""

    document: Document
    start: int
    text: str
    entities: dict[int, DocumentEntity] = field(default_factory=dict)
    relations: list[Relation] = field(default_factory=list)

    def relative(self, spans: Sequence[Sequence[int]]) -> tuple[tuple[int, int], ...]:
        """Offsets from the line's start, in composed letters."""

        def count(offset: int) -> int:
            return len(clean(self.document["text"][self.start : offset]))

        return tuple((count(start), count(end)) for start, end in spans)


LinePair = tuple[TextLine, TextLine]


def align(gold: Sequence[Document], predicted: Sequence[Document]) -> list[LinePair]:
    """Each gold line with its predicted one, which is empty if the prediction lacks it.

    Documents pair by id, unless there is one of each. Lines pair in order, by their letters and digits.
    """
    if len(gold) == len(predicted) == 1:
        partners = list(predicted)
    else:
        by_id = {document["id"]: document for document in predicted}
        for name, documents in ("gold", gold), ("predicted", predicted):
            refuse_ids(f"the {name} documents repeat", repeated(document["id"] for document in documents))
        refuse_ids("no document is predicted for", [one["id"] for one in gold if one["id"] not in by_id])
        refuse_ids("there is no gold document for", sorted(by_id.keys() - {one["id"] for one in gold}))
        partners = [by_id[document["id"]] for document in gold]
    pairs = [pair for documents in zip(gold, partners, strict=True) for pair in _align_lines(*documents)]
    if lacking := sum(not guess.text for _, guess in pairs):
        logger.warning(f"warning: the prediction lacks {lacking:,} gold sentences, which count as unannotated")
    return pairs


def _align_lines(gold: Document, predicted: Document) -> list[LinePair]:
    waiting, pairs = lines_of(predicted)[::-1], []
    for line in lines_of(gold):
        is_next = waiting and _letters(waiting[-1].text) == _letters(line.text)
        pairs.append((line, waiting.pop() if is_next else TextLine(predicted, 0, "")))
    if waiting:
        raise InputError(f"the predicted sentence {quote(waiting[-1].text)} is not in the gold text, or not in order")
    return pairs


def lines_of(document: Document, cuts: Sequence[int] = ()) -> list[TextLine]:
    """The lines that are not blank, or the pieces that start at `cuts`."""
    text = document["text"]
    bounds = pairwise([*(cuts or line_starts(text)), len(text)])
    lines = [TextLine(document, start, text[start:end].rstrip()) for start, end in bounds if text[start:end].strip()]
    starts, homes = [line.start for line in lines], []
    for number, entity in enumerate(document.get("entities", [])):
        homes.append(lines[max(bisect(starts, entity["spans"][0][0]) - 1, 0)])
        homes[-1].entities[number] = entity
    for relation in document.get("relations", []):
        homes[relation["subject"]].relations.append(relation)
    return lines


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, clean(text).lower()))
