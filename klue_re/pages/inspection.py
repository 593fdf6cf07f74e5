"""What a labelled file holds, and what is wrong with it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from data_scripts import InputError, Record, stream
from data_scripts.output import check_output

from ..progress import progress
from .page import Section, Table, percent, public_names, write_page
from .plots import bar

SHOWN = 10
_GROUPS_SHOWN = 50


def inspect(
    data: Any,
    other: Any = None,
    *,
    backbones: Sequence[str] = (),
    max_length: int | None = None,
    marker_style: str | None = None,
    pair_prefix: str | None = None,
    output_file: str | Path | None = None,
    **options: Any,
) -> list[Section]:
    """The tables of `klue-re inspect`, whose flags these are. `data` and `other` are whatever `read` takes."""
    marking = {name: one for name, one in {"marker_style": marker_style, "pair_prefix": pair_prefix}.items() if one}
    if (marking or max_length) and not backbones:
        raise InputError("lengths are in tokens, so they need a backbone: add --model_name_or_path")
    sources = [stream(source, **options) for source in (data, other) if source is not None]
    if output_file:
        check_output(Path(output_file), [source.path for source in sources], [".html"])
    names = public_names([source.name for source in sources])
    records, *others = (list(progress(source.records(), "reading")) for source in sources)
    sections = [labels := _labels_section(records), *_data_sections(records)]
    sections += [_overlap_section(records, rows, names[1]) for rows in others]
    if backbones:
        from .lengths import length_sections  # it loads torch

        sections += length_sections(records, backbones, marking, max_length)
    else:
        labels.note += " For token lengths and unknown tokens, add --model_name_or_path."
    if output_file:
        write_page(Path(output_file), "What the data holds", names[0], sections)
    return sections


def label_of(record: Record) -> str:
    return record["label"] or "(unlabelled)"


def type_pair(record: Record) -> str:
    types = record["subject_entity"]["type"], record["object_entity"]["type"]
    return " → ".join(name or "none" for name in types) if any(types) else ""


def label_counts(records: Iterable[Record]) -> dict[str, int]:
    return dict(Counter(map(label_of, records)).most_common())


def _labels_section(records: Sequence[Record]) -> Section:
    counts, sentences = label_counts(records), len({record["sentence"] for record in records})
    most = max(counts.values())
    rows = [[label, count, percent(count, len(records)), bar(count / most)] for label, count in counts.items()]
    note = f"{len(records):,} rows in {sentences:,} different sentences, with {len(counts):,} labels."
    return Section("Labels", note, Table(["Label", "Rows", "Share", ""], rows))


def _data_sections(records: Sequence[Record]) -> Iterator[Section]:
    by_types = _grouped(records, type_pair)
    if any(by_types):
        rows = []
        for types, group in sorted(by_types.items(), key=lambda item: -len(item[1]))[:_GROUPS_SHOWN]:
            counts = label_counts(group)
            commonest = ", ".join(f"{label} {count / len(group):.0%}" for label, count in list(counts.items())[:3])
            rows.append([types or "none", len(group), len(counts), commonest])
        header = ["Type pair", "Rows", "Labels", "Commonest"]
        yield Section("Type pairs", f"{len(rows):,} of {len(by_types):,}.", Table(header, rows))

    repeats = [group for group in _grouped(records, lambda one: (_pair(one), one["label"])).values() if len(group) > 1]
    note = f"{sum(len(group) - 1 for group in repeats):,} rows repeat the sentence, entities and label of another."
    yield Section("Duplicates", note, _listing(repeats))
    conflicts = [
        group for group in _grouped(records, _pair).values() if len({one["label"] for one in group} - {None}) > 1
    ]
    note = f"{len(conflicts):,} entity pairs have more than one label."
    yield Section("Conflicting labels", note, _listing(conflicts))


def _overlap_section(records: Sequence[Record], others: Sequence[Record], other_name: str) -> Section:
    pairs, sentences, labels = _grouped(records, _pair), {one["sentence"] for one in records}, label_counts(records)
    words = set(map(_words, records))
    shared = [(other, pairs[_pair(other)]) for other in others if _pair(other) in pairs]
    counts = {
        "share a sentence": sum(other["sentence"] in sentences for other in others),
        "share a sentence and its pair": len(shared),
        "share those, with another label": sum(
            bool(other["label"]) and all(one["label"] != other["label"] for one in own) for other, own in shared
        ),
        "share a subject and an object, in any sentence": sum(_words(other) in words for other in others),
        "have a label that the first file lacks": sum(
            bool(one["label"]) and one["label"] not in labels for one in others
        ),
    }
    rows = [[name, count, percent(count, len(others))] for name, count in counts.items()]
    return Section(
        "Overlap", f"Of the {len(others):,} rows of {other_name}.", Table(["Rows that", "Rows", "Share"], rows)
    )


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _words(record: Record) -> tuple[str, str]:
    return record["subject_entity"]["word"], record["object_entity"]["word"]


def _pair(record: Record) -> Hashable:
    return (
        record["sentence"],
        _words(record),
        record["subject_entity"]["start_idx"],
        record["object_entity"]["start_idx"],
    )


def _grouped(records: Iterable[Record], key: Callable[[Record], Any]) -> dict[Any, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return groups


def _listing(groups: Sequence[Sequence[Record]]) -> Table:
    rows = [
        [shortened(", ".join(one["guid"] for one in group), 80), *_words(group[0]), ", ".join(label_counts(group))]
        for group in groups[:SHOWN]
    ]
    return Table([f"Ids, the first {SHOWN}" if len(groups) > SHOWN else "Ids", "Subject", "Object", "Labels"], rows)
