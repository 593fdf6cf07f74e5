"""Publish a trained model on the Hugging Face Hub: its weights, code, tokenizer and card, and nothing else."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path


def main(argv: Sequence[str], prog: str) -> None:
    parser = ArgumentParser(prog, description=__doc__, epilog="Log in first with `hf auth login`, or set HF_TOKEN.")
    parser.add_argument("folder", type=Path, help="the training run's --output_dir")
    parser.add_argument("repo_id", help="user/name")
    parser.add_argument("--public", action="store_true", help="a new repository is private without this")
    args = parser.parse_args(argv)

    from ..publishing import publish

    print(publish(args.folder, args.repo_id, public=args.public))
