"""Label the entity pairs in a file, or find the entities and relations in texts."""

from argparse import ArgumentParser
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from data_scripts import stream
from data_scripts.ontology import is_schema

from ..process import collector_paused, is_first_process, launched_processes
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


def main(argv: Sequence[str], prog: str) -> None:
    args = _parser(prog).parse_args(argv)
    if args.output_file:
        output_of(args, "documents")  # a wrong name is refused before the model loads

    with collector_paused():  # these imports make a million objects
        from ..model_folder import is_exported, model_identity
        from ..prediction import Model
        from ..sharding import failing_together, gather

    options = model_keywords(args)
    processes = launched_processes(use_cpu=args.use_cpu or args.precision == "int8" or is_exported(args.model))
    with failing_together(processes):
        sample = stream(args.input, annotated=False, **read_keywords(args)) if is_schema(args.model) else None
        model = Model(args.model, **options, sample=sample, processes=processes)
        data = model.open(args.input, args.keep_entities, **read_keywords(args))
    if model.reads_records(data, args.keep_entities):
        rows = model.label(data, args.threshold, with_input=args.with_input)
        output_of(args, "predictions").write(rows) if is_first_process() else deque(rows, maxlen=0)
        return
    with failing_together(processes):
        documents, done = model.documents(data, args.keep_entities), set()
        if is_first_process():
            output = output_of(args, "documents")
            sources = [args.model, *(args.word_list or ())] if args.output_dir else []
            run = options, args.threshold, list(map(model_identity, sources))
            done = output.resume(documents, run)
        done = gather(done, processes)[0]
        rows = model.extract([one for one in documents if one["id"] not in done], args.threshold)
        output.write(rows) if is_first_process() else deque(rows, maxlen=0)


def _parser(prog: str) -> ArgumentParser:
    parser = ArgumentParser(prog, description=__doc__)
    add_run_options(parser)
    parser.add_argument("input", type=Path, help=f"{INPUT_HELP}; or raw text, as a .txt file or a folder of them")
    add_output_options(parser, "a file in any format", "a folder for predictions.jsonl, or for documents as brat")
    parser.add_argument("--threshold", type=float, metavar="P", help="the least score of a relation, from 0 to 1")
    parser.add_argument("--with_input", action="store_true", help="add each record's sentence and entities")
    entities = parser.add_mutually_exclusive_group().add_argument
    entities("--keep_entities", action="store_const", const=True, help="find only the relations between the input's")
    entities(
        "--ignore_entities", action="store_const", const=False, dest="keep_entities", help="start from the text alone"
    )
    parser.add_argument("--language", metavar="CODE", help="of the text, such as es (default: the model's)")
    add_negative_label(parser)
    add_ner_options(parser)
    add_read_options(parser)
    return parser
