"""Publish a model: `python push_to_hub.py FOLDER user/name [--public]`."""

import sys

from klue_re.cli import main

if __name__ == "__main__":
    main(["push", *sys.argv[1:]])
