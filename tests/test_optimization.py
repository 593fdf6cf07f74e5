import copy

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from klue_re.training.batches import FILLER, StepSampler
from klue_re.training.losses import IGNORED, FocalLoss, balanced_weights
from klue_re.training.vocabulary import ActiveEmbedding

LOGITS = torch.randn(6, 3, generator=torch.Generator().manual_seed(0))
LABELS = torch.tensor([0, 0, 0, 0, 1, 2])


def test_losses_match_their_definitions():
    outputs, weights = {"logits": LOGITS}, balanced_weights(LABELS, 3)
    right = LOGITS.softmax(-1)[range(6), LABELS]
    torch.testing.assert_close(FocalLoss(gamma=2)(outputs, LABELS), -((1 - right) ** 2 * right.log()).mean())
    torch.testing.assert_close(
        FocalLoss(smoothing=0.1)(outputs, LABELS), cross_entropy(LOGITS, LABELS, label_smoothing=0.1)
    )
    torch.testing.assert_close(
        FocalLoss(class_weights=weights)(outputs, LABELS), cross_entropy(LOGITS, LABELS, weights)
    )
    assert weights.tolist() == [0.5, 2, 2]


def test_filler_rows_add_nothing():
    labels = torch.tensor([0, 1, *[IGNORED] * 4])
    torch.testing.assert_close(FocalLoss()({"logits": LOGITS}, labels), cross_entropy(LOGITS[:2], labels[:2]))


def test_focal_loss_is_finite_for_certain_rows_and_small_gamma():
    logits = torch.tensor([[200.0, -200.0], [-200.0, 200.0]], requires_grad=True)
    FocalLoss(gamma=0.5)({"logits": logits}, torch.tensor([0, 0])).backward()
    assert logits.grad.isfinite().all()


def test_training_the_active_rows_equals_training_the_table():
    whole = nn.Embedding(20, 4, padding_idx=3)
    active = ActiveEmbedding(copy.deepcopy(whole), torch.tensor([3, 5, 11]))
    for module in whole, active:
        module(torch.tensor([[5, 3, 11, 5]])).exp().sum().backward()
        torch.optim.Adam(module.parameters()).step()
    torch.testing.assert_close(active.state_dict(), whole.state_dict())
    torch.testing.assert_close(active.eval()(torch.arange(20)), whole.weight)


def test_steps_group_similar_lengths_and_use_each_row_once():
    lengths = np.random.default_rng(0).integers(10, 200, size=403)
    first, again, second = (list(StepSampler(lengths, 8, 4, seed=1, epoch=lambda e=e: e)) for e in (0, 0, 1))
    assert first == again != second
    assert sorted(first) == [FILLER, *range(403)]
    steps = lengths[first[:400]].reshape(-1, 8)
    assert np.ptp(steps, axis=1).mean() < 10
    assert np.diff(steps[:, 0]).min() < 0 < np.diff(steps[:, 0]).max()
