"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from data_scripts import Document, InputError, ReadOptions
from data_scripts.document_reader import holds_documents
from data_scripts.labels import NO_RELATION, load_label_order
from data_scripts.metrics.ehealth import SCENARIOS
from data_scripts.writing import Destination

INPUT_HELP = "a JSON, JSON Lines, Parquet, CSV, TSV, xlsx or brat .ann file, or a brat folder"


def key_and_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals and value):
        raise ArgumentTypeError(f"expected KEY=VALUE, but got {text!r}")
    return key.strip(), value.strip()


def add_read_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    group.add_argument(
        "--columns",
        nargs="+",
        type=key_and_value,
        default=[],
        metavar="FIELD=COLUMN",
        help="your names for columns, as in sentence=문장 label=관계",
    )
    group.add_argument(
        "--label_order", metavar="ORDER", help="klue, boostcamp or a file: the order of integer labels and CSV probs"
    )
    group.add_argument("--skip_bad_rows", action="store_true", help="leave out faulty rows, and say how many")


def add_ner_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--ner_model",
        metavar="MODEL",
        help="a token-classification model: it fills in missing entity types, or finds the entities in raw text",
    )
    parser.add_argument(
        "--ner_types",
        nargs="+",
        type=key_and_value,
        default=[],
        metavar="THEIRS=OURS",
        help="our names for its types, as in PS=PER LC=LOC",
    )


def add_output_options(parser: ArgumentParser, file_help: str, folder_help: str) -> None:
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--output_file", type=Path, help=f"{file_help} (default: JSON Lines on stdout)")
    output.add_argument("--output_dir", type=Path, help=folder_help)
    parser.add_argument("--overwrite", action="store_true", help="replace brat files that are in the way")


def destination(args: Namespace, documents: Sequence[Document]) -> Destination | None:
    path, is_folder = args.output_dir or args.output_file, bool(args.output_dir)
    return Destination(path, args.input, documents, is_folder=is_folder, overwrite=args.overwrite) if path else None


def add_gold_and_predicted(parser: ArgumentParser) -> None:
    parser.add_argument("gold", type=Path, help="a labelled file, or a brat file or folder")
    parser.add_argument("predicted", type=Path, help="what klue-re predict wrote, or the competition's .csv")
    parser.add_argument(
        "--scenario",
        type=int,
        choices=SCENARIOS,
        help="score documents by eHealth-KD's rules: 1 and 4 count all, 2 entities, 3 relations (default: strictly)",
    )
    add_negative_label(parser)
    add_read_options(parser)


def scores_documents(args: Namespace) -> bool:
    found = holds_documents(args.predicted, columns=dict(args.columns))
    if args.scenario and not found:
        raise InputError(f"--scenario is for documents, and {args.predicted} holds none")
    if not found and args.predicted.is_file() and (args.gold.is_dir() or args.gold.suffix.lower() == ".ann"):
        raise InputError(f"{args.predicted} holds no documents. To score records, convert the gold with --to records")
    return found


def add_run_options(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a trained model: a folder, or a name on the Hub")
    parser.add_argument(
        "--precision",
        choices=("auto", "fp32", "bf16", "int8"),
        default="auto",
        help="auto is bf16 where the hardware has it, else fp32; int8 is for CPUs",
    )
    parser.add_argument("--use_cpu", action="store_true", help="even if there is a GPU")


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if not find_spec(module):
            raise InputError(f"this needs {module}: pip install 'klue-re[{extra}]'")


def add_negative_label(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--negative_label",
        default=NO_RELATION,
        metavar="LABEL",
        help="the label that micro-F1 leaves out, or none (default: %(default)s)",
    )


def read_options(args: Namespace) -> ReadOptions:
    if getattr(args, "ner_types", None) and not args.ner_model:
        raise InputError("--ner_types needs --ner_model")
    return ReadOptions(dict(args.columns), load_label_order(args.label_order), args.skip_bad_rows)
