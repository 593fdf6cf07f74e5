"""Runs `klue-re predict` for each of several cases within one launch, which takes long to start.

`python two_processes.py CASES.json` leaves, for each case and process, the sentences that it read and how it ended.
"""

import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

from klue_re import cli, sharding
from modeling_klue_re.extraction import Extraction

RANK, annotate = os.environ["RANK"], Extraction.annotate


def predict(name, argv, fails=None):
    read = []

    def watched(self, sentences, **options):
        if fails and RANK == "1" and len(read) > 40:
            raise {"input": ValueError, "memory": MemoryError}[fails]("the second one gave up")
        read.extend(sentences)
        return annotate(self, sentences, **options)

    error = None
    with patch.object(Extraction, "annotate", watched), Path(f"{name}.{RANK}.out").open("w") as out:
        try:
            with redirect_stdout(out):
                cli.main(["predict", *(part.replace("NAME", name) for part in argv), "--use_cpu"])
        except SystemExit as stop:
            error = stop.code
        except MemoryError as crash:
            error = repr(crash)
    Path(f"{name}.{RANK}.json").write_text(json.dumps({"sentences": len(read), "error": error}))


if __name__ == "__main__":
    cases = Path(sys.argv[1])
    os.chdir(cases.parent)
    # Small inputs then have several turns, windows and lots.
    small = {"WINDOW": 50, "_DOCUMENTS_SPLIT_AT_A_TIME": 4, "token_budget": lambda device: 20}
    with patch.multiple(sharding, **small), patch.object(cli, "leave_process_group"):
        for name, case in json.loads(cases.read_text()).items():
            if not case.pop("alone", False):
                predict(name, **case)
            elif RANK == "0":
                with patch.dict(os.environ, WORLD_SIZE="1"):
                    predict(name, **case)
    cli.leave_process_group()
