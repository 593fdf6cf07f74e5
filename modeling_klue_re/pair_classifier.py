"""What single models and ensembles share: their output, and batched inference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers.modeling_outputs import SequenceClassifierOutput

from .base_model import BaseModel
from .batching import pad, token_batches, token_budget
from .encoder_projections import unchanging_weights
from .pair_abstention import abstaining_under
from .pair_config import ClassifierConfig
from .pair_pipeline import PairPipeline
from .pair_threads import BatchWork
from .schema import Relation, Sentence


@dataclass
class PairOutput(SequenceClassifierOutput):
    """`exit_logits` are `[exits, batch, labels]`, if they were asked for."""

    exit_logits: Tensor | None = None


Output = PairOutput | tuple[Tensor, ...]


class PairClassifier(BaseModel):
    """Labels one entity pair."""

    config: ClassifierConfig
    config_class: type[ClassifierConfig]
    auto_classes = ("AutoModel", "AutoModelForSequenceClassification")
    pipeline = "text-classification", PairPipeline

    @staticmethod
    def output(
        logits: Tensor, labels: Tensor | None, return_dict: bool | None, exit_logits: Tensor | None = None
    ) -> Output:
        loss: Any = None if labels is None else nn.functional.cross_entropy(logits, labels)
        output = PairOutput(loss=loss, logits=logits, exit_logits=exit_logits)
        return output.to_tuple() if return_dict is False else output

    def plausible(self, sentence: Sentence) -> list[Relation]:
        """Those to keep of the sentence's relations, each of which was found without regard to the others."""
        return sentence.relations

    def batch_tokens(self) -> int:
        return token_budget(self.device)

    def in_batches(self, work: BatchWork, lengths: Sequence[int]) -> None:
        for rows in token_batches(lengths, self.batch_tokens()):
            work(rows)

    @torch.inference_mode()
    @unchanging_weights()
    def probabilities(
        self,
        records: Sequence[Mapping[str, Any]],
        tokenizer: Any,
        share: slice = slice(None),
        threshold: float | None = None,
    ) -> Tensor:
        """`[records, labels]`, from batches of like length. Rows outside this `share` of them stay zero.

        `threshold` is the score under which the caller will abstain.
        """
        device = self.device
        encoded = tokenizer(list(records))  # all, so that processes which share them meet the same faults
        ids = encoded["input_ids"][share]
        others = {name: torch.tensor(encoded[name][share], device=device) for name in tokenizer.model_input_names[2:]}
        probabilities = torch.zeros(len(records), len(self.config.labels), device=device)

        def classify(rows: list[int]) -> None:
            padded = pad([ids[row] for row in rows], device, tokenizer.pad_token_id)
            logits = self(*padded, **{name: column[rows] for name, column in others.items()}).logits
            probabilities[share][rows] = logits.float().softmax(-1)

        with abstaining_under(threshold):
            self.in_batches(classify, list(map(len, ids)))
        return probabilities
