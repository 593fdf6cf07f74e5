"""Pairs the lines of gold and predicted documents, for scoring."""

import logging
from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from ..errors import InputError, quote
from ..ids import refuse_ids, repeated
from ..rows.cells import DECOMPOSED, clean
from ..schema import Document, DocumentEntity, Relation, line_starts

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
        """Offsets from the line's start, in composed letters, and without the space that a selection may hold."""
        text = self.document["text"]

        def count(offset: int) -> int:
            return offset - self.start - bisect(self._absorbed, offset - 1)

        trimmed = ((end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())) for start, end in spans)
        return tuple((count(start), count(end)) for start, end in trimmed)

    @cached_property
    def _absorbed(self) -> list[int]:
        """The offsets of the characters that composing joins to the letter before them."""
        letters = DECOMPOSED.finditer(self.text)
        return [self.start + at for one in letters for at in range(one.start() + len(clean(one[0])), one.end())]


LinePair = tuple[TextLine, TextLine]
Cut = Callable[[Document], Sequence[int]]


def align(gold: Sequence[Document], predicted: Sequence[Document], cut: Cut | None = None) -> list[LinePair]:
    """Each gold line with its predicted one, which is empty if the prediction lacks it.

    Documents pair by id, unless there is one of each. Lines pair in order, by their letters and digits. Where both
    texts are the same, `cut` may give the gold document's finer pieces.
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
    partners = _oriented(gold, partners)
    pairs = [pair for documents in zip(gold, partners, strict=True) for pair in _align_lines(*documents, cut)]
    if lacking := sum(not guess.text for _, guess in pairs):
        logger.warning(f"warning: the prediction lacks {lacking:,} gold sentences, which count as unannotated")
    if shifted := sum(len(clean(line.text)) != len(clean(guess.text)) for line, guess in pairs if guess.text):
        logger.warning(
            f"warning: {shifted:,} sentences differ in spaces or punctuation, so their offsets may not match"
        )
    return pairs


def _oriented(gold: Sequence[Document], predicted: Sequence[Document]) -> list[Document]:
    """Two brat corpora may each have taken another of the same two roles for the subject."""
    orders = {
        (one["label"], *one["roles"]) for document in gold for one in document.get("relations", []) if "roles" in one
    }

    def oriented(one: Relation) -> Relation:
        roles = one.get("roles", [])
        is_reversed = (one["label"], *roles[::-1]) in orders and (one["label"], *roles) not in orders
        return {**one, "subject": one["object"], "object": one["subject"]} if is_reversed else one

    return [{**one, "relations": list(map(oriented, one.get("relations", [])))} if orders else one for one in predicted]


def _align_lines(gold: Document, predicted: Document, cut: Cut | None) -> list[LinePair]:
    cuts = cut(gold) if cut and gold["text"] == predicted["text"] else ()
    waiting, pairs = lines_of(predicted, cuts)[::-1], []
    for line in lines_of(gold, cuts):
        is_next = waiting and _letters(waiting[-1].text) == _letters(line.text)
        pairs.append((line, waiting.pop() if is_next else TextLine(predicted, 0, "")))
    if waiting:
        raise InputError(f"the predicted sentence {quote(waiting[-1].text)} is not in the gold text, or not in order")
    return pairs


def lines_of(document: Document, cuts: Sequence[int] = ()) -> list[TextLine]:
    """The lines that are not blank, or the pieces that start at `cuts`."""
    text = document["text"]
    bounds = pairwise([*(cuts or line_starts(text)), len(text)])
    lines = [
        TextLine(document, end - len(text[start:end].lstrip()), text[start:end].strip())
        for start, end in bounds
        if text[start:end].strip()
    ]
    starts, homes = [line.start for line in lines], []
    for number, entity in enumerate(document.get("entities", [])):
        homes.append(lines[max(bisect(starts, entity["spans"][0][0]) - 1, 0)])
        homes[-1].entities[number] = entity
    for relation in document.get("relations", []):
        homes[relation["subject"]].relations.append(relation)
    return lines


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, clean(text).lower()))
