import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import TRAIN, UNSEEN, entity, record, write_jsonl
from transformers import AutoModelForSeq2SeqLM, BartConfig

from data_scripts import read_records
from klue_re.augmentation.translation import Similarity, Translator, back_translate
from klue_re.augmentation.words import OPERATIONS, WordEditor, synonym_table
from klue_re.model_folder import read_summary
from klue_re.training.splits import hold_out
from modeling_klue_re.pair_input import parse_pair


@pytest.mark.parametrize(
    ("operation", "possible"),
    [
        ("delete", {"Ann at Acme.", "Ann works Acme."}),
        ("swap", {"Ann at works Acme."}),
        ("synonym", {"Ann toils at Acme."}),
        ("insert", {" ".join([*(w := ["Ann", "works", "at", "Acme."])[:n], "toils", *w[n:]]) for n in range(5)}),
    ],
)
def test_each_operation(operation, possible):
    editor = WordEditor([operation], 0.1, synonym_table(["works, toils"]), random.Random(0))
    assert {editor.vary(record())["sentence"] for _ in range(50)} == possible


@given(st.text("ab \n한😀", min_size=1, max_size=30), st.data())
def test_any_edit_keeps_both_entities_at_their_offsets(text, data):
    row = record() | {"sentence": text}
    for role in "subject_entity", "object_entity":
        start = data.draw(st.integers(0, len(text) - 1))
        row[role] = entity(text, text[start : data.draw(st.integers(start + 1, len(text)))], "PER", start)
    varied = WordEditor(OPERATIONS, 0.5, {"a": ["x y"]}, data.draw(st.randoms())).vary(row)
    sentence, *mentions = parse_pair(varied)
    assert [sentence[one.start : one.end] for one in mentions] == [
        row["subject_entity"]["word"],
        row["object_entity"]["word"],
    ]


def test_copies_never_reach_or_leak_into_validation(run, train_flags, tmp_path):
    run("augment", TRAIN, "--output_file", tmp_path / "once.jsonl", "--copies", 2)
    run("augment", tmp_path / "once.jsonl", "--output_file", tmp_path / "twice.jsonl")
    rows, originals = list(read_records(tmp_path / "twice.jsonl")), list(read_records(TRAIN))
    assert [row for row in rows if "augmented_from" not in row] == originals and len(rows) > 4 * len(originals)
    assert len({row["guid"] for row in rows}) == len(rows)
    train, held = hold_out(rows, 0.2)
    assert held == hold_out(originals, 0.2)[1]
    assert not [row for row in train if row["guid"].startswith(tuple(one["guid"] for one in held))]

    files = ["--train_file", tmp_path / "twice.jsonl", "--validation_file", write_jsonl(tmp_path / "v.jsonl", held)]
    run(*train_flags, *files, "--max_steps", 1)
    assert read_summary(tmp_path / "model")["train_rows"] <= len(train) + len(held) + 5 < len(rows) - 100


def test_a_round_trip_must_keep_the_entities_and_the_meaning():
    trips = {
        "Ann works at Acme.": "Acme employs Ann.",
        "Ann joined Acme.": "Anne joined it.",
        "Ann left Acme.": "Ann is Acme.",
    }
    rows = back_translate(
        map(record, trips),
        lambda texts: texts,
        lambda texts: [trips[text] for text in texts],
        lambda _, returned: [0.1 if " is " in text else 0.9 for text in returned],
        0.8,
    )
    assert [variants for _, variants in rows] == [[record("Acme employs Ann.")], [], []]


def test_translation_and_similarity_models_run(run, refusal, backbone, base_tokenizer, tmp_path):
    tokenizer, folder = base_tokenizer("wordpiece"), tmp_path / "translator"
    shape = {
        f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "attention_heads", "ffn_dim")
    }
    config = BartConfig(vocab_size=len(tokenizer), d_model=8, max_position_embeddings=512, **shape)
    AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    out, back = Translator.round_trip([str(folder)], [], ["@", "#"])
    assert (out(["Ann"])[0][0], back(["Ann"])[0][0]) == ("#", "@")
    same, other = Similarity(str(backbone()))(["Ann works", "Ann works"], ["Ann works", "Oslo is the relation"])
    assert other < same == pytest.approx(1)

    flags = ["augment", UNSEEN, "--output_file", tmp_path / "out.jsonl", "--translation_model", folder]
    flags += ["--similarity_model", backbone()]
    assert "6 rows and 0 copies" in run(*flags).err
    assert "language code 'xx_Zzzz'" in refusal(*flags, "--languages", "@", "xx_Zzzz")


def test_synonym_replacement_needs_synonyms(refusal, tmp_path):
    assert "--synonyms" in refusal("augment", TRAIN, "--output_file", tmp_path / "a.jsonl", "--operations", "synonym")


def test_translation_flags_need_a_translator(refusal, tmp_path):
    flags = ["--output_file", tmp_path / "a.jsonl", "--languages", "kor_Hang", "eng_Latn"]
    assert "needs --translation_model" in refusal("augment", TRAIN, *flags)
