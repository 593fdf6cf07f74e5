"""Picks the texts that stand for the most doubt. Doubt alone would pick near copies, and oddities that teach little."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import pairwise_distances_argmin_min

# Memory and time grow with the square of the shortlist, so many texts are picked in several rounds.
_SHORTLIST, _ROUND = 2000, 500
_LEAST_DOUBT = 1e-3  # so that variety decides where the model doubts nothing


def pick(texts: Sequence[str], doubts: Sequence[float], labelled: Sequence[str], count: int) -> list[int]:
    """The indices of `count` texts, the most useful first. None of the texts is blank."""
    weights = np.maximum(doubts, _LEAST_DOUBT, dtype=np.float32)
    shuffled = np.random.default_rng(0).permutation(len(texts))  # ties must not favour the top of the file
    waiting = shuffled[np.argsort(-weights[shuffled], kind="stable")]
    picked: list[int] = []
    while wanted := min(count - len(picked), len(waiting), _ROUND):
        shortlist, known = waiting[:_SHORTLIST], [*labelled, *(texts[at] for at in picked)]
        best = _covering([texts[at] for at in shortlist], weights[shortlist], known, wanted)
        picked += shortlist[best].tolist()
        waiting = np.delete(waiting, best)
    return picked


def _covering(texts: Sequence[str], weights: np.ndarray, known: Sequence[str], count: int) -> list[int]:
    """Greedy facility location: a text is covered as far as it resembles one that is known or picked."""
    # Letters serve any language, and any model.
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True, dtype=np.float32)
    vectors = vectorizer.fit_transform([*texts, *known])
    own, others = vectors[: len(texts)], vectors[len(texts) :]
    gains = (own @ own.T).toarray()
    if known:
        gains -= 1 - pairwise_distances_argmin_min(own, others, metric="cosine")[1]
    picked: list[int] = []
    for _ in range(count):
        worth = np.maximum(gains, 0, out=gains) @ weights
        worth[picked] = -1
        picked.append(int(worth.argmax()))
        gains -= gains[picked[-1]].copy()
    return picked
