"""Train a model: `accelerate launch train.py [RECIPE] [--flag value ...]`."""

import sys

from klue_re.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
