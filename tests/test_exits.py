"""Focus and early exits: what a model computes, and how a run chooses among its shortcuts."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from threading import current_thread
from unittest.mock import patch

import numpy as np
import pytest
import torch
from documents import write_corpus
from test_encoder import IDS, MASK, error
from test_processes import launch_two
from tiny import read_jsonl, record, write_jsonl
from transformers import AutoConfig, AutoModel, pipeline

import klue_re
from data_scripts.rows.pairs import as_document
from klue_re.loading import load_model
from klue_re.serving import planning
from klue_re.training.extraction import int8
from klue_re.training.pairs import shortcuts, trainer
from modeling_klue_re import PairPipeline, RBertConfig, RBertModel, encoder_projections

POSITIONS = torch.tensor([[[0, 1, 2], [1, 2, 3]]]).expand(len(IDS), 2, 3)


def build(model_type="bert", **design):
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2, "vocab_size": 50, "pad_token_id": 1}
    config = AutoConfig.for_model(model_type, intermediate_size=64, **shape)
    model = RBertModel.from_encoder(RBertConfig(encoder_config=config, **design), AutoModel.from_config(config))
    with torch.no_grad():
        for weight in model.parameters():
            weight.add_(torch.randn_like(weight) / 8)
    model.precision = "fp32"
    return model.eval()


def route(*thresholds, work=0.5, f1_cost=0.1, int8=False):
    return {"thresholds": list(thresholds), "int8": int8, "work": work, "f1_cost": f1_cost}


def all_logits(model):
    output = model(IDS, MASK, POSITIONS, output_exits=True)
    return torch.cat([output.exit_logits, output.logits[None]])


@pytest.mark.parametrize("model_type", ["bert", "distilbert"])
@pytest.mark.parametrize("focus_layer", [None, 2])
def test_focus_is_the_same_by_the_backbones_own_modules(model_type, focus_layer):
    model = build(model_type, exits=[[1, 3]], focus_layer=focus_layer)

    def results():
        logits = all_logits(model)
        return logits, torch.cat([one.flatten() for one in torch.autograd.grad(logits.sum(), list(model.parameters()))])

    packed = results()
    with model.encoder.register_forward_pre_hook(lambda *_: None):
        for found, expected in zip(packed, results(), strict=True):
            assert error(found, expected) < 1e-4
    for precision in "bf16", "int8":
        model.precision = precision
        with torch.no_grad():
            assert 0 < error(all_logits(model), packed[0]) < 0.1


def test_focus_gives_a_row_the_same_in_any_batch():
    model = build(focus_layer=1)
    alone = model(IDS[4:, :9], MASK[4:, :9], POSITIONS[4:]).logits
    torch.testing.assert_close(model(IDS, MASK, POSITIONS).logits[4:], alone)


@torch.no_grad()
def test_each_row_leaves_by_the_first_exit_that_is_sure():
    model = build(exits=[[1, 2], [2, 3], [3, 4]])
    logits = all_logits(model)
    confidence = logits.softmax(-1).amax(-1)
    first = confidence[0].sort().values[2:4].mean().item()
    third = confidence[2, confidence[0] < first].sort().values[1:].mean().item()
    leaves_by = torch.where(confidence[0] >= first, 0, torch.where(confidence[2] >= third, 2, 3))
    assert set(leaves_by.tolist()) == {0, 2, 3}
    model.config.shortcuts = [route(first, None, third)]
    torch.testing.assert_close(model(IDS, MASK, POSITIONS).logits, logits[leaves_by, range(len(IDS))])


@torch.no_grad()
def test_the_tolerance_chooses_the_fastest_shortcut_that_costs_less(monkeypatch):
    model = build(exits=[[1, 2], [2, 3]])
    logits = all_logits(model)
    model.config.shortcuts = [route(None, 0.0, f1_cost=0.0), route(0.0, None, work=0.2, f1_cost=0.7)]
    for tolerance, expected in (0, 2), (0.5, 1), (1, 0):
        model.f1_tolerance = tolerance
        torch.testing.assert_close(model(IDS, MASK, POSITIONS).logits, logits[expected])
    used, call = set(), encoder_projections.Products.__call__
    monkeypatch.setattr(
        encoder_projections.Products, "__call__", lambda *given, **more: used.update(given[2:]) or call(*given, **more)
    )
    model(IDS, MASK, POSITIONS)
    assert used and used.isdisjoint(model.encoder.encoder.layer[2:].modules())


@torch.no_grad()
def test_only_the_precision_auto_becomes_int8(monkeypatch):
    monkeypatch.setattr("modeling_klue_re.base_model.gains_by_int8", lambda _: True)
    model, found = build(exits=[[1, 2]]), {}
    model.config.shortcuts = [route(None, int8=True)]
    for model.precision in "fp32", "auto", "int8":
        found[model.precision] = model(IDS, MASK, POSITIONS).logits
    assert found["auto"].equal(found["int8"])
    assert not found["auto"].equal(found["fp32"])


@pytest.mark.parametrize(("gains", "tolerance", "work"), [(True, 0.5, 0.5), (False, 0.5, 0.45), (True, 1, 0.45)])
def test_the_tolerance_goes_to_int8_only_where_that_gains(monkeypatch, gains, tolerance, work):
    monkeypatch.setattr("modeling_klue_re.base_model.gains_by_int8", lambda _: gains)
    plain = [route(0.8, work=0.5, f1_cost=0.0), route(0.7, work=0.45, f1_cost=0.4)]
    model = build(shortcuts=plain + [one | {"int8": True, "f1_cost": one["f1_cost"] + 0.2} for one in plain])
    model.precision = "auto"
    assert (model.shortcut(tolerance)["work"], model.shortcut(tolerance)["int8"]) == (work, gains)


def test_training_further_voids_the_shortcuts():
    model = build(exits=[[1, 2]], shortcuts=[route(0.0)])
    model.train()(IDS, MASK, POSITIONS)
    assert model.config.shortcuts == []


def choose(*exits, gold):
    """Each of `exits` is its answers and its confidence. The last is the whole model."""
    probabilities = np.stack([np.where(np.eye(3)[said], sure, (1 - sure) / 2) for said, sure in exits])
    config = build(exits=[[1, 2]]).config
    tried = shortcuts._try_routes(probabilities, gold, 0, shortcuts._Work(config, 0.05))
    config.shortcuts = shortcuts._frontier(tried)
    return config.shortcut(0.5)


def test_an_exit_takes_the_rows_that_it_gets_right():
    gold = np.arange(3000) % 3
    easy = np.arange(3000) < 2000
    whole = gold, 0.9
    assert choose((gold, 0.6), whole, gold=gold)["thresholds"][0] < 0.6
    assert choose(((gold + 1) % 3, 0.99), whole, gold=gold)["thresholds"] == [None]
    mixed = choose((np.where(easy, gold, 0), np.where(easy, 0.99, 0.55)[:, None]), whole, gold=gold)
    assert mixed["thresholds"][0] > 0.55
    assert mixed["f1_cost"] == 0
    assert 0.5 < mixed["work"] < 0.7


def test_a_tie_that_may_be_chance_is_no_reason_to_leave():
    gold = np.arange(900) % 3
    early, whole = (np.where(np.arange(900) // 150 == part, (gold + 1) % 3, gold) for part in (0, 1))
    assert choose((early, 0.99), (whole, 0.99), gold=gold)["thresholds"] == [None]


def test_exits_lie_below_the_focus():
    assert shortcuts.plan_exits(12, None) == [[2, 6], [4, 8], [6, 10], [8, 12]]
    assert shortcuts.plan_exits(12, 4) == [[2, 6]]
    assert shortcuts.plan_exits(2, None) == [[1, 2]]


@pytest.fixture(scope="module")
def rows():
    verbs = {"works at": "per:employee_of", "founded": "org:founded_by", "saw": "no_relation"}
    return [
        record(f"Ann {verb} Acme {number}.", label=label, guid=f"{verb}{number}")
        for number in range(300)
        for verb, label in verbs.items()
    ]


def test_a_run_measures_its_shortcuts_and_every_interface_takes_them(run, backbone, rows, tmp_path):
    data, folder = write_jsonl(tmp_path / "rows.jsonl", rows), tmp_path / "model"
    flags = {"model_name_or_path": backbone("bert"), "max_steps": 60, "learning_rate": 3e-3, "output_dir": folder}
    model = klue_re.train(rows[:300], data, **flags)
    assert model.model.config.shortcut(0.5)["work"] < 0.9
    assert klue_re.score(rows, model.predict(rows))["micro_f1"] == pytest.approx(model.scores["micro_f1"])
    assert model.scores["micro_f1"] > 95

    few = write_jsonl(tmp_path / "few.jsonl", rows[:3])
    scores = {}
    for tolerance in 0, 0.5:
        run("predict", folder, few, f"--f1_tolerance={tolerance}", "--output_file", tmp_path / "found.jsonl")
        scores[tolerance] = [row["score"] for row in read_jsonl(tmp_path / "found.jsonl")]
        classify = pipeline("text-classification", str(folder), model_kwargs={"f1_tolerance": tolerance})
        assert [one["score"] for one in classify(rows[:3])] == pytest.approx(scores[tolerance], abs=5e-3)
    assert scores[0] != scores[0.5]


@pytest.mark.parametrize(("count", "flags"), [(600, {}), (900, {"early_exits": False})])
def test_a_run_keeps_the_whole_model(backbone, rows, tmp_path, count, flags):
    klue_re.train(
        rows[:9], rows[:count], model_name_or_path=backbone("bert"), max_steps=1, output_dir=tmp_path, **flags
    )
    config = json.loads((tmp_path / "config.json").read_text())
    assert config["exits"] == config["shortcuts"] == []


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("bert", {"focus_layer": 2}, "must be below 2"),
        ("bert", {"focus_layer": 1, "recurrent_layer": "gru"}, "no --recurrent_layer"),
        ("deberta", {"focus_layer": 1}, "BERT's layers"),
    ],
)
def test_a_focus_that_cannot_be_is_refused(backbone, rows, name, flags, message):
    with pytest.raises(klue_re.InputError, match=message):
        klue_re.new_model(rows[:9], model_name_or_path=backbone(name), **flags)


def test_a_batch_in_pieces_trains_the_same_weights(backbone, rows, tmp_path, monkeypatch):
    flags = {"model_name_or_path": backbone("bert"), "hidden_dropout": 0, "head_dropout": 0, "bf16": False}
    flags |= {"max_steps": 3, "optim": "sgd", "learning_rate": 0.05, "max_grad_norm": 0}
    weights = []
    for tokens in 10_000, 200:
        monkeypatch.setattr(trainer, "_TOKENS_AT_ONCE", tokens)
        weights.append(
            klue_re.train(rows[:96], rows[-3:], output_dir=tmp_path / str(tokens), **flags).model.state_dict()
        )
    torch.testing.assert_close(*weights)


def test_a_saved_model_takes_its_shortcut_without_the_package(trained, check_without_the_package, tmp_path):
    model, tokenizer = load_model(str(trained))
    model.config.exits, model.config.shortcuts = [[1, 2]], [route(0.3)]
    model.exit_heads.append(deepcopy(model.head))
    for part in model, tokenizer:
        part.save_pretrained(tmp_path / "model")
    check_without_the_package(tmp_path / "model")


def test_only_the_whole_model_abstains(trained):
    model = klue_re.load(trained, precision="fp32")
    network, row = model.model, record()
    with torch.no_grad():
        network.exit_heads.append(deepcopy(network.head))
        for head, lead in (network.exit_heads[0], 4), (network.head, 20):
            *_, classifier = (one for one in head.modules() if isinstance(one, torch.nn.Linear))
            classifier.weight.zero_()
            classifier.bias.zero_()[-1] = lead
    network.config.exits, network.config.shortcuts, network.config.type_pairs = [[1, 2]], [route(0.0)], None
    assert model.predict(row)["score"] < 0.99
    classify = pipeline("text-classification", network, tokenizer=model.tokenizer, pipeline_class=PairPipeline)
    work = planning.plan(model, [row], 10, 0.99, None)
    answers = [
        model.predict(row, threshold=0.99),
        *classify([row], threshold=0.99),
        *work.finish(work.step(work.items)),
    ]
    answers += model.predict(as_document(row, ""), threshold=0.99)["relations"]
    assert [one["label"] for one in answers] == [model.labels[-1]] * 5

    network.config.negative_label = model.labels[-1]  # which no threshold drops
    assert model.predict(row, threshold=0.99)["score"] < 0.99


def test_two_processes_train_exits_and_a_focus_and_the_focus_exports(run, backbone, rows, tmp_path):
    start, data = shutil.copytree(backbone("bert"), tmp_path / "start"), write_jsonl(tmp_path / "rows.jsonl", rows)
    AutoModel.from_config(AutoConfig.from_pretrained(start, num_hidden_layers=4)).save_pretrained(start)
    flags = f"--train_file {data} --validation_file {data} --model_name_or_path {start} --focus_layer 2 --use_cpu"
    launch_two("-m", "klue_re", "train", *flags.split(), "--max_steps=3", "--output_dir", tmp_path / "model")
    config = klue_re.load(tmp_path / "model").model.config
    assert (config.exits, config.focus_layer, bool(config.shortcuts)) == ([[1, 2]], 2, True)
    pytest.importorskip("onnxruntime")
    assert json.loads(run("export", tmp_path / "model", "--output_dir", tmp_path / "onnx").out)["largest_gap"] < 1e-4


def test_an_extractor_takes_int8_only_after_enough_validation(extractor, tmp_path, monkeypatch):
    start = extractor("joint")
    assert klue_re.load(start).model.config.shortcuts == []
    monkeypatch.setattr(int8, "FEWEST_RELATIONS", 5)
    data = write_corpus(tmp_path / "data", 15, 1)
    model = klue_re.train(data, data, model_name_or_path=start, max_steps=1, output_dir=tmp_path / "model")
    assert model.model.config.shortcut(0.5)["int8"]
    found = model.predict(data, keep_entities=False)
    assert klue_re.score(data, found)["f1"] == pytest.approx(model.scores["f1"])
    monkeypatch.setattr("modeling_klue_re.base_model.gains_by_int8", lambda _: True)
    rounded = klue_re.load(tmp_path / "model", precision="int8").predict(data, keep_entities=False)
    assert model.predict(data, keep_entities=False) == rounded
    assert klue_re.load(tmp_path / "model", f1_tolerance=0).predict(data, keep_entities=False) != rounded


def batch_sizes(network, predict):
    sizes = []
    with network.register_forward_hook(lambda module, inputs, output: sizes.append(len(output.logits))):
        predict()
    return sizes


@pytest.fixture
def thinning(trained):
    model = klue_re.load(trained, use_cpu=True, precision="fp32")
    model.model.exit_heads.append(deepcopy(model.model.head))
    model.model.config.exits, model.model.config.shortcuts = [[1, 2]], [route(0.5)]
    return model


@pytest.fixture
def cores():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def test_a_shortcut_takes_larger_batches(thinning, rows):
    thinned = batch_sizes(thinning.model, lambda: thinning.predict(rows))
    thinning.model.f1_tolerance = 0
    assert len(thinned) < len(batch_sizes(thinning.model, lambda: thinning.predict(rows))) / 3


def threads_of(model, rows):
    """Each thread that ran a batch, with its cores."""
    threads, forward = {}, model.model.forward

    def noting(*args, **kwargs):
        threads[current_thread()] = torch.get_num_threads()
        return forward(*args, **kwargs)

    with patch.object(model.model, "forward", noting):
        model.predict(rows)
    return threads


@pytest.mark.parametrize("threshold", [None, 0.99])
def test_batches_side_by_side_give_the_same_answers(thinning, rows, cores, threshold):
    def probabilities():
        return thinning.model.probabilities(rows, thinning.tokenizer, threshold=threshold)

    cores(1)
    expected = probabilities()
    cores(2)
    torch.testing.assert_close(probabilities(), expected, atol=1e-4, rtol=0)
    threads = threads_of(thinning, rows)
    assert current_thread() not in threads
    assert set(threads.values()) == {1}
    with ThreadPoolExecutor() as later:
        assert (torch.get_num_threads(), later.submit(torch.get_num_threads).result()) == (2, 2)


def test_few_rows_and_what_counts_on_the_callers_thread_stay_in_it(thinning, rows, cores):
    cores(2)
    own = {current_thread(): 2}
    assert threads_of(thinning, rows[:8]) == own
    with torch.autocast("cpu"):
        assert threads_of(thinning, rows) == own
    with thinning.model.head.register_forward_pre_hook(lambda *_: None):
        assert threads_of(thinning, rows) == own


def test_a_thread_that_outlives_the_main_one_uses_no_pool():
    script = """
import threading, torch
from modeling_klue_re.pair_threads import threads_for
torch.set_num_threads(2)
def late():
    threading.main_thread().join()
    print(threads_for([99] * 99))
print(threads_for([99] * 99))
threading.Thread(target=late).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["2", "1"]


def test_an_error_in_a_batch_reaches_the_caller(thinning, rows, cores):
    cores(2)
    with patch.object(thinning.model, "forward", side_effect=ZeroDivisionError), pytest.raises(ZeroDivisionError):
        thinning.predict(rows)
    assert len(thinning.predict(rows)) == len(rows)


def test_the_pipeline_batches_a_list_unless_it_is_told_how(trained, rows):
    classify = pipeline("text-classification", str(trained), pipeline_class=PairPipeline)
    assert batch_sizes(classify.model, lambda: classify(rows[:40])) == [32, 8]
    assert batch_sizes(classify.model, lambda: classify(rows[:4], batch_size=3)) == [3, 1]
    assert batch_sizes(classify.model, lambda: list(classify(iter(rows[:2])))) == [1, 1]
