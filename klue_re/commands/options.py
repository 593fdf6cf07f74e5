"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from data_scripts import InputError, Output, ReadOptions
from data_scripts.formats import writable_formats
from data_scripts.labels import NO_RELATION
from data_scripts.metrics.ehealth import SCENARIOS
from data_scripts.output import check_output

INPUT_HELP = "a table, an annotation tool's export or a benchmark's file, in any format"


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
    parser.add_argument("--format", choices=writable_formats(), help="of the output (default: by its ending)")
    parser.add_argument("--overwrite", action="store_true", help="replace brat files that are in the way")


def output_of(args: Namespace, kind: str) -> Output:
    """Where the flags send rows of that `kind`."""
    path, format = args.output_file, args.format
    if args.output_dir and kind == "predictions":
        path = args.output_dir / f"predictions.{format or 'jsonl'}"
    elif args.output_dir:
        if format not in (None, "brat") or (kind == "records" and not format):
            raise InputError("--output_dir is for documents as brat: give --output_file")
        path, format = args.output_dir, "brat"
    elif path:
        check_output(path, [args.label_order])
        if not (path.suffix or format):
            raise InputError(f"--output_file {path} needs an ending, such as .jsonl, or --format")
    options = {name: value for name, value in read_keywords(args).items() if name in ("label_order", "negative_label")}
    return Output(path, format, source=args.input, overwrite=args.overwrite, **options)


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


def add_run_options(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a trained model, as a folder or a name on the Hub; or a schema file")
    parser.add_argument(
        "--precision",
        choices=("auto", "fp32", "bf16", "int8"),
        default="auto",
        help="auto is the fastest that suits the hardware and the model; int8 is for CPUs",
    )
    parser.add_argument(
        "--f1_tolerance",
        type=float,
        default=0.5,
        metavar="POINTS",
        help="the F1 that the model may give up for speed; 0 runs all of it (default: %(default)s)",
    )
    parser.add_argument("--use_cpu", action="store_true", help="even if there is a GPU")
    parser.add_argument(
        "--entailment_model", metavar="MODEL", help="the one that answers for a schema (default: by the language)"
    )
    parser.add_argument(
        "--word_list",
        nargs="+",
        metavar="FILE",
        help="names that are entities: TYPE.txt with one a line, or a table with the columns name and type",
    )


def model_keywords(args: Namespace) -> dict[str, Any]:
    """The flags that `Model` takes as keywords."""
    names = ("precision", "f1_tolerance", "use_cpu", "entailment_model", "word_list", "ner_model", "language")
    return {name: getattr(args, name) for name in names if name in args} | {"ner_types": dict(args.ner_types)}


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if not find_spec(module):
            raise InputError(f"this needs {module}: pip install 'klue-re[{extra}]'")


def add_negative_label(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--negative_label",
        default=NO_RELATION,
        metavar="LABEL",
        help="the label of unrelated pairs, which F1 leaves out, or none (default: %(default)s)",
    )


def read_keywords(args: Namespace) -> dict[str, Any]:
    """The flags that `read` and `score` take as keywords."""
    if getattr(args, "ner_types", None) and not args.ner_model:
        raise InputError("--ner_types needs --ner_model")
    names = ("columns", "label_order", "skip_bad_rows", "negative_label")
    return {name: getattr(args, name) for name in names if name in args}


def read_options(args: Namespace) -> ReadOptions:
    return ReadOptions.of(**read_keywords(args))
