"""Runs the examples of a page of the manual in the working directory: `python manual.py PAGE`.

A block with a `title` is a file to save, and one marked `skip` needs the Hub, a corpus or a server.
"""

import re
import shlex
import subprocess
import sys
from itertools import groupby
from pathlib import Path

from klue_re.cli import main

# These run in this process, which saves each the seconds that torch takes to load.
_OURS = re.compile(r"klue-re [^|><&;]*")


def run_shell(code):
    for is_ours, lines in groupby(code.replace("\\\n", " ").splitlines(), lambda line: bool(_OURS.fullmatch(line))):
        if is_ours:
            for line in lines:
                main(shlex.split(line, comments=True)[1:])
        else:
            subprocess.run(["bash", "-ec", "\n".join(lines)], check=True)


def run_page(page):
    names = {"__name__": "__main__"}
    for about, code in re.findall(r"(?ms)^```([^\n]*)\n(.*?)^```$", page.read_text("utf-8")):
        if title := re.search(r'title="(.+)"', about):
            Path(title[1]).write_text(code, "utf-8")
        elif about == "python":
            exec(compile(code, page, "exec"), names)
        elif about == "sh":
            run_shell(code)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        run_page(Path(argument))
