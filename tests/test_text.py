"""However a text is laid out, it gives the same sentences, and a model reads the same words."""

from itertools import batched

import pytest
import sentencex
from documents import given_parser
from layouts import LAYOUTS
from tiny import record

from data_scripts.rows.pairs import as_records
from klue_re.loading import load_model
from modeling_klue_re import RelationTokenizer, maja_model
from modeling_klue_re.assertion import with_assertions
from modeling_klue_re.extraction import Extraction
from modeling_klue_re.schema import Entity, Relation, Sentence
from modeling_klue_re.text_reading import read
from modeling_klue_re.text_sentences import split_document

PROSE = [
    "El asma es una enfermedad crónica que afecta las vías respiratorias de muchos niños.",
    "Los síntomas empeoran por la noche.",
    "Según la Organización Mundial de la Salud, el humo del tabaco provoca ataques graves.",
    "¿Tiene cura?",
    "Los medicamentos inhalados reducen la inflamación y evitan visitas al hospital.",
]


def sentences(text):
    return [read(sentence.text).text for sentence in split_document({"text": text})]


def vocabulary(word):
    known = ["the", "The", "in", "of", "US", "Oslo", "drug", "induced", "hypertension", "rose", "Rose", "WHO", "us"]
    return [10 + 3 * known.index(word)] if word in known else [1] * (len(word) // 3 + 2)


@pytest.mark.parametrize("width", [45, 72])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_wrapped_text_gives_the_sentences_of_the_plain_one(layout, width):
    paragraph = LAYOUTS[layout](" ".join(PROSE), width)
    assert sentences(f"El asma\n\n{paragraph}\n\n{paragraph}\n") == ["El asma", *PROSE, *PROSE]


@pytest.mark.parametrize(
    "lines",
    [
        PROSE,
        [line.rstrip(".") for line in PROSE],
        [line.lower() for line in PROSE],
        ["ann works at acme in oslo today", "bob lives in rome with his wife", "carl was born in lima years ago"],
        ["Symptoms", "Asthma causes cough.", "Treatment", "Inhalers help."],
        ["Causes of asthma in children and adults", "Asthma is caused by smoke."],
        ["Risk Factors For Chronic Kidney Disease", "The main one is diabetes."],
        ["Los síntomas incluyen:", "fiebre", "tos", "dolor de cabeza"],
        ["- a cough that lasts for more than a week", "- a fever that no medicine brings down", "- pain"],
        ["| Ann Lee | works at Acme in Oslo |", "| Bob Stone | lives in Rome today |"],
        ["Dear Ann,", "Bob joined Acme.", "Best regards,", "Carl"],
        ["한도윤은 가온전자에서 개발자로 오래 일했다", "서하린은 부산에서 태어나 서울에서 자랐다"],
    ],
    ids=lambda lines: lines[0][:20],
)
def test_lines_that_were_not_wrapped_stay_apart(lines):
    assert sentences("\n".join(lines)) == lines


def test_a_single_wrap_is_joined():
    assert len(sentences("Ann Lee has worked for many years at Acme\nCorporation.")) == 1
    item = "- shortness of breath in the early"
    assert sentences(f"{item}\n  morning\n- fever") == [f"{item} morning", "- fever"]
    first, second = sentences("森田製薬は昨年の春に東京の青葉商\n事を買収した。株価は上がった。")
    assert (first, second) == ("森田製薬は昨年の春に東京の青葉商事を買収した。", "株価は上がった。")


@pytest.mark.parametrize(
    "marked",
    [
        "그는 2020. 3. 15. 서울에서 태어났다. |그녀는 산다.",
        "그는 2020. 3. 15. LG에 입사했다.",
        "기간은 '20. 3. 1. ~ 2021. 2. 28. 이다.",
        "12. 12. 사태와 5. 18. 운동은 다르다.",
        "Sie kam am 15. 3. 2020 nach Bonn.",
        "그는 산다.|그녀는 일한다.|2020년에 왔다.|LG는 크다.",
        '그는 말했다.|"좋다"고 했다.',
        "그는 “간다.”고 했다. |주소는 네이버.com이다.",
        'The 5" disk failed. |Ann fixed it. |The 3½" one works.',
        'He said "take 5". |Then he left. |She said "no".',
        "In the '90s it grew. |Ann came. |The boys' toys broke.",
        "森田製薬は３．５億円で青葉商事を買収した。|株価は上がった。|2020年のことだ。",
        "森田は「頑張ります。」と言って青葉商事に入社した。",
        "『はい！』と答えた。|「行く。」|彼は言った。",
        "モーニング娘。は人気だ。",
        "他说：“我会努力。”|他说“好！”就走了。",
        "これは例である．|次の文である．",
        "احمد لاہور میں رہتا ہے۔ |سارہ کراچی میں رہتی ہے۔",
        "राम घर गया। |सीता आई॥ |ठीक।",
        "ሰላም ነው። |እሱ መጣ፧ |አዎ።",
        "Նա եկավ։ |Նա գնաց։",
        "သူလာသည်။ |သူသွားသည်။",
        "គាត់មក។ |គាត់ទៅ។",
        "ང་འགྲོ། |ཁོ་ཡོང་།",
        "Τι κάνεις; |Είμαι καλά.",
        "LOS EE.UU. SON GRANDES. |EL DR. LEE VIVE ALLÍ.",
        "Ms. Toth met Atty. Gen. Reno in Ft. Worth. |She has MS. |It took 5 ms. |Nobody came.",
        "He left at 2 a.m. EST for Rome. |He landed at 9 p.m. |It rained.",
    ],
)
def test_where_sentences_end(marked):
    assert sentences(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


def test_a_long_paragraph_is_cut_like_its_parts_and_never_reaches_the_splitter_whole(monkeypatch):
    sizes, segment = [], sentencex.segment
    monkeypatch.setattr(sentencex, "segment", lambda code, text: sizes.append(len(text)) or segment(code, text))
    part = ['Dr. Lee said "Go now. Be quick." to Ann.', "It rained.", "Was it cold?"]
    expected = [*part * 3000, "A" + " long" * 9000 + " one.", *part * 1000]
    assert sentences(" ".join(expected)) == expected and max(sizes) < 70_000


def test_only_entities_of_one_sentence_make_a_record():
    spans = [[0, 4], [5, 10], [24, 28], [29, 34]]
    text = "احمد لاہور میں رہتا ہے۔ سارہ کراچی میں رہتی ہے۔"
    document = {"id": "d", "text": text, "entities": [{"type": "X", "spans": [span]} for span in spans]}
    assert [row["guid"] for row in as_records([document | {"relations": []}], "no_relation")] == [
        "d:0:1",
        "d:1:0",
        "d:2:3",
        "d:3:2",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeffhyper\xadtension \u200b in\u2060 \u200eOslo\x00", "hypertension in Oslo"),
        ("می\u200cرود 👩\u200d🔬", "می\u200cرود 👩\u200d🔬"),
        ("hyper-\ntension, drug-\ninduced COVID-\n19", "hypertension, drug-induced COVID-19"),
        ("the\n> > drug, p\n> 0.05", "the drug, p > 0.05"),
        ("THE DRUG ROSE IN OSLO, THE US AND THE WHO.", "The drug rose in Oslo, the US and the WHO."),
        ("Note: THE DRUG ROSE IN OSLO, said Ann.", "Note: the drug rose in Oslo, said Ann."),
        ("It tests HIV, HPV, CMV, EBV and the US FDA list.", "It tests HIV, HPV, CMV, EBV and the US FDA list."),
        ("LG CNS는 크다.", "LG CNS는 크다."),
    ],
)
def test_what_a_model_reads(text, expected):
    assert read(text, vocabulary).text == expected


DISGUISES = {
    "wrapped": lambda text: LAYOUTS["quoted"](text, 40),
    "invisible": lambda text: text.replace("a ", "a \u200b ").replace("e", "e\xad"),
    "capitals": str.upper,
}


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
@pytest.mark.parametrize("name", ["joint", "maja"])
def test_a_released_extractor_sees_through(released, monkeypatch, name, disguise):
    monkeypatch.setattr(maja_model, "load_parser", given_parser)
    text = "El asma afecta la piel, causa dolor agudo en el pulmón. La gripe causa fiebre, afecta la sangre."
    plain, found = Extraction(*load_model(str(released / name)))([{"text": text}, {"text": disguise(text)}])
    assert plain["relations"]
    for part in "entities", "relations":
        assert [one["score"] for one in found[part]] == pytest.approx([one["score"] for one in plain[part]], abs=0.01)
    assert [read(one["text"]).text.lower() for one in found["entities"]] == [
        one["text"].lower() for one in plain["entities"]
    ]


def test_a_pair_model_sees_through(base_tokenizer):
    tokenizer = RelationTokenizer.from_backbone(base_tokenizer("wordpiece"), max_length=64)
    expected = tokenizer(record("Ann works at Acme."))
    assert tokenizer(record("ANN WORKS AT ACME.", "ANN", "ACME")) == expected
    assert tokenizer(record("\ufeffAnn wo\xadrks\n> at Ac\u200bme.", object_="Ac\u200bme")) == expected


@pytest.mark.parametrize("denial", ["nun\xadca", "nun-\nca", "nun\u200bca", "NUNCA"])
def test_a_denial_is_seen_through_the_layout(denial):
    text = f"La vacuna {denial} causa autismo."
    entities = [Entity(((3, 9),), "X"), Entity(((len(text) - 8, len(text) - 1),), "X")]
    (relation,) = with_assertions(Sentence(text, entities=entities, relations=[Relation(0, 1, "causes")])).relations
    assert relation.assertion == "negated"


@pytest.mark.parametrize("width", [45, 72])
def test_real_text_keeps_its_sentences(corpora, width):
    lines = (corpora / "ehealth-kd/2020-sized/dev.txt").read_text("utf-8").strip().splitlines()
    assert len(sentences("\n".join(lines))) >= len(lines) == 200
    paragraphs = [" ".join(group) for group in batched(lines, 5, strict=True)]
    expected = set(sentences("\n\n".join(paragraphs)))
    for layout in LAYOUTS.values():
        found = sentences("\n\n".join(layout(paragraph, width) for paragraph in paragraphs))
        assert len(expected.intersection(found)) >= 0.98 * len(expected)
