"""Measure `klue-re suggest`: `python -m benchmarks.labelling next|wrong ...`.

`next` labels a corpus in rounds, by our choice and at random, and scores each round's model. `wrong` plants errors
in a corpus, and counts those that are listed. Other flags go to training. The same command resumes.
"""

import json
import random
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

import klue_re
from data_scripts import stream
from data_scripts.labels import NO_RELATION
from data_scripts.output import whole_file
from data_scripts.schema import without_entities
from klue_re.training.flags import read_command_line

from .race import print_table

BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"


def kept(path: Path, make: Callable[[], Any]) -> Any:
    if not path.exists():
        result = make()
        with whole_file(path) as file:
            json.dump(result, file)
    return json.loads(path.read_bytes())


def learning_curve(args: Namespace, flags: dict[str, Any], seed: int, *, ours: bool) -> list[dict[str, float]]:
    """Both ways start from the same random texts, and every round trains from the backbone."""
    train, scored, validation = klue_re.read(args.train), klue_re.read(args.scored), klue_re.read(args.validation)
    pool: list[Any] = list({one["text"]: one for one in train}.values())
    random.Random(seed).shuffle(pool)
    hidden = {one["id"]: one | {"relations": []} if args.given_entities else without_entities(one) for one in pool}

    def one_round(ids: Sequence[str], more: int, place: Path) -> dict[str, Any]:
        labelled = [one for one in pool if one["id"] in ids]
        model = klue_re.train(labelled, validation[: args.validation_rows], output_dir=place, seed=seed, **flags)
        scores = klue_re.score(scored, model.predict(scored, keep_entities=args.given_entities))
        rest = [one for name, one in hidden.items() if name not in ids]
        picked = klue_re.suggest(model, rest, more, labelled=labelled, whole_texts=True) if more else []
        return {
            "texts": len(labelled),
            "words": sum(len(one["text"].split()) for one in labelled),
            "f1": 100 * scores["relations"]["f1"],
            "picked": [one["id"] for one in picked],
        }

    ids, curve = [one["id"] for one in pool[: args.sizes[0]]], list[Any]()
    for size, following in pairwise([*args.sizes, args.sizes[-1]]):
        ours_now = ours or not curve  # the first round is shared
        place = args.folder / f"{'ours' if ours_now else 'random'}-{seed}-{size}"
        more = (following - size) * ours_now
        curve.append(kept(place.with_suffix(".json"), partial(one_round, ids, more, place)))
        shutil.rmtree(place, ignore_errors=True)
        ids = ids + curve[-1].pop("picked") if ours else [one["id"] for one in pool[:following]]
    return curve


def needed(sizes: Sequence[int], scores: np.ndarray, goal: float) -> str:
    """Where the curve, drawn straight between its points, first reaches the goal."""
    at = next((at for at, score in enumerate(scores) if score >= goal), None)
    if at is None:
        return f"over {sizes[-1]}"
    return f"{np.interp(goal, scores[at - 1 : at + 1], sizes[at - 1 : at + 1]):.0f}" if at else f"{sizes[0]} or fewer"


def next_labels(args: Namespace, flags: dict[str, Any]) -> None:
    curves: dict[str, list[Any]] = {"random": [], "suggest": []}
    for seed in range(args.draws):
        for way, own in curves.items():
            own.append(learning_curve(args, flags, seed, ours=way == "suggest"))
    rows = []
    for way, own in curves.items():
        f1, words = (np.array([[point[name] for point in curve] for curve in own]) for name in ("f1", "words"))
        cells = (f"{one.mean():.1f} ({one.min():.0f} to {one.max():.0f})" for one in f1.T)
        rows.append([way, *cells, needed(args.sizes, f1.mean(0), args.goal), f"{words[:, -1].mean():,.0f}"])
    print_table(["Choice", *(f"F1 at {size}" for size in args.sizes), f"Texts for {args.goal:g}", "Words"], rows)


def planted_errors(args: Namespace, flags: dict[str, Any]) -> None:
    """A share of the relations is damaged: in turn relabelled, turned round, left out, or joined by a false one."""
    documents, draw = klue_re.read(args.train)[: args.rows], random.Random(0)
    truth = {record["guid"]: record["label"] for record in stream(documents).records()}
    relations = [(document, one) for document in documents for one in document["relations"]]
    labels = sorted({one["label"] for _, one in relations})
    for number, (document, one) in enumerate(draw.sample(relations, round(args.share * len(relations)))):
        if number % 4 == 0:
            one["label"] = draw.choice([label for label in labels if label != one["label"]])
        elif number % 4 == 1:
            one["subject"], one["object"] = one["object"], one["subject"]
        elif number % 4 == 2:
            document["relations"].remove(one)
        else:
            subject, object_ = draw.sample(range(len(document["entities"])), 2)
            document["relations"].append({"subject": subject, "object": object_, "label": one["label"]})
    records = list(stream(documents).records())
    planted = {one["guid"] for one in records if one["label"] != truth.get(one["guid"], NO_RELATION)}
    listed = klue_re.wrong_labels(flags["model_name_or_path"], documents, len(records), work_dir=args.folder, **flags)
    print(f"{len(planted)} of {len(records):,} pairs have a planted error, and {len(listed)} are listed.")
    found = {top: sum(one["guid"] in planted for one in listed[:top]) for top in (25, 50, 100, 200, len(listed))}
    print_table(["Listed first", "Planted errors among them"], [[str(top), str(hits)] for top, hits in found.items()])


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.labelling", description=__doc__, allow_abbrev=False)
    works = parser.add_subparsers(required=True)
    next_, wrong = (works.add_parser(name, allow_abbrev=False) for name in ("next", "wrong"))
    for one, work in (next_, next_labels), (wrong, planted_errors):
        one.set_defaults(work=work)
        one.add_argument("folder", type=Path, help="holds the results; finished runs are not repeated")
        one.add_argument("train", type=Path, help="annotated documents")
    next_.add_argument("validation", type=Path, help="chooses each model's checkpoint and thresholds")
    next_.add_argument("scored", type=Path)
    next_.add_argument("--validation_rows", type=int, help="default: all")
    next_.add_argument("--sizes", nargs="+", type=int, default=[50, 100, 150, 200, 300, 400, 600])
    next_.add_argument("--given_entities", action="store_true", help="pick and score with the gold entities")
    next_.add_argument("--draws", type=int, default=3)
    next_.add_argument("--goal", type=float, default=60)
    wrong.add_argument("--rows", type=int, help="default: all")
    wrong.add_argument("--share", type=float, default=0.1)
    args, rest = parser.parse_known_args()
    flags = {"architecture": "joint", "model_name_or_path": BACKBONE} | read_command_line(rest)
    run = {name: value for name, value in vars(args).items() if name not in ("work", "folder", "draws", "goal")}
    args.folder /= sha256(repr((run, flags)).encode()).hexdigest()[:8]
    args.work(args, flags)


if __name__ == "__main__":
    main()
