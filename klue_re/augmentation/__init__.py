"""Varied copies of labelled rows, which keep their entities and name their origin."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count

from data_scripts import Record


def with_copies(rows: Iterable[tuple[Record, Sequence[Record]]], taken: Collection[str]) -> Iterator[Record]:
    """Each row, then those of its variants that are new, marked so that no split parts them from it.

    The copies' ids avoid those that are `taken`.
    """
    for record, variants in rows:
        yield record
        distinct = {one["sentence"]: one for one in variants if one["sentence"].split() != record["sentence"].split()}
        origin = record.get("augmented_from", record["sentence"])
        guids = (guid for number in count(1) if (guid := f"{record['guid']}-aug{number}") not in taken)
        for variant in distinct.values():
            yield {**variant, "guid": next(guids), "augmented_from": origin}
