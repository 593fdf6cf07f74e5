import unicodedata
from copy import deepcopy
from functools import cache

import pytest
import regex
from hypothesis import example, given
from hypothesis import strategies as st
from tiny import entity, record

from modeling_klue_re import RelationTokenizer
from modeling_klue_re.pair_input import parse_pair
from modeling_klue_re.pair_markers import STYLES
from modeling_klue_re.pair_tokenizer import special_tokens
from modeling_klue_re.text_reading import read

FAMILIES = ["wordpiece", "unigram", "bytes"]
MARKED = "<subj:PER>Ann</subj> works at <obj:ORG>Acme</obj>."


@pytest.fixture(scope="session")
def make(base_tokenizer):
    @cache
    def make(family="bytes", max_length=512, entity_types=("ORG", "PER"), **settings):
        base = base_tokenizer(family)
        return RelationTokenizer.from_backbone(base, max_length=max_length, entity_types=entity_types, **settings)

    return make


def shown(tokenizer, source):
    return " ".join(tokenizer.decode(tokenizer(source)["input_ids"][1:-1]).split())


def visible(text):
    return regex.sub(r"[\s\p{Default_Ignorable_Code_Point}\p{Cc}]", "", unicodedata.normalize("NFD", text))


def is_read_as_given(row):
    return read(row["sentence"], vocabulary=lambda _word: []).text == row["sentence"]


def covered(tokenizer, source):
    encoded = tokenizer(source)
    return [encoded["input_ids"][start:end] for _, start, end in encoded["entity_positions"]]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"marker_style": "none"}, "Ann works at Acme."),
        ({"marker_style": "entity_marker"}, "[E1]Ann[/E1] works at[E2] Acme[/E2]."),
        ({"marker_style": "punctuation"}, "@Ann @ works at # Acme #."),
        ({"marker_style": "entity_replacement"}, "[SUBJ-PER] works at[OBJ-ORG]."),
        ({"marker_style": "typed_marker"}, "[SUBJ-PER]Ann[/SUBJ-PER] works at[OBJ-ORG] Acme[/OBJ-ORG]."),
        ({"marker_style": "typed_punctuation"}, "@ * PER *Ann @ works at # ^ ORG ^ Acme #."),
        ({"marker_style": "typed_punctuation_korean"}, "@ * 사람 *Ann @ works at & ^ 기관 ^ Acme &."),
        ({"entity_types": ()}, "@Ann @ works at # Acme #."),
        ({"marker_style": "none", "pair_prefix": "pair"}, "Ann</s> Acme</s>Ann works at Acme."),
        (
            {"marker_style": "none", "pair_prefix": "question"},
            "What is the relation between Ann and Acme?</s>Ann works at Acme.",
        ),
    ],
)
def test_styles(make, settings, expected):
    assert shown(make(**settings), MARKED) == expected
    assert shown(make(**settings), record()) == expected


def test_type_words_are_configurable_and_other_types_stand_as_their_name(base_tokenizer):
    tokenizer = RelationTokenizer.from_backbone(
        base_tokenizer("bytes"),
        max_length=64,
        marker_style="typed_punctuation_korean",
        entity_types=["PER", "DRUG"],
        type_words={"PER": "인물"},
    )
    assert shown(tokenizer, "<subj:PER>A</subj> <obj:DRUG>B</obj>") == "@ * 인물 *A @ & ^ DRUG ^ B &"


@pytest.mark.parametrize("adds_a_space", [False, True])
def test_no_space_is_added_at_an_entitys_edge(base_tokenizer, tmp_path, adds_a_space):
    base = deepcopy(base_tokenizer("bytes"))
    base.backend_tokenizer.pre_tokenizer.add_prefix_space = adds_a_space
    RelationTokenizer.from_backbone(base, max_length=64, marker_style="none").save_pretrained(tmp_path)
    tokenizer, sentence = RelationTokenizer.from_pretrained(tmp_path), "Lee (Ann)는 Acme's, too."
    assert tokenizer.decode(tokenizer(record(sentence))["input_ids"][1:-1]) == sentence


def test_a_tokenizer_saved_without_the_setting_keeps_its_spaces_also_when_trained_further(base_tokenizer):
    base = base_tokenizer("bytes")
    old = RelationTokenizer(tokenizer_object=base.backend_tokenizer, marker_style="none", **special_tokens(base))
    for tokenizer in old, RelationTokenizer.from_backbone(old, max_length=64, marker_style="none"):
        assert tokenizer.decode(tokenizer(record("(Ann) at Acme."))["input_ids"][1:-1]) == " ( Ann ) at Acme ."


def test_offsets_choose_among_repeated_words(make):
    row = record("Ann met Ann at Acme")
    row["subject_entity"] = entity(row["sentence"], "Ann", "PER", start=8)
    assert shown(make(marker_style="punctuation"), row) == "Ann met @ Ann @ at # Acme #"


def test_nested_entities(make):
    text = "<subj:ORG>Bank of <obj:PER>Ann</obj></subj> fell"
    assert shown(make(marker_style="punctuation"), text) == "@Bank of # Ann # @ fell"


@pytest.mark.parametrize("family", FAMILIES)
def test_marker_like_text_stays_text(make, family):
    tokenizer = make(family, marker_style="entity_marker")
    ids = tokenizer(record("[E1] [/E2] </s> [SEP] <pad> [PAD] <obj>x</obj> Ann at Acme"))["input_ids"]
    controls = ["[E1]", "[/E2]", tokenizer.sep_token, tokenizer.pad_token]
    assert [ids.count(token) for token in tokenizer.convert_tokens_to_ids(controls)] == [1, 1, 1, 0]


@st.composite
def pairs(draw):
    fragments = st.sampled_from(["@", "#", " ", "*", "Ann", "한국", "😀", "\n", "\u200b", "e\u0301"]) | st.text(
        max_size=3
    )
    sentence = draw(st.lists(fragments, min_size=1, max_size=12).map("".join).filter(bool))
    row = {"sentence": sentence}
    for role, entity_type in ("subject_entity", "PER"), ("object_entity", "ORG"):
        start = draw(st.integers(0, len(sentence) - 1))
        row[role] = entity(sentence, sentence[start : draw(st.integers(start + 1, len(sentence)))], entity_type, start)
    return row


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("style", STYLES)
@given(row=pairs().filter(is_read_as_given))
def test_positions_cover_exactly_the_entities(make, family, style, row):
    tokenizer = make(family, marker_style=style)
    (start, end), (other_start, other_end) = (one.cover for one in parse_pair(row)[1:])
    if start < other_end and other_start < end:  # each then holds markers of the other: see the next test
        assert all(covered(tokenizer, row))
        return
    for ids, name, role in zip(covered(tokenizer, row), ("SUBJ-PER", "OBJ-ORG"), ("subject", "object"), strict=True):
        start, end = getattr(parse_pair(row), role).cover
        word = unicodedata.normalize("NFC", row["sentence"][start:end].strip())
        space = " " * bool(word and any(map(str.isspace, row["sentence"][max(start - 1, 0) : start + 1])))
        alone = tokenizer.backend_tokenizer.encode(space + word, add_special_tokens=False).ids
        replaced = style == "entity_replacement"
        assert ids == (
            [tokenizer.convert_tokens_to_ids(f"[{name}]")] if replaced else alone or [tokenizer.unk_token_id]
        )


@given(row=pairs())
def test_overlapping_entities_cover_their_own_text_and_markers_alone(make, row):
    tokenizer = make(marker_style="entity_marker")
    for ids, role in zip(covered(tokenizer, row), ("subject_entity", "object_entity"), strict=True):
        text, word = tokenizer.decode(ids, skip_special_tokens=True), row[role]["word"]
        assert visible(text) == visible(word)


@pytest.mark.parametrize("prefix", ["none", "pair", "question"])
def test_long_input_is_cut_around_both_entities(make, prefix):
    tokenizer = make("wordpiece", max_length=48, pair_prefix=prefix)
    row = record("in " * 200 + "Lee Ann" + " works" * 300 + " Acme Oslo" + " in" * 200)
    assert len(tokenizer(row)["input_ids"]) == 48
    assert [tokenizer.decode(ids) for ids in covered(tokenizer, row)] == ["Ann", "Acme"]
    assert "Lee @" in shown(tokenizer, row) and "# Oslo" in shown(tokenizer, row)


def test_entities_longer_than_the_limit_both_survive(make):
    tokenizer = make("wordpiece", max_length=32)
    subject, object_ = covered(tokenizer, f"<subj:PER>{'Ann ' * 99}</subj><obj:ORG>{'Acme ' * 99}</obj>")
    assert len(subject) == len(object_) == 10


def test_every_way_of_calling_agrees(make):
    tokenizer, row = make(), record()
    alone = dict(tokenizer(row))
    assert dict(tokenizer(**row)) == alone
    for batch in tokenizer([row, MARKED]), tokenizer(**{name: [value, value] for name, value in row.items()}):
        assert {name: column[1] for name, column in batch.items()} == alone


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("Ann works at Acme.", "has no <subj>"),
        ("<subj:PER>Ann</subj> works", "has no <obj>"),
        ("<subj:PER>A</subj><subj:PER>B</subj><obj:ORG>C</obj>", "occurs twice"),
        ("</subj>A<subj:PER><obj:ORG>C</obj>", "encloses no text"),
        ("<subj:CAT>Tom</subj> <obj:ORG>Acme</obj>", "never saw the entity type 'CAT'"),
        ("<subj>Ann</subj> <obj>Acme</obj>", "needs a type"),
        ({**record(), "sentence": "Bob works at Acme."}, "are 'Bob'"),
        ({"sentence": "Ann"}, "must be a dict"),
        pytest.param("a" * 100_001, "the limit is 100,000", id="long"),
    ],
)
def test_refusals(make, source, cause):
    with pytest.raises(ValueError, match=cause):
        make()(source)


_MARKUP = ["<subj>", "</subj>", "<obj>", "</obj>", "<obj:ORG>", "<subj:", ">", "<", "a", " "]


@given(st.lists(st.sampled_from(_MARKUP), max_size=12).map("".join))
@example("<subj><obj>a</subj>a</obj>")
def test_any_markup_gives_two_spans_or_a_refusal(text):
    try:
        sentence, *mentions = parse_pair(text)
    except ValueError as error:
        assert "mark one pair" in str(error)
    else:
        assert all(0 <= one.start < one.end <= len(sentence) for one in mentions)
