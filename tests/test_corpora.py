"""Checks on the real corpora, when KLUE_RE_DATA points to them."""

import gzip
import json
import unicodedata

import pytest

from data_scripts import InputError, ReadOptions, read_documents, read_records
from data_scripts.brat_writing import format_brat
from data_scripts.labels import LABEL_ORDERS, check_label, load_label_order
from modeling_klue_re import RelationTokenizer
from modeling_klue_re.maja_tags import decode, encode
from modeling_klue_re.text_cuts import find_words
from modeling_klue_re.text_sentences import split_document
from modeling_klue_re.text_words import Example


@pytest.mark.parametrize("split", ["train", "dev"])
def test_klue_reads_unchanged(corpora, split):
    path = corpora / f"klue-re/klue-re-v1.1_{split}.json.gz"
    assert list(read_records(path)) == json.loads(gzip.decompress(path.read_bytes()))


def test_every_klue_dev_entity_survives_a_short_limit(corpora, base_tokenizer):
    rows = list(read_records(corpora / "klue-re/klue-re-v1.1_dev.json.gz"))
    tokenizer = RelationTokenizer.from_backbone(base_tokenizer("bytes"), max_length=192)
    encoded = tokenizer(rows)
    assert max(map(len, encoded["input_ids"])) == 192
    for row, ids, positions in zip(rows, encoded["input_ids"], encoded["entity_positions"], strict=True):
        for role, (_, start, end) in zip(("subject_entity", "object_entity"), positions, strict=True):
            assert tokenizer.decode(ids[start:end]).strip() == unicodedata.normalize("NFC", row[role]["word"].strip())


def test_the_label_orders_are_the_published_ones(corpora):
    for name, file in ("klue", "relation_list.json"), ("boostcamp", "boostcamp_label_order.json"):
        assert load_label_order(str(corpora / "klue-re" / file)) == LABEL_ORDERS[name]


@pytest.mark.parametrize(
    ("name", "first_id"),
    [
        ("bom_crlf", "0"),
        ("index_and_extra_column", "23206"),
        ("flattened_label_typo", "0"),
        ("integer_labels", "klue-re-v1_dev_00000"),
    ],
)
def test_published_files_that_read(corpora, name, first_id):
    rows = list(read_records(corpora / f"as_saved/{name}.csv", ReadOptions(label_order=LABEL_ORDERS["klue"])))
    assert (len(rows), rows[0]["guid"], rows[0]["label"][:6]) == (30, first_id, "no_rel")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("flattened_label_typo", "nearest is 'no_relation'"),
        ("integer_labels", "--label_order"),
        ("words_without_offsets", r"(?s)8 of 30 rows.*more than once"),
        ("masked_stale_offsets", "offsets do not fit"),
    ],
)
def test_published_files_that_are_refused(corpora, name, cause):
    rows = read_records(
        corpora / f"as_saved/{name}.csv", check=lambda row: check_label(row["label"], LABEL_ORDERS["klue"])
    )
    with pytest.raises(InputError, match=cause):
        list(rows)


def test_every_count_of_the_organisers_scorer(run, corpora):
    folder = corpora / "ehealth-kd"
    cases = json.loads((folder / "scorer_cases/expected.json").read_text())
    assert {case["scenario"] for case in cases} == {1, 2, 3}
    for case in cases:
        scores = run("score", folder / case["gold"], folder / case["predicted"], "--scenario", case["scenario"]).out
        assert json.loads(scores) == pytest.approx(case["expected"])


def test_ehealth_kd_survives_writing_and_nearly_survives_tags(corpora):
    folder = corpora / "ehealth-kd/2021/training"
    survived = []
    for document in read_documents(folder):
        lines = (folder / f"{document['id']}.ann").read_text().splitlines()
        assert sorted(format_brat(document).splitlines()) == sorted(lines)
        for sentence in split_document(document):
            example = Example(sentence, [], find_words(sentence.text), None)
            entities = [example.word_numbers(entity.spans) for entity in sentence.entities]
            decoded = decode(encode(len(example.words), entities))
            survived += [entity in decoded for entity in entities]
    assert len(survived) == 11_117 and 0.99 < sum(survived) / len(survived) < 1
