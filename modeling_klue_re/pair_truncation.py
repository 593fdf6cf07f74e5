"""Cutting a long input around its entities."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple


class Place(NamedTuple):
    """Where an entity lies among the tokens: opening marker, word, closing marker."""

    marker: int
    start: int
    end: int
    stop: int


def cut_around(ids: list[int], places: Sequence[Place], room: int) -> tuple[list[int], list[Place]]:
    """Keep `room` tokens: the markers, then the entities from their starts, then the nearest context."""

    def cost(index: int, place: Place) -> int:
        if place.start <= index < place.end:
            return index - place.start
        if place.marker <= index < place.stop:
            return 0
        return len(ids) + max(place.marker - index, index + 1 - place.stop)

    costs = [min(cost(index, place) for place in places) for index in range(len(ids))]
    if costs.count(0) > room:
        raise ValueError("max_length leaves no room for both entities and their markers")
    kept = set(sorted(range(len(ids)), key=costs.__getitem__)[:room])
    moved_to = list(accumulate((index in kept for index in range(len(ids))), initial=0))
    return [ids[index] for index in sorted(kept)], [Place(*(moved_to[index] for index in place)) for place in places]
