"""The two networks of UH-MAJA-KD, in the sizes that its authors published."""

from typing import NamedTuple
from zlib import crc32

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from .layers import Dropout, rare_labels
from .maja_crf import CRF
from .maja_tags import TAGS
from .maja_tree_lstm import TreeLSTM

# Letters and the parser's labels are hashed into this many rows, so that any language works without a vocabulary.
_SYMBOLS = 1021
_FEATURE_SPREAD = 0.4


def symbol_id(symbol: str) -> int:
    """Never 0, which pads."""
    return 1 + (ord(symbol) if len(symbol) == 1 else crc32(symbol.encode())) % _SYMBOLS


class Words(NamedTuple):
    """The real words of a batch, end to end."""

    states: Tensor
    letters: Tensor  # [words, letters]
    parts_of_speech: Tensor
    dependencies: Tensor
    parents: Tensor
    depths: Tensor
    mask: Tensor  # [batch, words]


class Standardizer(nn.Module):
    """BERT's features share a large mean, which would hold the LSTMs' gates shut."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def fit(self, words: Tensor) -> None:
        spread, mean = torch.std_mean(words, 0, correction=0)
        self.mean.copy_(mean)
        self.scale.copy_(_FEATURE_SPREAD / spread.clamp(min=1e-2))

    def forward(self, words: Tensor) -> Tensor:
        return (words - self.mean) * self.scale


class _Spelling(nn.Module):
    """A CNN over a word's letters. Its dropout takes whole channels."""

    def __init__(self, size: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Embedding(_SYMBOLS + 1, 50, padding_idx=0)
        self.convolution = nn.Linear(3 * 50, size)  # as a product, which needs no kernel for each shape
        self.dropout = Dropout(dropout)

    def forward(self, letters: Tensor) -> Tensor:
        word, position = letters.nonzero(as_tuple=True)
        windows = nn.functional.pad(letters, (1, 1)).unfold(1, 3, 1)[word, position]
        features = self.convolution(self.embedding(windows).flatten(1)).relu()
        pooled = features.new_zeros(len(letters), features.shape[1])
        return self.dropout(pooled.scatter_reduce(0, word[:, None].expand_as(features), features, "amax"))


def _sequences(rows: Tensor, index: Tensor, mask: Tensor) -> PackedSequence:
    """The sequences `rows[index]`, without a padded copy of them."""
    packed = pack_padded_sequence(index, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
    return packed._replace(data=rows.index_select(0, packed.data))


class EntityNetwork(nn.Module):
    """Task A: two stacked BiLSTMs, and one CRF each for the BMEWO-V tags and the types."""

    def __init__(self, width: int, types: int) -> None:
        super().__init__()
        self.spelling = _Spelling(100, 0.5)
        self.part_of_speech = nn.Embedding(_SYMBOLS + 1, 100)
        self.lstm = nn.LSTM(width + 200, 150, num_layers=2, dropout=0.5, bidirectional=True)
        self.dropout = Dropout(0.5)
        self.tags = CRF(300, len(TAGS))
        self.types = CRF(300, types + 1)

    def forward(self, words: Words) -> Tensor:
        """What the CRFs read: `[batch, words, 300]`."""
        features = torch.cat(
            [words.states, self.spelling(words.letters), self.part_of_speech(words.parts_of_speech)], 1
        )
        index = words.mask.flatten().cumsum(0).view_as(words.mask) - 1
        states, _ = self.lstm(_sequences(features, index, words.mask))
        return self.dropout(pad_packed_sequence(states, batch_first=True)[0])


class RelationNetwork(nn.Module):
    """Task B: a BiLSTM and an LSTM over the dependency path, and a Tree-LSTM over each entity's subtree."""

    def __init__(self, width: int, types: int, labels: int) -> None:
        super().__init__()
        self.width = width
        self.spelling = _Spelling(50, 0.0)
        self.embeddings = nn.ModuleList(nn.Embedding(rows, 50) for rows in (*[_SYMBOLS + 1] * 2, len(TAGS), types + 1))
        self.both_ways = nn.LSTM(width + 250, 50, bidirectional=True)
        self.onward = nn.LSTM(100, 50)
        self.subtrees = TreeLSTM(width + 250, 50)
        self.path_dropout, self.dropout = Dropout(0.2), Dropout(0.5)
        self.classify = rare_labels(150, labels)
        for lstm, gain in (self.both_ways, 1.0), (self.onward, 2.0):
            for name, weight in lstm.named_parameters():
                if name.startswith("weight_ih"):
                    nn.init.xavier_uniform_(weight, gain)

    def forward(self, words: Words, tags: Tensor, types: Tensor, paths: Tensor, path_mask: Tensor) -> Tensor:
        """Logits for each path of words, which runs from the subject's head word to the object's."""
        symbols = words.parts_of_speech, words.dependencies, tags, types
        embedded = [embedding(ids) for embedding, ids in zip(self.embeddings, symbols, strict=True)]
        features = torch.cat([words.states[:, -self.width :], self.spelling(words.letters), *embedded], 1)
        states, _ = self.both_ways(_sequences(features, paths, path_mask))
        _, (path, _) = self.onward(states._replace(data=self.path_dropout(states.data)))
        subtrees = self.subtrees(features, words.parents, words.depths)
        objects = paths.gather(1, path_mask.sum(1, keepdim=True) - 1)[:, 0]
        return self.classify(self.dropout(torch.cat([subtrees[paths[:, 0]], subtrees[objects], path[0]], 1)))
