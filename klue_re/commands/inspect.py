"""Describe a labelled file: its labels, type pairs, token lengths, duplicates and conflicts."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from data_scripts import InputError, read_records
from data_scripts.output import check_output

from ..progress import progress
from .options import INPUT_HELP, add_read_options, read_options, require_extra


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    parser.add_argument("data", type=Path, help=INPUT_HELP)
    parser.add_argument("other", type=Path, nargs="?", help="a second file, whose overlap with the first is counted")
    parser.add_argument(
        "--model_name_or_path", nargs="+", default=[], metavar="BACKBONE", help="count tokens as each of these would"
    )
    parser.add_argument(
        "--max_length", type=int, metavar="N", help="list the rows that it cuts (default: as in training)"
    )
    parser.add_argument("--marker_style", help="as in training")
    parser.add_argument("--pair_prefix", help="as in training")
    parser.add_argument("--output_file", type=Path, help="also write an .html page, with plots")
    add_read_options(parser)
    args = parser.parse_args(argv)
    marking = {name: value for name in ("marker_style", "pair_prefix") if (value := getattr(args, name))}
    if (marking or args.max_length) and not args.model_name_or_path:
        raise InputError("lengths are in tokens, so they need a backbone: add --model_name_or_path")
    if args.output_file:
        check_output(args.output_file, [args.data, args.other], [".html"])
        require_extra("report", "matplotlib")

    from ..pages import inspection
    from ..pages.page import print_tables, write_page

    options = read_options(args)
    records = list(progress(read_records(args.data, options), "reading"))
    sections = [labels := inspection.labels_section(records), *inspection.data_sections(records)]
    if args.other:
        others = list(progress(read_records(args.other, options), "reading"))
        sections.append(inspection.overlap_section(records, others, args.other.name))
    if args.output_file:
        from ..pages import plots

        labels.pictures = [plots.bars(inspection.label_counts(records), "Rows")]
    if args.model_name_or_path:
        from ..pages import lengths

        counted = {
            name: lengths.count_tokens(name, records, marking, args.max_length) for name in args.model_name_or_path
        }
        sections.append(lengths.backbones_section(counted))
        for name, tokens in counted.items():
            by_label, cut = lengths.length_sections(name, records, tokens)
            if args.output_file:
                by_label.pictures = [plots.boxes(lengths.by_label(records, tokens.lengths), "Tokens", tokens.limit)]
            sections += [by_label, cut]
    else:
        labels.note += " For token lengths and unknown tokens, add --model_name_or_path."
    if args.output_file:
        write_page(args.output_file, "What the data holds", args.data.name, sections)
    print_tables(sections)
