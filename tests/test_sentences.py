import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_klue_re.schema import Sentence
from modeling_klue_re.text_cuts import find_words
from modeling_klue_re.text_languages import check_language
from modeling_klue_re.text_sentences import MAX_ENTITIES, split_document
from modeling_klue_re.text_words import tokenize


def texts(text, too_long=None, **annotations):
    return [sentence.text for sentence in split_document({"text": text, **annotations}, too_long)]


def visible(text):
    return "".join(text.replace("\u200b", "").split())


def entity(text, word):
    return {"type": "X", "spans": [[text.index(word), text.index(word) + len(word)]]}


def test_lines_and_paragraphs_are_split():
    text = " Título\r\n\r\nDr. Lee vio E. coli. ¿Duele?  한도윤은 일한다. 그는 산다.\n"
    assert texts(text) == ["Título", "Dr. Lee vio E. coli.", "¿Duele?", "한도윤은 일한다.", "그는 산다."]


def test_lower_case_text_is_split():
    assert texts("she has asthma. it hurts, e.g. at night.") == ["she has asthma.", "it hurts, e.g. at night."]


def test_no_cut_separates_what_belongs_together():
    text = "Vive en Yahoo! Japón hoy. Come pan. Bebe agua.\nDuerme."
    entities = [entity(text, word) for word in ("Yahoo! Japón", "pan", "agua", "Duerme")]
    relations = [{"subject": 1, "object": 2, "label": "r"}, {"subject": 2, "object": 3, "label": "r"}]
    sentences = split_document({"text": text, "entities": entities, "relations": relations})
    assert [one.text for one in sentences] == ["Vive en Yahoo! Japón hoy.", "Come pan. Bebe agua.", "Duerme."]
    assert [len(one.relations) for one in sentences] == [0, 1, 0]


def test_raw_text_is_cut_alike_with_and_without_its_annotations():
    text = "Mara is an engineer. The employer is Acme. She likes it."
    entities = [entity(text, word) for word in ("Mara", "engineer", "Acme", "Acme. She")]
    relations = [{"subject": 0, "object": 1, "label": "is"}, {"subject": 0, "object": 2, "label": "works_at"}]
    sentences = split_document({"text": text, "entities": entities, "relations": relations}, as_raw_text=True)
    assert [one.text for one in sentences] == texts(text)
    assert [one.numbers for one in sentences] == [[0, 1], [2], []]
    assert [relation.label for one in sentences for relation in one.relations] == ["is"]


@pytest.mark.parametrize(("code", "language"), [("es", "es"), ("ES", "es"), ("pt-BR", "pt"), ("zh_Hant_TW", "zh")])
def test_a_language_code_may_name_a_region(code, language):
    assert check_language(code) == language


@pytest.mark.parametrize("code", ["xx", "spanish", "sp", "kor", ""])
def test_an_unknown_language_is_refused(code):
    with pytest.raises(ValueError, match=f"{code!r} is not a known language code"):
        check_language(code)


@given(st.text('aB .!\n\r\t\x1c\xa0\u200b¿。가😀"()', max_size=80), st.integers(1, 30))
def test_every_letter_lies_in_just_one_sentence_that_fits(text, limit):
    sentences = split_document({"text": text}, lambda piece: len(piece) > limit)
    assert visible("".join(one.text for one in sentences)) == visible(text)
    assert all(text.startswith(one.text, one.start) and 0 < len(one.text) <= limit for one in sentences)


def test_a_paragraph_without_the_splitter_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentencex", None)
    assert texts("Una frase.\nOtra.") == ["Una frase.", "Otra."]
    with pytest.raises(ImportError, match="pip install sentencex"):
        texts("Una frase. Otra.")


def test_too_many_entities_are_refused():
    with pytest.raises(ValueError, match=f"over {MAX_ENTITIES} entities"):
        texts("asma", entities=[entity("asma", "asma")] * (MAX_ENTITIES + 1))


def test_words_in_each_kind_of_script():
    text = unicodedata.normalize("NFD", "COVID-19 dañó ") + "한국은 北京 हिन्दी"
    words = [unicodedata.normalize("NFC", text[start:end]) for start, end in find_words(text)]
    assert words == ["COVID", "-", "19", "dañó", "한", "국", "은", "北", "京", "हिन्दी"]


@pytest.mark.parametrize("family", ["wordpiece", "unigram", "bytes"])
def test_words_find_their_tokens(base_tokenizer, family):
    tokenizer = base_tokenizer(family)
    (example,) = tokenize(tokenizer, 128, [Sentence("Ann  works at Acme.")])
    spelled = [tokenizer.decode(example.ids[first:end]).strip() for first, end, _ in example.pieces]
    assert spelled == ["Ann", "works", "at", "Acme", "."]
