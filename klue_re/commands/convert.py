"""Read a file in any format, and print it as clean JSON Lines or write it in another."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from data_scripts import InputError, stream

from ..progress import progress
from .options import (
    INPUT_HELP,
    add_negative_label,
    add_ner_options,
    add_output_options,
    add_read_options,
    output_of,
    read_keywords,
)


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    parser.add_argument("input", type=Path, help=INPUT_HELP)
    add_output_options(parser, "a file in any format", "a folder for documents as brat")
    parser.add_argument("--to", choices=["records"], help="turn documents into a record for each pair of entities")
    add_negative_label(parser)
    add_ner_options(parser)
    add_read_options(parser)
    args = parser.parse_args(argv)

    data = stream(args.input, **read_keywords(args))
    output = output_of(args, args.to or data.kind)
    if args.ner_model:
        if (args.to or data.kind) != "records":
            raise InputError("here --ner_model fills in the types of records. To find entities, use klue-re predict")
        from ..entity_types import load_tagger, with_types

        data = with_types(data, "optional", load_tagger(args.ner_model, dict(args.ner_types)))
    output.write(data, to=args.to, watch=lambda rows: progress(rows, "converting"))
