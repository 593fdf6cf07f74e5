"""Accuracy with no labels and with a few, for any entailment model: `python -m benchmarks.ladder --help`.

It prints a line for each result. Results and the entailment model's answers are kept in `--work_dir`, so a run that is
stopped goes on where it was, and a larger sample pays only for its new rows.
"""

import json
import os
import random
import shelve
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

import torch
from sklearn.metrics import f1_score

import klue_re
from data_scripts import read_records
from data_scripts.ontology import read_ontology
from data_scripts.schema import without_entities
from klue_re.entailment import ENGLISH
from klue_re.training.pairs.data import types_of
from klue_re.training.settings import SMALL_BACKBONE
from modeling_klue_re import EntailmentModel

SCHEMAS = Path(__file__).with_name("schemas")
_FEWREL_DEV = 10  # the first rows of each relation, on which the method was chosen
_POOL_SENTENCES, _LABELLED_PAIRS = 300, (20, 40, 80, 160, 320)

type Scores = dict[str, float]


class Benchmark:
    def __init__(self, args: Namespace, store: shelve.Shelf[Any]) -> None:
        self.args, self.store = args, store

    def rows(self) -> Iterator[tuple[str, int, Callable[[int], Scores]]]:
        """Each one's name, its number of draws, and what measures one draw."""
        for ways in 5, 10, 15:
            yield f"fewrel-{ways}-schema", 5, partial(self.fewrel_unseen, ways, adapted=False)
            yield f"fewrel-{ways}-text", 5, partial(self.fewrel_unseen, ways, adapted=True)
        yield "fewrel-5-shot", self.args.episodes, self.fewrel_five_shot
        yield "conll04-schema", 1, lambda _: self.on_conll04(self.load(SCHEMAS / "conll04.yaml"))
        yield "conll04-8-schema", 3, partial(self.conll04_few, schema_file=SCHEMAS / "conll04.yaml")
        yield "conll04-8-names", 3, self.conll04_few
        yield "conll04-8-positives", 3, partial(self.conll04_few, positives=True)
        yield "conll04-given", 1, self.conll04_given
        yield "conll04-next-random", 3, partial(self.conll04_next, suggested=False)
        yield "conll04-next-suggest", 3, partial(self.conll04_next, suggested=True)
        yield "conll04-student", 1, self.conll04_student

    def load(self, schema: Any) -> Any:
        return klue_re.load(schema, entailment_model=self.args.entailment_model)

    def train(self, data: Any = None, **flags: Any) -> Any:
        with tempfile.TemporaryDirectory(dir=self.args.work_dir) as folder:
            return klue_re.train(data, output_dir=folder, entailment_model=self.args.entailment_model, **flags)

    @cached_property
    def fewrel(self) -> dict[str, list[Any]]:
        by_label: dict[str, list[Any]] = {}
        for record in klue_re.read(self.args.data / "fewrel/val_wiki.json.gz"):
            by_label.setdefault(record["label"], []).append(record)
        part = slice(_FEWREL_DEV) if self.args.split == "dev" else slice(_FEWREL_DEV, None)
        return {label: records[part][: self.args.fewrel_rows] for label, records in by_label.items()}

    def fewrel_schema(self, ways: int, chance: random.Random) -> dict[str, Any]:
        relations = read_ontology(SCHEMAS / "fewrel.yaml").as_dict()["relations"]
        return {"relations": {name: relations[name] for name in chance.sample(sorted(relations), ways)}}

    def fewrel_unseen(self, ways: int, draw: int, *, adapted: bool) -> Scores:
        """`adapted`, the model has first read the very rows that it is scored on, without their labels."""
        schema = self.fewrel_schema(ways, random.Random(draw))
        records = [record for name in schema["relations"] for record in self.fewrel[name]]
        unlabelled = [record | {"label": None} for record in records]
        if adapted:
            return _closed(self.train(schema_file=schema, unlabelled_file=unlabelled, negative_label="none"), records)
        return _closed(self.load(schema), records)

    def fewrel_five_shot(self, draw: int) -> Scores:
        schema, shown, asked = self.fewrel_schema(5, chance := random.Random(draw)), [], []
        for name in schema["relations"]:
            records = chance.sample(self.fewrel[name], len(self.fewrel[name]))
            shown += records[:5]
            asked += records[5:]
        return _closed(self.train(shown, schema_file=schema, negative_label="none"), asked)

    def conll04(self, split: str) -> list[Any]:
        return list(klue_re.read(self.args.data / f"conll04/{split}.json"))

    def on_conll04(self, model: Any) -> Scores:
        """From raw text. A model that has no NER model of its own gets the entities that `--ner_model` finds."""
        documents = self.conll04(self.args.split)
        gold = random.Random(0).sample(documents, len(documents))[: self.args.conll04_sentences]
        if model.finds_entities:
            found = model.predict(gold, keep_entities=False)
        else:
            found = [dict(one, given_entities=False) for one in model.predict(self.tagged(gold))]
        return _relation_scores(gold, found)

    def tagged(self, documents: list[Any]) -> list[Any]:
        if (key := f"entities {self.args.ner_model} {self.args.split} {len(documents)}") not in self.store:
            options = {"entailment_model": self.args.entailment_model, "ner_model": self.args.ner_model}
            model = klue_re.load(SCHEMAS / "conll04.yaml", **options)
            self.store[key] = list(map(dict, model.predict(documents, keep_entities=False)))
        return self.store[key]

    def conll04_few(self, draw: int, *, positives: bool = False, **flags: Any) -> Scores:
        """Eight sentences for each relation. With `positives`, only their related pairs, as records."""
        documents, chosen = self.conll04("train"), list[Any]()
        random.Random(draw).shuffle(documents)
        for name in read_ontology(SCHEMAS / "conll04.yaml").relations:
            stating = (one for one in documents if any(relation["label"] == name for relation in one["relations"]))
            chosen += [one for one in stating if one not in chosen][:8]
        if positives:
            chosen = [record for record in read_records(chosen) if record["label"] != "no_relation"]
        return self.on_conll04(self.train(chosen, ner_model=self.args.ner_model, **flags))

    def conll04_given(self, _: int) -> Scores:
        gold = self.conll04(self.args.split)
        return _relation_scores(gold, self.load(SCHEMAS / "conll04.yaml").predict(gold))

    def conll04_next(self, draw: int, *, suggested: bool) -> Scores:
        """F1 with given entities, as more pairs are labelled. Neither way picks a pair that the types rule out."""
        model, gold = self.load(schema := SCHEMAS / "conll04.yaml"), self.conll04(self.args.split)
        documents = self.conll04("train")
        records = read_records(random.Random(0).sample(documents, len(documents))[:_POOL_SENTENCES])
        possible = [one for one in records if model.could_relate(*types_of(one))]
        pool = {one["guid"]: one for one in random.Random(draw).sample(possible, 3 * len(possible) // 4)}
        labelled, scores = list[Any](), {}
        for size in _LABELLED_PAIRS:
            hidden, count = [one | {"label": None} for one in pool.values()], size - len(labelled)
            picked = klue_re.suggest(model, hidden, count, labelled=labelled or None) if suggested else hidden[:count]
            labelled += [pool.pop(one["guid"]) for one in picked]
            model = self.train(labelled, schema_file=schema)
            scores[f"f1_at_{size}"] = _relation_scores(gold, model.predict(gold))["f1"]
        return scores

    def conll04_student(self, _: int) -> Scores:
        documents = self.conll04("train")
        texts = list(map(without_entities, random.Random(0).sample(documents, len(documents))))
        flags = {"teacher": SCHEMAS / "conll04.yaml", "ner_model": self.args.ner_model, "learning_rate": 1.5e-4}
        flags |= {"unlabelled_file": texts[: self.args.unlabelled_sentences], "model_name_or_path": self.args.student}
        return self.on_conll04(self.train(**flags))


def _relation_scores(gold: list[Any], found: Any) -> Scores:
    scores = klue_re.score(gold, found)["relations"]
    return {name: 100 * scores[name] for name in ("f1", "precision", "recall")}


def _closed(model: Any, records: list[Any]) -> Scores:
    """FewRel has no unrelated pairs, so the answer is the likeliest relation."""
    gold = [record["label"] for record in records]
    guesses = [max(set(gold), key=row["probs"].get) for row in model.predict(records)]
    accuracy = mean(one == other for one, other in zip(gold, guesses, strict=True))
    return {"macro_f1": 100 * f1_score(gold, guesses, average="macro"), "accuracy": 100 * accuracy}


def _remembering(store: shelve.Shelf[Any], precision: str) -> Any:
    """`EntailmentModel.judged`, which asks about each premise and hypothesis only once."""
    judged = EntailmentModel.judged

    def remembered(model: Any, sequences: Any, places: torch.Tensor, premises: torch.Tensor) -> Any:
        keys = [sha256(repr(one).encode()).hexdigest() for one in zip(sequences, places.tolist(), strict=True)]
        new, model.precision = [at for at, key in enumerate(keys) if key not in store], precision
        odds, states = judged(model, [sequences[at] for at in new], places[new], premises[new])
        for at, *answer in zip(new, odds.tolist(), states.half().cpu().numpy(), strict=True):
            store[keys[at]] = answer
        odds, states = odds.new_zeros(len(keys)), states.new_zeros(len(keys), *states.shape[1:])
        for at, key in enumerate(keys):
            odds[at], states[at] = map(torch.as_tensor, store[key])
        return odds, states

    return patch.object(EntailmentModel, "judged", remembered)


def main(argv: list[str] | None = None) -> None:
    parser = ArgumentParser("python -m benchmarks.ladder", description=__doc__)
    add = parser.add_argument
    add("only", nargs="*", metavar="ROW", help="the starts of the names of the rows to measure (default: all)")
    add("--data", type=Path, default=os.environ.get("KLUE_RE_DATA"), help="a folder with fewrel/ and conll04/")
    add("--work_dir", type=Path, default=Path("outputs/ladder"))
    add("--entailment_model", default=ENGLISH)
    add("--ner_model", default="dslim/bert-base-NER")
    add("--student", default=SMALL_BACKBONE)
    add("--precision", default="auto", help="of the entailment model")
    add("--split", choices=("dev", "test"), default="test")
    add("--fewrel_rows", type=int, default=690, help="for each relation")
    add("--episodes", type=int, default=20, help="of five relations with five examples each")
    add("--conll04_sentences", type=int, default=288)
    add("--unlabelled_sentences", type=int, default=922, help="for the student")
    args = parser.parse_args(argv)
    if not args.data:
        parser.error("give --data, or set KLUE_RE_DATA")
    args.work_dir.mkdir(parents=True, exist_ok=True)
    name = f"{Path(args.entailment_model).name}-{args.precision}"
    settings = {key: value for key, value in vars(args).items() if key not in ("only", "data", "work_dir", "episodes")}
    with shelve.open(args.work_dir / f"{name}.sqlite") as store, _remembering(store, args.precision):
        for row, count, measure in Benchmark(args, store).rows():
            if row.startswith(tuple(args.only or [""])):
                keys = [f"{row} {draw} {klue_re.__version__} {settings}" for draw in range(count)]
                for draw, key in enumerate(keys):
                    store[key] = store.get(key) or measure(draw)
                draws = {score: [round(store[key][score], 1) for key in keys] for score in store[keys[0]]}
                means = {score: round(mean(values), 1) for score, values in draws.items()}
                print(json.dumps({"row": row, **means, "draws": next(iter(draws.values()))}), flush=True)


if __name__ == "__main__":
    main()
