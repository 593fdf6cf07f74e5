"""Print any supported file as clean JSON Lines, or write documents as brat or as a CSV of triples."""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryFile

from data_scripts import InputError, read_documents, read_records
from data_scripts.document_reader import holds_documents
from data_scripts.output import check_output, json_line, whole_file

from ..progress import progress
from .options import INPUT_HELP, add_ner_options, add_output_options, add_read_options, destination, read_options


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    parser.add_argument("input", type=Path, help=INPUT_HELP)
    add_output_options(parser, "a .jsonl file, or for documents .ann or .csv", "a folder for documents as brat")
    parser.add_argument("--to", choices=["records"], help="turn documents into a record for each pair of entities")
    add_ner_options(parser)
    add_read_options(parser)
    args = parser.parse_args(argv)

    if args.to or not holds_documents(args.input, columns=dict(args.columns)):
        _convert_records(args)
        return
    if args.ner_model:
        raise InputError("here --ner_model fills in the types of records. To find entities, use klue-re predict")
    documents = read_documents(args.input, read_options(args))
    if output := destination(args, documents):
        output.write(documents)
    else:
        _print(documents)


def _convert_records(args: Namespace) -> None:
    if args.output_dir:
        raise InputError("--output_dir is for documents: give --output_file")
    if args.output_file:
        check_output(args.output_file, [args.input, args.label_order], [".jsonl", ".ndjson"])
    source, options = args.input, read_options(args)
    if args.ner_model:
        from ..entity_types import load_tagger, with_types

        source = with_types(source, options, "optional", load_tagger(args.ner_model, dict(args.ner_types)))
    records = progress(read_records(source, options), "reading")
    if args.output_file:
        with whole_file(args.output_file) as file:
            file.writelines(map(json_line, records))
    else:
        _print(records)


def _print(rows: Iterable[object]) -> None:
    with TemporaryFile("w+", encoding="utf-8") as spool:  # nothing is printed unless the whole file is sound
        spool.writelines(map(json_line, rows))
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)
