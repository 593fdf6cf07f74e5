"""Try a model in the browser. The app listens on 127.0.0.1 alone, and reports to nobody."""

from argparse import ArgumentParser
from collections.abc import Sequence

from .options import add_ner_options, add_run_options, model_keywords, require_extra


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    add_run_options(parser)
    parser.add_argument("--port", type=int, help="(default: the first free one from 7860)")
    add_ner_options(parser)
    args = parser.parse_args(argv)
    require_extra("demo", "gradio")

    from ..pages.demo import launch
    from ..prediction import Model

    launch(Model(args.model, **model_keywords(args)), args.port)
