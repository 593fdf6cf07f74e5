"""Answer HTTP requests with a model. The server is also an ML backend for Label Studio."""

import logging
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from ipaddress import ip_address

from ..serving.limits import Limits
from ..serving.listening import listen, url_of
from .options import add_ner_options, add_run_options, model_keywords, require_extra

logger = logging.getLogger(__name__)

_LIMITS = {
    "max_bytes": "the largest request",
    "max_rows": "the most rows in a request",
    "max_pairs": "the most pairs of given entities in a request's sentences",
    "max_requests": "the most requests that wait at once; more get 503",
}


def main(argv: Sequence[str], prog: str) -> None:
    args = _parser(prog).parse_args(argv)
    require_extra("serve", "fastapi", "fastapi_offline", "uvicorn")
    with listen(args.host, args.port) as listener:  # a port in use is refused before the model loads
        from ..prediction import Model
        from ..serving.server import server_for

        model = Model(args.model, **model_keywords(args))
        limits = Limits(**{name: getattr(args, name) for name in _LIMITS})
        for name in "data_scripts", "klue_re.prediction", "klue_re.entailment", "klue_re.entity_types":
            logging.getLogger(name).setLevel(logging.ERROR)  # their notes are about the clients' rows
        if not ip_address(listener.getsockname()[0]).is_loopback:
            logger.warning("warning: the server asks for no password, so all who reach this machine can use it.")
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # uvicorn passes it on once it has finished
        with server_for(model, limits, [args.host, *args.allow_host]) as server:
            logger.info(f"Serving {args.model} at {url_of(listener)}. Try it at {url_of(listener)}/docs")
            server.run([listener])


def _parser(prog: str) -> ArgumentParser:
    parser = ArgumentParser(prog, description=__doc__)
    add_run_options(parser)
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free one (default: %(default)s)")
    parser.add_argument(
        "--allow_host", nargs="+", default=[], metavar="NAME", help="further host names by which clients call it"
    )
    parser.add_argument("--language", metavar="CODE", help="of the text, such as es (default: the model's)")
    add_ner_options(parser)
    limit = parser.add_argument_group("limits").add_argument
    for name, about in _LIMITS.items():
        default = getattr(Limits, name)
        limit(f"--{name}", type=_positive, default=default, metavar="N", help=f"{about} (default: {default})")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number from 1 up, but got {text!r}")
    return int(text)
