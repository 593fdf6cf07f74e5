"""Have a language model annotate text by a schema, through an OpenAI-compatible endpoint that you name."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from data_scripts import InputError
from data_scripts.output import check_output

from .options import (
    INPUT_HELP,
    add_negative_label,
    add_output_options,
    add_read_options,
    key_and_value,
    output_of,
    read_keywords,
)

_OWN = "endpoint model api_key_env answers_file retry_failed concurrency requests_per_minute ignore_entities"


def main(argv: Sequence[str], prog: str) -> None:
    args, unknown = _parser(prog).parse_known_args(argv)
    if unknown:  # their values are not repeated, since one may be a key
        flag = next((one.partition("=")[0] for one in unknown if one.startswith("--")), "an argument")
        raise InputError(f"{flag} is unknown. A key goes in an environment variable, which --api_key_env names")
    output = output_of(args, "documents")
    if args.output_file:
        check_output(args.output_file, [args.schema, args.answers_file])

    from ..labelling.teacher import label

    own = {name: getattr(args, name) for name in _OWN.split()}
    output.write(label(args.schema, args.input, parameters=dict(args.parameters), **own, **read_keywords(args)))


def _parameter(text: str) -> tuple[str, Any]:
    name, value = key_and_value(text)
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _parser(prog: str) -> ArgumentParser:
    parser = ArgumentParser(prog, description=__doc__, allow_abbrev=False)
    parser.add_argument("schema", type=Path, help="a schema file: the relations, and the entity types at their ends")
    parser.add_argument("input", type=Path, help=f"{INPUT_HELP}; or raw text, as a .txt file or a folder of them")
    add_output_options(parser, "a file in any format", "a folder for documents as brat")
    parser.add_argument("--ignore_entities", action="store_true", help="start from the text alone")
    add_negative_label(parser)
    add = parser.add_argument_group("the language model").add_argument
    add("--endpoint", required=True, metavar="URL", help="where the text goes, such as http://127.0.0.1:8080/v1")
    add("--model", required=True, metavar="NAME", help="the model's name there")
    add("--api_key_env", metavar="VARIABLE", help="the environment variable that holds the key (default: no key)")
    add("--parameters", nargs="+", type=_parameter, default=[], metavar="KEY=VALUE", help="as in temperature=0")
    add("--concurrency", type=int, default=4, metavar="N", help="requests at once (default: %(default)s)")
    add("--requests_per_minute", type=float, metavar="N", help="the most to send (default: as the endpoint allows)")
    add("--answers_file", type=Path, default="outputs/answers.sqlite", help="keeps the answers (default: %(default)s)")
    add("--retry_failed", action="store_true", help="ask again where a kept answer is unusable")
    add_read_options(parser)
    return parser
