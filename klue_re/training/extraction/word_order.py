"""Turns a sentence's phrases round, for languages of another word order. It assumes that meaning tells direction."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from modeling_klue_re.schema import Passage, Sentence

# A space, or the "of" that a compound leaves out: "production of insulin" is "insulin production".
_LINK = re.compile(r" (?:of |of the |del? |de l[ao]s? )?")
_AFFIX = re.compile(r"[\w-]")


def reverse_phrases(sentence: Sentence) -> Sentence:
    """Each run of related neighbours backwards, without its links. Overlapping or discontinuous entities prevent it."""
    text, entities = sentence.text, list(sentence.entities)
    spans = [entity.spans[0] for entity in entities]
    if any(len(one.spans) > 1 for one in entities) or any(a[1] > b[0] for a, b in pairwise(sorted(spans))):
        return sentence
    written, read = "", 0
    for phrase in _phrases(sentence, sorted(range(len(spans)), key=spans.__getitem__)):
        gap, read = text[read : spans[phrase[0]][0]], spans[phrase[-1]][1]
        for number in reversed(phrase):
            words = text[slice(*spans[number])]
            written, gap = written + gap + words, " "
            entities[number] = entities[number]._replace(spans=((len(written) - len(words), len(written)),))
        if isinstance(sentence, Passage):  # its sentences must stay where they are, and a model reads spaces as one
            written = written.ljust(read)
    return replace(sentence, text=written + text[read:], entities=entities)


def _phrases(sentence: Sentence, order: Sequence[int]) -> list[list[int]]:
    """An entity continues a phrase if just a link lies between them, and it is related to one of its entities.

    One that is only a part of a word stays where it is, with the rest of that word.
    """
    related = {frozenset((relation.subject, relation.object)) for relation in sentence.relations}
    phrases: list[list[int]] = []
    text, open_end = sentence.text, None
    for number in order:
        start, end = sentence.entities[number].spans[0]
        is_whole = not _AFFIX.search(text[start - 1 : start] + text[end : end + 1])
        is_linked = is_whole and open_end and _LINK.fullmatch(text, open_end, start)
        if is_linked and any(frozenset((other, number)) in related for other in phrases[-1]):
            phrases[-1].append(number)
        else:
            phrases.append([number])
        open_end = end if is_whole else None
    return phrases
