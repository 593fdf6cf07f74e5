"""Write a file's rows with varied copies of each, as JSON Lines for `klue-re train`."""

import logging
import random
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from data_scripts import InputError, Record, read_records
from data_scripts.formats.source import read_lines
from data_scripts.output import check_output, json_line, whole_file

from ..augmentation import with_copies
from ..augmentation.words import OPERATIONS, WordEditor, synonym_table
from ..progress import progress
from ..training.settings import SMALL_BACKBONE
from .options import add_read_options, read_options

logger = logging.getLogger(__name__)


def main(argv: Sequence[str], prog: str) -> None:
    parser = _parser(prog)
    args = parser.parse_args(argv)
    for name in "languages", "prompts", "similarity_model", "min_similarity":
        if not args.translation_model and getattr(args, name) != parser.get_default(name):
            raise InputError(f"--{name} is for back-translation, which needs --translation_model")
    check_output(args.output_file, [args.input, args.synonyms, args.label_order], [".jsonl"])
    records = list(progress(read_records(args.input, read_options(args)), "reading"))
    varied = _back_translated(records, args) if args.translation_model else _edited(records, args)
    written = 0
    with whole_file(args.output_file) as file:
        for record in with_copies(progress(varied, "augmenting", len(records)), {one["guid"] for one in records}):
            file.write(json_line(record))
            written += 1
    logger.info(f"Wrote {len(records):,} rows and {written - len(records):,} copies to {args.output_file}.")


def _edited(records: Iterable[Record], args: Namespace) -> Iterator[tuple[Record, list[Record]]]:
    if not (0 < args.rate <= 1 and args.copies > 0):
        raise InputError("--rate must be above 0 and at most 1, and --copies at least 1")
    synonyms = synonym_table(read_lines(args.synonyms)) if args.synonyms else {}
    operations = args.operations or [name for name in OPERATIONS if synonyms or name != "synonym"]
    if not synonyms and (args.synonyms or "synonym" in operations):
        raise InputError("synonym replacement needs --synonyms FILE, with a group of words on each line")
    editor = WordEditor(operations, args.rate, synonyms, random.Random(args.seed))
    return ((record, [editor.vary(record) for _ in range(args.copies)]) for record in records)


def _back_translated(records: Iterable[Record], args: Namespace) -> Iterator[tuple[Record, list[Record]]]:
    if len(args.translation_model) > 2 or args.operations or args.synonyms or args.copies != 1:
        raise InputError("--translation_model takes one model or two, and makes one copy, with no word edits")

    from ..augmentation.translation import Similarity, Translator, back_translate

    out, back = Translator.round_trip(args.translation_model, args.prompts, args.languages, use_cpu=args.use_cpu)
    return back_translate(
        records, out, back, Similarity(args.similarity_model, use_cpu=args.use_cpu), args.min_similarity
    )


def _parser(prog: str) -> ArgumentParser:
    parser = ArgumentParser(prog, description=__doc__)
    parser.add_argument("input", type=Path, help="a JSON, JSON Lines, Parquet, CSV, TSV or xlsx file")
    parser.add_argument("--output_file", type=Path, required=True, help="a .jsonl file")
    words = parser.add_argument_group("word edits, the default").add_argument
    words("--operations", nargs="+", choices=OPERATIONS, help="each copy gets one of these (default: all that can run)")
    words("--synonyms", type=Path, metavar="FILE", help="on each line, words of one meaning between commas")
    words("--copies", type=int, default=1, metavar="N", help="for each row (default: %(default)s)")
    words("--rate", type=float, default=0.1, metavar="X", help="the share of words to edit (default: %(default)s)")
    words("--seed", type=int, default=42)
    trip = parser.add_argument_group("back-translation").add_argument
    trip("--translation_model", nargs="+", metavar="MODEL", help="one model for both ways, or one for each")
    trip("--languages", nargs=2, default=[], metavar=("OWN", "OTHER"), help="a multilingual model's codes")
    trip("--prompts", nargs=2, default=[], metavar=("OUT", "BACK"), help="what precedes the text, for models like T5")
    trip("--similarity_model", default=SMALL_BACKBONE, metavar="MODEL", help="default: %(default)s")
    trip("--min_similarity", type=float, default=0.8, metavar="X", help="the least cosine (default: %(default)s)")
    trip("--use_cpu", action="store_true", help="even if there is a GPU")
    add_read_options(parser)
    return parser
