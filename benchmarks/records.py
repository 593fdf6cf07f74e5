"""Train, predict and score on the corpora that have well-known records. Run it again to go on where it stopped.

Flags that it does not know go to `klue-re train`.
"""

import gzip
import json
from argparse import ArgumentParser
from functools import reduce
from operator import getitem
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from .job import command


class Corpus(NamedTuple):
    """`measures` are the dotted names of scores, with the record of each."""

    files: tuple[str, str, str]  # to train on, to choose on, and to score on
    measures: dict[str, str]
    by_concept: bool = False  # with the entities and their concepts given
    scenario: int | None = None


def _splits(pattern: str) -> tuple[str, str, str]:
    return pattern.format("train"), pattern.format("dev"), pattern.format("test")


_EHEALTH_DEV = "ehealth-kd/2021/develop/scenario1-main/output.ann"
_RE_DOCRED = "re-docred/dev_revised.json.gz"
_RE_DOCRED_PARTS = {"train": slice(400), "dev": slice(400, 450), "test": slice(450, None)}
# By the names of their recipes.
CORPORA = {
    "conll04": Corpus(_splits("conll04/{}.json"), {"relations.f1": "75.0"}),
    "scierc": Corpus(_splits("scierc/{}.json"), {"entities.f1": "69.9", "relations.f1": "41.6"}),
    "cdr": Corpus(_splits("cdr/{}.pubtator.txt.gz"), {"f1": "69.4"}, by_concept=True),
    "re_docred": Corpus(
        (_RE_DOCRED,) * 3, {"f1": "72 to 73", "ign_f1": "", "across_sentences.recall": ""}, by_concept=True
    ),
    "conll04_large": Corpus(_splits("conll04/{}.json"), {"relations.f1": "78.1"}),
    "ehealth_large": Corpus(("ehealth-kd/2021/training", _EHEALTH_DEV, _EHEALTH_DEV), {"f1": "53.1"}, scenario=1),
}


def _files(corpus: Corpus, data: Path, folder: Path) -> list[Path]:
    if corpus.files[0] != _RE_DOCRED:
        return [data / name for name in corpus.files]
    documents = json.loads(gzip.decompress((data / _RE_DOCRED).read_bytes()))
    paths = [folder / f"re_docred_{part}.json" for part in _RE_DOCRED_PARTS]
    for path, rows in zip(paths, _RE_DOCRED_PARTS.values(), strict=True):
        path.write_text(json.dumps(documents[rows]), encoding="utf-8")
    return paths


def _scores(name: str, data: Path, folder: Path, seed: int, flags: list[str], *, on_dev: bool) -> Any:
    corpus, model = CORPORA[name], folder / f"{name}-{seed}"
    train, dev, test = _files(corpus, data, folder)
    command("train", name, *flags, train_file=train, validation_file=dev, output_dir=model, seed=seed)
    gold, found = dev if on_dev else test, folder / f"{model.name}-{'dev' if on_dev else 'test'}.jsonl"
    if not found.exists() or found.stat().st_mtime < (model / "config.json").stat().st_mtime:
        entities = "--keep_entities" if corpus.by_concept else "--ignore_entities"
        command("predict", model, gold, entities, output_file=found)
    options = {"by": "concept", "train_file": train} if corpus.by_concept else {"scenario": corpus.scenario}
    (scores,) = command("score", gold, found, **{flag: value for flag, value in options.items() if value})
    found.with_suffix(".scores.json").write_text(json.dumps(scores), encoding="utf-8")
    return scores


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.records", description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, help="holds conll04/, scierc/, cdr/, re-docred/ and ehealth-kd/")
    parser.add_argument("folder", type=Path, help="keeps the models, their predictions and their scores")
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--seeds", nargs="+", type=int, default=[42], help="the table has their mean")
    parser.add_argument("--dev", action="store_true", help="score on the data that chose the checkpoint")
    args, flags = parser.parse_known_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    print("| Recipe | Measure | Ours | By seed | Record |\n|---|---|--:|--:|--:|")
    for name in args.only:
        runs = [_scores(name, args.data, args.folder, seed, flags, on_dev=args.dev) for seed in args.seeds]
        for measure, record in CORPORA[name].measures.items():
            values = [100 * reduce(getitem, measure.split("."), scores) for scores in runs]
            each = ", ".join(f"{value:.1f}" for value in values)
            print(f"| {name} | {measure} | {fmean(values):.1f} | {each} | {record} |", flush=True)


if __name__ == "__main__":
    main()
