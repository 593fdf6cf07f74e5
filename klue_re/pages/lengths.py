"""How long rows are, as each backbone would see them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
import torch
from transformers import AutoModel

from data_scripts import InputError, Record
from data_scripts.errors import as_input_error
from modeling_klue_re import BaseConfig, EnsembleConfig, RelationTokenizer
from modeling_klue_re.batching import WINDOW

from ..loading import inherited_marking, load_config_and_tokenizer, longest_input
from ..progress import progress
from .inspection import SHOWN, label_counts, label_of, shortened
from .page import Figure, Section, Table, percent, public_names
from .plots import box

_USUAL_LIMITS = (64, 128, 256, 512)
_UNLIMITED = 10**9


class Tokens(NamedTuple):
    """For each row: its tokens with the markers, its unknown ones, and whether one of those is in an entity."""

    lengths: np.ndarray
    unknown: np.ndarray
    unknown_in_entity: np.ndarray
    limit: int


def length_sections(
    records: Sequence[Record], backbones: Sequence[str], marking: Mapping[str, str], max_length: int | None
) -> Iterator[Section]:
    counted = [count_tokens(name, records, marking, max_length) for name in backbones]
    named = list(zip(public_names(backbones), counted, strict=True))
    yield _backbones_section(named)
    for name, tokens in named:
        yield _by_label(name, records, tokens)
        yield _cut_rows(name, records, tokens)


def count_tokens(name: str, records: Sequence[Record], marking: Mapping[str, str], max_length: int | None) -> Tokens:
    """As training would. A trained model brings its own markers and limit, unless they are given."""
    config, backbone = load_config_and_tokenizer(name)
    if isinstance(config, EnsembleConfig):
        raise InputError(f"{name} is an ensemble: name one of its members")
    if isinstance(config, BaseConfig):
        config, max_length = config.encoder_config, max_length or backbone.model_max_length
    marking = {**inherited_marking(backbone, marking.get("marker_style")), **marking}
    types = {entity["type"] for record in records for entity in (record["subject_entity"], record["object_entity"])}
    with as_input_error(name), torch.device("meta"):
        limit = longest_input(AutoModel.from_config(config, trust_remote_code=False), max_length)
        known = [] if None in types else types
        tokenizer = RelationTokenizer.from_backbone(backbone, max_length=_UNLIMITED, entity_types=known, **marking)
    counts, unknown = [], tokenizer.unk_token_id
    for window in batched(progress(records, f"tokenizing for {name}"), WINDOW, strict=False):
        encoded = tokenizer(list(window))
        for ids, positions in zip(encoded["input_ids"], encoded["entity_positions"], strict=True):
            counts.append((len(ids), ids.count(unknown), any(unknown in ids[start:end] for _, start, end in positions)))
    lengths, unknowns, in_entity = np.array(counts).T
    return Tokens(lengths, unknowns, in_entity, limit)


def _backbones_section(backbones: Sequence[tuple[str, Tokens]]) -> Section:
    rows = [
        [
            name,
            *_spread(one.lengths),
            Figure(f"{one.unknown.sum() / one.lengths.sum():.3%}"),
            *(percent(int(np.count_nonzero(column)), len(column)) for column in (one.unknown, one.unknown_in_entity)),
            *(int((one.lengths > limit).sum()) for limit in _USUAL_LIMITS),
        ]
        for name, one in backbones
    ]
    header = ["Backbone", "Median", "95%", "Longest", "Unknown tokens", "Rows with one", "In an entity"]
    note = "Lengths are in tokens, with the markers. The last columns count the rows that each limit would cut."
    return Section("Backbones", note, Table([*header, *(f"Over {limit}" for limit in _USUAL_LIMITS)], rows))


def _by_label(name: str, records: Sequence[Record], tokens: Tokens) -> Section:
    labels = np.array(list(map(label_of, records)), object)
    groups = {label: tokens.lengths[labels == label] for label in label_counts(records)}
    end, limit = int(tokens.lengths.max()), tokens.limit
    rows = [[label, *_spread(own), int((own > limit).sum()), box(own, end, limit)] for label, own in groups.items()]
    header = ["Label", "Median", "95%", "Longest", "Cut", f"Quartiles, on an axis from 0 to {end:,}"]
    return Section(f"Tokens by label: {name}", table=Table(header, rows))


def _cut_rows(name: str, records: Sequence[Record], tokens: Tokens) -> Section:
    cut = [row for row in np.argsort(-tokens.lengths, kind="stable") if tokens.lengths[row] > tokens.limit]
    rows = [
        [records[row]["guid"], int(tokens.lengths[row]), label_of(records[row]), shortened(records[row]["sentence"])]
        for row in cut[:SHOWN]
    ]
    note = f"{len(cut):,} rows have over {tokens.limit} tokens, and would be cut around their entities."
    return Section(f"Rows that are cut: {name}", note, Table(["Id", "Tokens", "Label", "Sentence"], rows))


def _spread(lengths: np.ndarray) -> list[int]:
    return np.percentile(lengths, [50, 95, 100], method="inverted_cdf").tolist()
