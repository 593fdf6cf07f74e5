import re

import pytest
import torch
from transformers import set_seed

from klue_re.loading import load_model
from klue_re.training.extraction.noise import Noise, nearest_tokens
from klue_re.training.extraction.word_order import reverse_phrases
from modeling_klue_re.schema import Entity, Relation, Sentence


def sentence(marked, *pairs):
    """Entities stand in brackets."""
    spans = [(one.start() - 2 * n, one.end() - 2 * n - 2) for n, one in enumerate(re.finditer(r"\[.*?\]", marked))]
    entities = [Entity((span,), "Concept") for span in spans]
    return Sentence(re.sub(r"[][]", "", marked), entities=entities, relations=[Relation(*pair, "r") for pair in pairs])


def words(one):
    return [one.text[slice(*entity.spans[0])] for entity in one.entities]


@pytest.mark.parametrize(
    ("marked", "pairs", "expected"),
    [
        ("The [production] of [insulin] [fell].", [(0, 1)], "The insulin production fell."),
        ("La [tos] [seca] de la [gripe aviar] y [más]", [(0, 1), (2, 0)], "La gripe aviar seca tos y más"),
        ("[a] [b], [c] del [d]", [(0, 1), (1, 2), (2, 3)], "b a, d c"),
        ("[Aspirin] inhibits [clotting].", [(0, 1)], "Aspirin inhibits clotting."),
        ("[솔빛전자] [한도윤] [회장]은", [(0, 1), (1, 2)], "한도윤 솔빛전자 회장은"),
        ("anti-[TNF] [antibody] of [mice]", [(0, 1), (1, 2)], "anti-TNF mice antibody"),
        ("Nothing here.", [], "Nothing here."),
    ],
)
def test_related_neighbours_change_places_and_keep_their_annotations(marked, pairs, expected):
    before = sentence(marked, *pairs)
    after = reverse_phrases(before)
    assert (after.text, words(after), after.relations) == (expected, words(before), before.relations)
    assert before == sentence(marked, *pairs)


@pytest.mark.parametrize("spans", [((0, 8),), ((9, 10), (13, 14))])
def test_overlapping_and_discontinuous_entities_leave_a_sentence_alone(spans):
    one = sentence("[tos] [seca] a y b", (0, 1))
    one.entities.append(Entity(spans, "Concept"))
    assert reverse_phrases(one) == one


def test_a_substitute_is_near_but_neither_the_token_itself_nor_a_special_one():
    angles = torch.arange(100) * torch.pi / 50
    nearest = nearest_tokens(torch.stack([angles.cos(), angles.sin()], 1) + 5, [20, 70], special=[19, 21])
    assert sorted(nearest[20]) == [*range(13, 19), *range(22, 28)]
    assert sorted(nearest[70]) == [*range(64, 70), *range(71, 77)]


@pytest.mark.parametrize("kind", ["mask", "substitute", "reverse"])
def test_each_kind_of_noise_strikes_at_its_share(extractor, kind):
    model, tokenizer = load_model(str(extractor("joint")))
    (example,) = model.prepare([sentence("La [tos] de [gripe]", (0, 1))], tokenizer)
    noise = Noise(model, tokenizer, [example], **{kind: 0.3})
    set_seed(0)
    varied = [noise(example) for _ in range(1000)]
    assert {(one.ids[0], one.ids[-1]) for one in varied} == {(example.ids[0], example.ids[-1])}
    assert sum(one.ids[-2] != example.ids[-2] for one in varied) == pytest.approx(300, abs=45)
    assert any(tokenizer.mask_token_id in one.ids for one in varied) == (kind == "mask")
    assert any(one.sentence.text == "La gripe tos" for one in varied) == (kind == "reverse")
