"""Write one HTML page on how predictions compare with gold, and print its headline scores with their intervals."""

import json
import logging
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from data_scripts import Data, InputError, read_documents, read_records
from data_scripts.metrics.joining import join_files
from data_scripts.output import check_output
from data_scripts.scoring import open_predicted

from .options import add_gold_and_predicted, read_options, require_extra

logger = logging.getLogger(__name__)


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__)
    add_gold_and_predicted(parser)
    parser.add_argument("second", type=Path, nargs="?", help="other predictions: is the difference more than noise?")
    parser.add_argument("--output_file", type=Path, default=Path("report.html"), help="(default: %(default)s)")
    args = parser.parse_args(argv)
    paths = [args.predicted, *([args.second] if args.second else [])]
    check_output(args.output_file, [args.gold, *paths], [".html"])
    require_extra("report", "matplotlib")

    from ..pages.page import write_page
    from ..pages.record_report import record_report

    # The page may be passed on, so it names no more of a path than tells the files apart.
    names = [
        path.name if len({one.name for one in paths}) == len(paths) else f"{path.parent.name}/{path.name}"
        for path in paths
    ]
    options = read_options(args)
    if open_predicted(Data(args.gold, options), args.predicted, args.scenario).kind == "documents":
        from ..pages.document_report import document_report

        gold, *predicted = (read_documents(path, options) for path in (args.gold, *paths))
        results, sections = document_report(gold, predicted, names, args.scenario)
    else:
        systems = [join_files(args.gold, path, options, args.negative_label) for path in paths]
        if systems[0].guids != systems[-1].guids:
            raise InputError(f"{paths[0]} and {paths[1]} know different labels, so they are scored on different rows")
        by_guid = {record["guid"]: record for record in read_records(args.gold, options, quiet=True)}
        results, sections = record_report([by_guid[guid] for guid in systems[0].guids], systems, names)
    write_page(
        args.output_file, "How the predictions did", f"{' and '.join(names)}, against {args.gold.name}", sections
    )
    logger.info(f"Wrote {args.output_file}.")
    print(json.dumps(results))
