import os
from itertools import product

import pytest
import torch

from modeling_klue_re.maja_crf import CRF
from modeling_klue_re.maja_layers import symbol_id
from modeling_klue_re.maja_parsing import Parse, load_parser
from modeling_klue_re.maja_tags import decode, encode
from modeling_klue_re.maja_tree_lstm import TreeLSTM


@pytest.mark.parametrize(
    ("sentence", "tags", "entities"),
    [
        ("cáncer de pulmón y de mama", "VMEOME", ["cáncer de pulmón", "cáncer de mama"]),
        ("tejidos y órganos humanos", "BOBV", ["tejidos humanos", "órganos humanos"]),
        ("el asma daña vías respiratorias", "OWWBE", ["asma", "daña", "vías respiratorias"]),
        ("virus del herpes", "BMV", ["virus del herpes", "herpes"]),
        ("alta presión arterial", "BVE", ["alta presión arterial", "presión"]),
        ("dolor agudo", "VE", ["dolor", "dolor agudo"]),
    ],
)
def test_tags_and_entities_give_each_other(sentence, tags, entities):
    words = sentence.split()
    assert [" ".join(words[index] for index in entity) for entity in decode(tags)] == entities
    assert encode(len(words), decode(tags)) == tags


def test_no_tagged_word_is_lost_whatever_the_tags():
    for tags in map("".join, product("OBMEWV", repeat=5)):
        assert {word for entity in decode(tags) for word in entity} == {at for at, tag in enumerate(tags) if tag != "O"}


def test_the_crf_matches_a_sum_over_all_paths():
    torch.manual_seed(0)
    crf, states, lengths = CRF(5, 3), torch.randn(3, 4, 5), [4, 1, 3]
    torch.nn.init.normal_(crf.transitions)
    torch.nn.init.normal_(crf.ends)
    mask, tags, loss = torch.arange(4) < torch.tensor(lengths)[:, None], torch.randint(3, (3, 4)), 0
    for row, length in enumerate(lengths):
        paths = torch.tensor(list(product(range(3), repeat=length)))
        scores = (
            crf.emissions(states[row])[range(length), paths].sum(1)
            + crf.ends[0, paths[:, 0]]
            + crf.ends[1, paths[:, -1]]
        )
        chances = (scores + crf.transitions[paths[:, :-1], paths[:, 1:]].sum(1)).softmax(0)
        loss -= chances[(paths == tags[row, :length]).all(1)].log().item()
        assert crf.decode(states, mask)[row, :length].tolist() == paths[chances.argmax()].tolist()
        expected = torch.einsum("p,pwt->wt", chances, torch.nn.functional.one_hot(paths).float())
        torch.testing.assert_close(crf.marginals(states, mask)[row, :length], expected)
    assert crf.loss(states, mask, tags).item() == pytest.approx(loss, rel=1e-5)


def test_the_tree_lstm_matches_a_recursive_one():
    torch.manual_seed(0)
    lstm, nodes = TreeLSTM(6, 4), torch.randn(10, 6, requires_grad=True)
    parents = [2, 0, 2, 2, 3, 3, 5, 7, 9, 9]  # three trees

    def subtree(node):
        children = [subtree(child) for child, parent in enumerate(parents) if parent == node != child]
        gates, forget = lstm.inputs(nodes[node]).split([12, 4])
        write, read, update = (gates + lstm.children_sum(sum((h for h, _ in children), torch.zeros(4)))).chunk(3)
        cell = write.sigmoid() * update.tanh() + sum((forget + lstm.child(h)).sigmoid() * c for h, c in children)
        return read.sigmoid() * cell.tanh(), cell

    depths = [len(Parse([], [], [], parents).ancestry(node)) - 1 for node in range(10)]
    found, expected = (
        lstm(nodes, torch.tensor(parents), torch.tensor(depths)),
        torch.stack([subtree(n)[0] for n in range(10)]),
    )
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(states.square().sum(), nodes) for states in (found, expected)))


def test_universal_parts_of_speech_have_rows_of_their_own():
    tags = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
    assert len(set(map(symbol_id, tags))) == len(tags)


def test_a_missing_parser_names_its_installation():
    with pytest.raises(ImportError, match="python -m spacy download xx_absent"):
        load_parser("xx_absent")


@pytest.mark.skipif("KLUE_RE_PARSER" not in os.environ, reason="KLUE_RE_PARSER does not name the Spanish spaCy model")
def test_the_real_parser_gives_one_tree():
    text = "El asma  afecta las vías respiratorias. No duele."
    (parse,) = load_parser(os.environ["KLUE_RE_PARSER"])([text])
    words = [text[start:end] for start, end in parse.words]
    assert words[:3] == ["El", "asma", "afecta"]
    assert (parse.parts_of_speech[1], parse.dependencies[1], parse.heads[1]) == ("NOUN", "nsubj", 2)
    assert {parse.ancestry(word)[-1] for word in range(len(words))} == {2}

    (parse,) = load_parser(os.environ["KLUE_RE_PARSER"])(["Toma 20ui."], ["digit>letter"])
    assert parse.words == [(0, 4), (5, 7), (7, 9), (9, 10)]
