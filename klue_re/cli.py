"""The `klue-re` command. A command's module is imported only when it runs, so that `--help` answers at once."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from data_scripts import InputError

from . import __version__
from .process import import_plugin, is_first_process, keep_few_kernels, leave_process_group, use_every_core

COMMANDS = {
    "train": "train a model on labelled pairs or annotated documents",
    "predict": "label entity pairs, or find the entities and relations in texts",
    "suggest": "pick the examples to label next, or list the labels most likely to be wrong",
    "label": "have a language model annotate text, through an endpoint that you name",
    "score": "score predictions against gold labels",
    "graph": "merge triples into a knowledge graph: GraphML, Turtle, Neo4j or a page",
    "report": "write a page of scores, plots and mistakes",
    "inspect": "describe a labelled file",
    "convert": "write a file in another format",
    "ensemble": "join models, or prediction files, in a soft vote",
    "distill": "train a small model to imitate a large one or an ensemble",
    "tune": "search for training settings, and write them as a recipe",
    "augment": "add varied copies of labelled rows",
    "pretrain": "adapt a backbone to your text",
    "demo": "try a model in the browser",
    "serve": "answer HTTP requests with a model, also for Label Studio",
    "export": "export a model to ONNX",
    "push": "publish a trained model on the Hugging Face Hub",
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="klue-re",
        usage="klue-re COMMAND [options]",
        description="Relation extraction on Hugging Face.\n\ncommands:\n"
        + "\n".join(f"  {name:10}{summary}" for name, summary in COMMANDS.items()),
        epilog="`klue-re COMMAND --help` lists a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("command", metavar="COMMAND", choices=COMMANDS, help=argparse.SUPPRESS)
    plugins = argparse.ArgumentParser("klue-re", add_help=False, allow_abbrev=False)
    for one in parser, plugins:
        about = "a Python file that adds an architecture, a format or a backbone family; any command takes it"
        one.add_argument("--plugin", type=Path, action="append", default=[], metavar="FILE", help=about)
    own, argv = plugins.parse_known_args(argv)
    command = parser.parse_args(argv[:1]).command

    use_every_core()
    if command in ("train", "distill", "tune", "pretrain"):
        keep_few_kernels()
    _set_up_streams()
    try:
        for path in own.plugin:
            import_plugin(path)
        import_module(f"klue_re.commands.{command}").main(argv[1:], f"klue-re {command}")
        leave_process_group()
    except InputError as error:
        sys.exit(f"error: {error}")
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _set_up_streams() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    for package in ("klue_re", "data_scripts"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [logging.StreamHandler()], False
        logger.setLevel(logging.INFO if is_first_process() else logging.ERROR)
