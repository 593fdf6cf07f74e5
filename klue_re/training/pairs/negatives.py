"""Makes unrelated pairs for data that lists only related ones. A model that sees none relates every pair."""

import logging
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import permutations
from typing import Any

import regex

from data_scripts import Data
from data_scripts.labels import NO_RELATION
from data_scripts.reading import Table
from data_scripts.rows.pairs import ROLES
from modeling_klue_re.pair_input import Pair, as_record, parse_pair
from modeling_klue_re.schema import Entity

from ...word_list import WordList
from ..splits import originals

logger = logging.getLogger(__name__)

MADE = "made by klue-re"  # the source of such a row

# Data with a label like these has negatives, under a name that the user has yet to give.
_NEGATIVE_NAMES = """
    no_relation other others na n/a none no o nil null false negative neg unrelated not_related
    관계없음 없음 ninguna otro sin_relación 0
"""
_NAME = regex.compile(r"(?<=[\w,;] )\p{Lu}\w+(?: \p{Lu}\w+)*")
_PER_RELATION = 3


def with_negatives(data: Data) -> Data:
    """`data` itself, unless its records lack the negative label."""
    options = data.options
    if data.kind != "records" or options.negative_label != NO_RELATION:
        return data
    rows = data.records(labels="required")
    if NO_RELATION not in (options.label_order or [NO_RELATION]) or any(
        _is_like_negative(row["label"]) for row in rows
    ):
        return data
    records = list(data.records(labels="required"))
    made = unrelated_pairs(records)
    logger.info(
        f"{data} has no {NO_RELATION} rows, so {len(made):,} were made from its sentences. If one of its labels means "
        "that, name it with --negative_label. If every pair is related, give --negative_label none."
    )
    return Data(Table(str(data), [*records, *made], is_read=True), options)


def unrelated_pairs(records: Sequence[Any]) -> list[dict[str, Any]]:
    """Other pairs of each sentence, which are the hard cases, and then pairs that straddle two sentences."""
    pairs, chance = list(map(parse_pair, records)), random.Random(0)
    by_sentence: dict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        by_sentence[pair.sentence].append(pair)
    names = WordList((record[role]["word"], record[role]["type"] or "?") for record in records for role in ROLES)
    type_pairs = {(pair.subject.type, pair.object.type) for pair in pairs}
    origins = {record["sentence"]: record.get("augmented_from") for record in (*records, *originals(records))}
    made: list[dict[str, Any]] = []
    for sentence, related in by_sentence.items():
        others = [*dict.fromkeys(_other_pairs(related, names, type_pairs))]
        origin = {"augmented_from": origins[sentence]} if origins[sentence] else {}  # or a copy would be held out
        hard = [as_record(pair) | origin for pair in others[: _PER_RELATION * len(related)]]
        strangers = [one for one in chance.choices(pairs, k=len(related)) if one.sentence != sentence]
        joined = [_straddling(pair, other, chance) for pair, other in zip(related, strangers, strict=False)]
        made += hard + [as_record(pair) | {"augmented_from": sentence} | origin for pair in joined if pair]
    return [{"guid": f"made-{number}", **row, "label": NO_RELATION, "source": MADE} for number, row in enumerate(made)]


def _is_like_negative(label: str) -> bool:
    label = label.casefold()
    return label in _NEGATIVE_NAMES.split() or bool(get_close_matches(label, [NO_RELATION, "sin_relacion"], cutoff=0.8))


def _other_pairs(related: Sequence[Pair], names: WordList, type_pairs: set[tuple[str, str]]) -> Iterator[Pair]:
    """Among the labelled entities and the names that other rows label. Then with a capitalised name at one end."""
    sentence = related[0].sentence
    entities = list(dict.fromkeys(entity for pair in related for entity in pair[1:]))

    def words(*ends: Entity) -> tuple[str, ...]:
        return tuple(sentence[slice(*one.cover)].casefold() for one in ends)

    def is_free(new: Entity) -> bool:
        return all(new.end <= one.start or one.end <= new.start for one in entities)

    entities += [one._replace(type=one.type.strip("?")) for one in names.matches(sentence) if is_free(one)]
    candidates = [(one, other) for one, other in permutations(entities, 2) if (one.type, other.type) in type_pairs]
    for name in filter(is_free, (Entity.at(*found.span()) for found in _NAME.finditer(sentence))):
        for _, subject, object_ in related:
            candidates += [(subject, name._replace(type=object_.type)), (name._replace(type=subject.type), object_)]
    candidates += [(pair.object, pair.subject) for pair in related]
    stated = {words(*pair[1:]) for pair in related}
    return (Pair(sentence, *ends) for ends in candidates if words(*ends) not in stated)


def _straddling(pair: Pair, other: Pair, chance: random.Random) -> Pair | None:
    """One end of `pair`, with an entity of the following sentence in the other's place."""
    role = chance.choice(["subject", "object"])
    replaced, offset = getattr(pair, role), len(pair.sentence) + 1
    for stranger in other.subject, other.object:
        if stranger.type == replaced.type and other.sentence[slice(*stranger.cover)] not in pair.sentence:
            moved = Entity.at(stranger.start + offset, stranger.end + offset, stranger.type)
            return pair._replace(sentence=f"{pair.sentence} {other.sentence}", **{role: moved})
    return None
