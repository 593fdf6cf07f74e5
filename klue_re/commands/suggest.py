"""Pick the examples that are most worth labelling next, or list the labels that are most likely to be wrong."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from data_scripts import InputError, stream
from data_scripts.output import check_output

from ..training.flags import read_command_line
from .options import (
    INPUT_HELP,
    add_negative_label,
    add_ner_options,
    add_output_options,
    add_read_options,
    add_run_options,
    model_keywords,
    output_of,
    read_keywords,
)

_FOR_PICKING = ("labelled", "whole_texts", "keep_entities")
_FOR_NEXT = (*_FOR_PICKING, "ner_model", "word_list", "precision")
_FOR_WRONG = ("num_folds", "work_dir", "recipe")


def main(argv: Sequence[str], prog: str) -> None:
    parser = _parser(prog)
    args, rest = parser.parse_known_args(argv)
    options = read_keywords(args)
    if args.output_file:
        output_of(args, "documents")  # a wrong name is refused before the model loads
        check_output(args.output_file, [args.labelled, args.model])

    from ..labelling.next_labels import model_for, suggest, unlabelled_and_labelled
    from ..labelling.wrong_labels import wrong_labels

    def given(names: Sequence[str]) -> dict[str, Any]:
        return {name: getattr(args, name) for name in names if getattr(args, name) != parser.get_default(name)}

    find = args.find or ("next" if given(_FOR_NEXT) else None)
    find = find or ("next" if unlabelled_and_labelled(list(stream(args.input, **options)))[0] else "wrong")
    if stray := [*given(_FOR_NEXT)] if find == "wrong" else [*given(_FOR_WRONG), *rest]:
        flag = stray[0].lstrip("-").replace("keep_", "ignore_")
        raise InputError(f"--{flag} is no option of --find {find}")
    if find == "wrong":
        output = output_of(args, "records")
        flags = read_command_line(rest) | given([*_FOR_WRONG, "use_cpu", "language", "entailment_model"])
        output.write(wrong_labels(args.model, args.input, args.count, **flags, **options))
    else:
        model = model_for(args.model, args.input, options, **model_keywords(args))
        rows = suggest(model, args.input, args.count, **given(_FOR_PICKING), **options)
        output_of(args, "documents").write(rows)


def _parser(prog: str) -> ArgumentParser:
    parser = ArgumentParser(prog, description=__doc__, allow_abbrev=False)
    add_run_options(parser)
    parser.add_argument("input", type=Path, help=f"{INPUT_HELP}; or raw text, as a .txt file or a folder of them")
    parser.add_argument("--count", type=int, default=100, metavar="N", help="the most to list (default: %(default)s)")
    parser.add_argument("--find", choices=("next", "wrong"), help="default: wrong if all rows have labels, else next")
    add_output_options(parser, "a file in any format", "a folder for documents as brat")
    parser.add_argument("--language", metavar="CODE", help="of the text, such as es (default: the model's)")
    add_negative_label(parser)
    next_ = parser.add_argument_group("the next examples")
    next_.add_argument("--labelled", type=Path, metavar="FILE", help="what is labelled already, and not to be picked")
    next_.add_argument("--whole_texts", action="store_true", help="pick among texts, not among their paragraphs")
    next_.add_argument(
        "--ignore_entities", action="store_const", const=False, dest="keep_entities", help="start from the text alone"
    )
    add_ner_options(parser)
    about = "The model may also be a backbone, or an out_of_fold.jsonl. Any flag of klue-re train may follow."
    wrong = parser.add_argument_group("wrong labels", about).add_argument
    wrong("--num_folds", type=int, metavar="N", help="how many models to train (default: 3)")
    wrong("--work_dir", type=Path, help="for those models and their predictions (default: outputs/folds)")
    wrong("--recipe", help="a YAML file of training flags")
    add_read_options(parser)
    return parser
