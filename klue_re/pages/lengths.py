"""How long rows are, as each backbone would see them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from transformers import AutoConfig, AutoTokenizer

from data_scripts import InputError, Record
from data_scripts.errors import as_input_error
from modeling_klue_re import EnsembleConfig, RelationConfig, RelationTokenizer
from modeling_klue_re.batching import WINDOW

from ..loading import plain_errors
from ..progress import progress
from .inspection import SHOWN, label_counts, label_of, shortened
from .page import Figure, Section, Table, percent

_USUAL_LIMITS = (64, 128, 256, 512)
_UNLIMITED = 10**9


class Tokens(NamedTuple):
    """For each row: its tokens with the markers, its unknown ones, and whether one of those is in an entity."""

    lengths: np.ndarray
    unknown: np.ndarray
    unknown_in_entity: np.ndarray
    limit: int


def count_tokens(name: str, records: Sequence[Record], marking: Mapping[str, str], max_length: int | None) -> Tokens:
    """A trained model brings its own markers and limit, unless they are given."""
    with plain_errors(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if isinstance(config, EnsembleConfig):
            raise InputError("it is an ensemble: name one of its members")
        loader: Any = RelationTokenizer if isinstance(config, RelationConfig) else AutoTokenizer
        backbone = loader.from_pretrained(name, trust_remote_code=False)
    own = {
        key: getattr(backbone, key) for key in ("marker_style", "pair_prefix", "type_words") if hasattr(backbone, key)
    }
    types = {entity["type"] for record in records for entity in (record["subject_entity"], record["object_entity"])}
    with as_input_error():
        tokenizer = RelationTokenizer.from_backbone(
            backbone, max_length=_UNLIMITED, entity_types=[] if None in types else types, **{**own, **marking}
        )
    counts, unread = [], iter(progress(records, f"tokenizing for {name}"))
    while window := list(islice(unread, WINDOW)):
        encoded, unknown = tokenizer(window), tokenizer.unk_token_id
        for ids, positions in zip(encoded["input_ids"], encoded["entity_positions"], strict=True):
            counts.append((len(ids), ids.count(unknown), any(unknown in ids[start:end] for _, start, end in positions)))
    lengths, unknowns, in_entity = np.array(counts).T
    return Tokens(lengths, unknowns, in_entity, max_length or min(backbone.model_max_length, _USUAL_LIMITS[-1]))


def by_label(records: Sequence[Record], lengths: np.ndarray) -> dict[str, np.ndarray]:
    rows = defaultdict(list)
    for row, record in enumerate(records):
        rows[label_of(record)].append(row)
    return {label: lengths[rows[label]] for label in label_counts(records)}


def backbones_section(backbones: Mapping[str, Tokens]) -> Section:
    rows = [
        [
            name,
            *_spread(one.lengths),
            Figure(f"{one.unknown.sum() / one.lengths.sum():.3%}"),
            *(percent(int(np.count_nonzero(column)), len(column)) for column in (one.unknown, one.unknown_in_entity)),
            *(int((one.lengths > limit).sum()) for limit in _USUAL_LIMITS),
        ]
        for name, one in backbones.items()
    ]
    header = ["Backbone", "Median", "95%", "Longest", "Unknown tokens", "Rows with one", "In an entity"]
    note = "Lengths are in tokens, with the markers. The last columns count the rows that each limit would cut."
    return Section("Backbones", note, Table([*header, *(f"Over {limit}" for limit in _USUAL_LIMITS)], rows))


def length_sections(name: str, records: Sequence[Record], tokens: Tokens) -> Iterator[Section]:
    groups = by_label(records, tokens.lengths).items()
    rows = [[label, *_spread(lengths), int((lengths > tokens.limit).sum())] for label, lengths in groups]
    yield Section(f"Tokens by label: {name}", table=Table(["Label", "Median", "95%", "Longest", "Cut"], rows))
    cut = [row for row in np.argsort(-tokens.lengths, kind="stable") if tokens.lengths[row] > tokens.limit]
    rows = [
        [records[row]["guid"], int(tokens.lengths[row]), label_of(records[row]), shortened(records[row]["sentence"])]
        for row in cut[:SHOWN]
    ]
    note = f"{len(cut):,} rows have over {tokens.limit} tokens, and would be cut around their entities."
    yield Section(f"Rows that are cut: {name}", note, Table(["Id", "Tokens", "Label", "Sentence"], rows))


def _spread(lengths: np.ndarray) -> list[int]:
    return np.percentile(lengths, [50, 95, 100], method="inverted_cdf").tolist()
