"""The unrelated pairs that `train` makes, beside augmented copies and folds."""

from tiny import read_jsonl, record

import klue_re
from klue_re.training.pairs.negatives import unrelated_pairs
from klue_re.training.splits import apart_from, originals


def test_rows_made_from_a_copy_stay_with_its_original():
    source = record("Ann works at Acme.", label="per:employee_of")
    copy = record("Ann toils at Acme.", label="per:employee_of") | {"augmented_from": source["sentence"]}
    made = unrelated_pairs([source, copy])
    assert {row["sentence"] for row in made} == {source["sentence"], copy["sentence"]}
    assert {row["sentence"] for row in originals(made)} == {source["sentence"]}
    assert apart_from(made, [source]) == []


def test_out_of_fold_predictions_match_the_users_rows(backbone, tmp_path):
    verbs = "joined", "left"
    rows = [record(f"Ann {verb} Acme {n}.", label=verb, guid=f"{verb}{n}") for n in range(4) for verb in verbs]
    model = klue_re.train(rows, model_name_or_path=backbone("bert"), max_steps=1, num_folds=2, output_dir=tmp_path)
    assert "no_relation" in model.labels
    assert [row["guid"] for row in read_jsonl(tmp_path / "out_of_fold.jsonl")] == [row["guid"] for row in rows]
