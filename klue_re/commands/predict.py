"""Label the entity pairs in a file, or find the entities and relations in texts."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from data_scripts import Data, prediction_row, read_documents, read_records
from data_scripts.errors import as_input_error

from ..progress import progress, progress_bar
from .options import (
    INPUT_HELP,
    add_ner_options,
    add_output_options,
    add_read_options,
    add_run_options,
    output_of,
    read_options,
)

logger = logging.getLogger(__name__)


def main(argv: Sequence[str], prog: str) -> None:
    args = _parser(prog).parse_args(argv)
    if args.output_file:
        output_of(args, "documents")

    from modeling_klue_re.extraction import Extraction

    from ..entity_types import tagger_for
    from ..prediction import Predictor, load_on_device

    model, tokenizer, state = load_on_device(args.model, precision=args.precision, use_cpu=args.use_cpu)
    tagger = tagger_for(model, tokenizer, args.ner_model, dict(args.ner_types))
    extraction = Extraction(model, tokenizer, tagger, args.language)
    kinds = ("documents", "texts") if tagger or args.input.is_dir() else ("documents",)
    if extraction.finds_entities or Data(args.input, read_options(args)).kind in kinds:
        if state.is_main_process:
            _predict_documents(args, extraction)
    else:
        _predict_records(args, Predictor(model, tokenizer, state), tagger)
    state.destroy_process_group()


def _parser(prog: str) -> ArgumentParser:
    parser = ArgumentParser(prog, description=__doc__)
    add_run_options(parser)
    parser.add_argument("input", type=Path, help=f"{INPUT_HELP}; or raw text, as a .txt file or a folder of them")
    add_output_options(
        parser, "a .jsonl, .csv or .ann file", "a folder for predictions.jsonl, or for documents as brat"
    )
    parser.add_argument("--with_input", action="store_true", help="add each record's sentence and entities")
    parser.add_argument("--keep_entities", action="store_true", help="take them from a folder's .ann files")
    parser.add_argument("--language", metavar="CODE", help="for splitting sentences (default: the model's)")
    add_ner_options(parser)
    add_read_options(parser)
    return parser


def _predict_records(args: Namespace, predictor: Any, tagger: Any) -> None:
    from ..entity_types import with_types

    source, options = args.input, read_options(args)
    output = output_of(args, "predictions")
    if tagger:
        source = with_types(source, options, "ignored", tagger)
    # A first pass finds faulty rows in seconds, rather than after the model has run for an hour.
    total = sum(1 for _ in progress(read_records(source, options, labels="ignored", check=predictor.check), "checking"))
    records = read_records(source, options, labels="ignored", check=predictor.check, quiet=True)
    rows = progress(predictor.predict(records), "predicting", total)
    if not predictor.state.is_main_process:
        for _ in rows:
            pass
    else:
        output.write(prediction_row(one, probs, predictor.labels, with_input=args.with_input) for one, probs in rows)


def _predict_documents(args: Namespace, extraction: Any) -> None:
    finds_entities = extraction.finds_entities or extraction.tagger
    documents = read_documents(args.input, read_options(args), annotated=args.keep_entities or not finds_entities)
    if not extraction.finds_entities and extraction.tokenizer.entity_types and not extraction.model.config.type_pairs:
        logger.warning(f"warning: {args.model} does not record the type pairs of its training, so all pairs are tried.")
    if all(document.get("entities") == [] for document in documents):
        logger.warning(
            f"warning: {args.input} gives no entities to relate. An extractor or --ner_model finds them in a .txt file."
        )
    output = output_of(args, "documents")
    done = output.resume(documents, sorted(vars(args).items()))
    documents = [document for document in documents if document["id"] not in done]
    characters = sum(len(document["text"]) for document in documents)
    with as_input_error(args.input), progress_bar("extracting", characters, "characters") as bar:
        output.write(extraction(documents, bar.update))
        bar.update(characters - bar.n)  # the space between sentences
