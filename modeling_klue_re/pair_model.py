"""What the single models share: pooling over spans of tokens."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .base_model import EncoderModel
from .encoder_packed import PackedPass, covers, must_be_called
from .encoder_pass import Pass
from .pair_abstention import least_score
from .pair_classifier import Output, PairClassifier
from .pair_config import RelationConfig
from .pair_recurrent import Recurrent
from .pair_threads import BatchWork, side_by_side, threads_for
from .pair_tokenizer import RelationTokenizer
from .pooling import mean_over, within

type TypePair = tuple[str, str]


class RelationModel(EncoderModel, PairClassifier):
    """An encoder, and a head that reads the mean state of a few token spans."""

    config_class: type[RelationConfig] = RelationConfig
    config: RelationConfig
    tokenizer_class = RelationTokenizer
    reads = "records"
    flags = frozenset(
        {"num_folds", "members", "ner_model", "ner_types", "teacher", "teacher_weight", "teacher_temperature"}
        | {"recurrent_layer", "marker_style", "type_words", "pair_prefix", "question", "head_dropout"}
        | {"context_sentences", "focus_layer", "early_exits", "calibrate", "frozen_layers"}
        | {"loss", "focal_gamma", "class_weights", "label_smoothing_factor", "optimizer", "head_learning_rate"}
        | {"schema_file", "entailment_model", "word_list"}
    )
    needs_types = False  # even with markers that show none
    needs_prefix = False  # to be told which pair is meant

    @classmethod
    def shape(
        cls, seen: Mapping[TypePair, Collection[str]], labels: Sequence[str], negative_label: str | None
    ) -> dict[str, Any]:
        """The config's values that the training data decides. It has `seen` these labels for each pair of types."""
        return {"type_pairs": sorted(map(list, seen)) or None}

    def add_new_layers(self) -> None:
        config, width = self.config, self.config.encoder_config.hidden_size
        self.recurrent = Recurrent(config.recurrent_layer, width) if config.recurrent_layer else None
        self.head = self._new_head()
        self.exit_heads = nn.ModuleList(self._new_head() for _ in config.exits)

    def _new_head(self) -> nn.Module:
        config = self.config
        head = self.build_head(config.encoder_config.hidden_size, len(config.labels), config.head_dropout)
        for module in head.modules():  # loading leaves garbage in a buffer that was not saved
            for name, buffer in list(module.named_buffers(recurse=False)):
                module.register_buffer(name, buffer, persistent=True)
        return head

    def build_head(self, hidden_size: int, num_labels: int, dropout: float) -> nn.Module:
        """A module from pooled states `[batch, spans, hidden]` to logits."""
        raise NotImplementedError

    def spans(self, marker: Tensor, start: Tensor, end: Tensor) -> tuple[Tensor, Tensor]:
        """The starts and ends `[batch, spans]` to pool, from the subject's and object's positions `[batch, 2]`."""
        raise NotImplementedError

    def restrict(self, logits: Tensor, entity_type_ids: Tensor | None) -> Tensor:
        """The final logits, from the head's."""
        return logits

    def batch_tokens(self) -> int:
        return super().batch_tokens() * (4 if self._thins_out() else 1)

    def in_batches(self, work: BatchWork, lengths: Sequence[int]) -> None:
        if self._thins_out() and (threads := threads_for(lengths)) > 1 and not self._needs_callers_thread():
            side_by_side(work, lengths, threads)
        else:
            super().in_batches(work, lengths)

    def _needs_callers_thread(self) -> bool:
        """Hooks and adapters may keep state, and autocast holds for one thread."""
        is_packed = covers(self.encoder, torch.ones(1, 1, device=self.device))
        return not is_packed or any(map(must_be_called, self.modules())) or torch.is_autocast_enabled("cpu")

    def _thins_out(self) -> bool:
        """Whether exits leave a CPU with small products, each in a shape that is new."""
        shortcut = self.shortcut(self.f1_tolerance) if self.device.type == "cpu" else None
        return shortcut is not None and any(threshold is not None for threshold in shortcut["thresholds"])

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        entity_positions: Tensor,
        entity_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        return_dict: bool | None = None,
        output_exits: bool = False,
    ) -> Output:
        """With `output_exits`, every row runs through the whole model, and each exit's logits are returned too."""
        config = self.config
        inside = within(*self.spans(*entity_positions.unbind(-1)), input_ids.shape[1])
        with self.encoding(input_ids, attention_mask, inner=output_exits or bool(config.focus_layer)) as batch:
            if not output_exits and isinstance(batch, PackedPass) and (shortcut := self.shortcut(self.f1_tolerance)):
                logits = self._leave_early(batch, inside, entity_type_ids, shortcut["thresholds"])
                return self.output(logits, labels, return_dict)
            exits = range(len(config.exits) if output_exits else 0)
            early = [self._exit(number, batch, inside, entity_type_ids) for number in exits]
            logits = self._last_exit(batch, inside, entity_type_ids)
        return self.output(logits, labels, return_dict, torch.stack(early) if early else None)

    def _leave_early(
        self, batch: PackedPass, inside: Tensor, types: Tensor | None, thresholds: Sequence[float | None]
    ) -> Tensor:
        """Each row's logits are those of the first exit that is sure enough of it."""
        rows = torch.arange(len(inside), device=inside.device)
        logits = batch.states.new_empty(len(rows), len(self.config.labels))
        for number, threshold in enumerate(thresholds):
            if threshold is not None:
                logits[rows] = found = self._exit(number, batch, inside, types)
                scores, labels = found.float().softmax(-1).max(-1)
                would_abstain = (scores < least_score.get()) & (labels != self.config.negative_id)
                if not (unsure := (scores < threshold) | would_abstain).any():
                    return logits
                batch.keep(unsure)
                rows, inside, types = rows[unsure], inside[unsure], None if types is None else types[unsure]
        logits[rows] = self._last_exit(batch, inside, types)
        return logits

    def _exit(self, number: int, batch: Pass, inside: Tensor, types: Tensor | None) -> Tensor:
        spans = _focused(batch, inside, *self.config.exits[number])
        return self._calibrated(self.restrict(self.exit_heads[number](spans), types), number)

    def _last_exit(self, batch: Pass, inside: Tensor, types: Tensor | None) -> Tensor:
        if self.config.focus_layer:
            spans = _focused(batch, inside, self.config.focus_layer)
        elif self.recurrent:
            spans = mean_over(self.recurrent(batch.last_states(batch.mask), batch.mask), inside)
        else:
            spans = mean_over(batch.last_states(inside.any(1)), inside)
        return self._calibrated(self.restrict(self.head(spans), types), -1)

    def _calibrated(self, logits: Tensor, number: int) -> Tensor:
        offsets = self.config.label_offsets
        return logits + logits.new_tensor(offsets[number]) if offsets else logits


def _focused(batch: Pass, inside: Tensor, depth: int, top: int | None = None) -> Tensor:
    """The spans, pooled after layer `depth`, and then taken through the layers up to `top`."""
    states = batch.states_after(depth)
    return batch.focus(mean_over(states, inside), states, slice(depth, top))
