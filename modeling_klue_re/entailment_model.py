"""Labels a pair by asking an entailment model whether the sentence implies each relation's phrases."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoModelForTokenClassification

from .base_config import EncoderConfig, inert
from .base_model import F1_TOLERANCE, BaseModel, EncoderModel
from .base_registry import register
from .batching import pad, token_batches, token_budget
from .encoder_precision import autocast_to, compute_dtype
from .entailment_head import Clues, EntailmentHead
from .entailment_tokenizer import EntailmentTokenizer
from .pair_classifier import Output, PairClassifier
from .pair_config import ClassifierConfig
from .pooling import mean_over, within
from .schema import Relation, Sentence

# Their classifier reads the first token's state, so the packed encoder can serve them.
PACKED_TYPES = ("roberta", "xlm-roberta", "camembert", "deberta-v2")
_CLEARLY = 2.5  # times the doubt. The two directions of a symmetric relation usually differ by less
_LEAST_DOUBT = 0.02


class EntailmentConfig(EncoderConfig, ClassifierConfig):
    """The `encoder_config` is that of the entailment model.

    Args:
        entailment_model: its name, if it came from the Hub.
        entailment_id: which of its classes is entailment.
        phrase_counts: for each relation. They are the labels that follow the negative one, if there is one.
        schema: what the schema file said.
        tagger_config: that of the NER model that is saved with it, if there is one.
    """

    model_type = "klue_re_entailment"

    def __init__(
        self,
        *,
        entailment_model: str | None = None,
        entailment_id: int = 0,
        phrase_counts: Sequence[int] = (),
        schema: Mapping[str, Any] | None = None,
        tagger_config: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self.entailment_model, self.entailment_id = entailment_model, entailment_id
        self.phrase_counts, self.schema = list(phrase_counts), schema
        self.tagger_config = tagger_config and inert(tagger_config)
        super().__init__(**kwargs)


@register
class EntailmentModel(EncoderModel, PairClassifier):
    """`judge` is the entailment model, whole and never trained. `tagger` finds entities, if there is one."""

    config: EntailmentConfig
    config_class = EntailmentConfig
    tokenizer_class = EntailmentTokenizer
    architecture = "entailment"
    base_model_prefix = "judge"

    def __init__(self, config: EntailmentConfig, precision: str = "auto", f1_tolerance: float = F1_TOLERANCE) -> None:
        config.encoder_config._attn_implementation = None
        BaseModel.__init__(self, config)
        self.precision, self.f1_tolerance = precision, f1_tolerance
        self.judge = AutoModelForSequenceClassification.from_config(config.encoder_config, trust_remote_code=False)
        self.tagger: Any = None
        if config.tagger_config:
            tagger_config = AutoConfig.for_model(**config.tagger_config)
            self.tagger = AutoModelForTokenClassification.from_config(tagger_config, trust_remote_code=False)
        self.add_new_layers()
        self.post_init()

    def add_new_layers(self) -> None:
        config = self.config
        shape = config.phrase_counts, config.encoder_config.hidden_size
        self.head = EntailmentHead(*shape, abstains=config.negative_label is not None)

    @classmethod
    def from_judge(cls, config: EntailmentConfig, judge: Any) -> Self:
        with torch.device("meta"):
            model = cls(config)
        model.judge = judge
        model.add_new_layers()
        return model.eval()

    @property
    def encoder(self) -> Any:
        return self.judge.base_model

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        entity_positions: Tensor,
        part_lengths: Tensor,
        labels: Tensor | None = None,
        return_dict: bool | None = None,
    ) -> Output:
        clues = self.clues(input_ids.tolist(), entity_positions, part_lengths)
        return self.output(self.head(clues), labels, return_dict)

    def plausible(self, sentence: Sentence) -> list[Relation]:
        """An entailment model agrees that Israel is in Israel, and half agrees with a fact that is turned round."""
        names = [(sentence.text[one.start : one.end].casefold(), one.type) for one in sentence.entities]
        scores = {(one.subject, one.object, one.label): one.score for one in sentence.relations}
        return [
            one
            for one in sentence.relations
            if names[one.subject] != names[one.object]
            and 1 - one.score <= _CLEARLY * max(1 - scores.get((one.object, one.subject, one.label), 0), _LEAST_DOUBT)
        ]

    def clues(self, input_ids: Sequence[Sequence[int]], entity_positions: Tensor, part_lengths: Tensor) -> Clues:
        asked, width = part_lengths[:, 1:] > 0, self.config.encoder_config.hidden_size
        owners, sequences = asked.nonzero()[:, 0], list[list[int]]()
        for ids, lengths in zip(input_ids, part_lengths.tolist(), strict=True):
            parts = (ids[start:end] for start, end in pairwise(accumulate(lengths)) if start < end)
            sequences += ([*ids[: lengths[0]], *part] for part in parts)
        odds, states = self.judged(sequences, entity_positions[owners], part_lengths[owners, 0])
        by_phrase = odds.new_full(asked.shape, -torch.inf).masked_scatter(asked, odds)
        entities = states.new_zeros(len(asked), 2, width).index_add(0, owners, states)
        return Clues(by_phrase, entity_positions, entities / asked.sum(1).clamp(min=1)[:, None, None])

    def judged(self, sequences: Sequence[list[int]], places: Tensor, premises: Tensor) -> tuple[Tensor, Tensor]:
        """For each premise with a hypothesis: the log-odds of entailment, and the mean state of each entity."""
        config, device = self.config, places.device
        logits = torch.zeros(len(sequences), len(config.encoder_config.id2label or ()), device=device)
        entities = torch.zeros(len(sequences), 2, config.encoder_config.hidden_size, device=device)
        for rows in token_batches(list(map(len, sequences)), token_budget(device)):
            ids, mask = pad([sequences[row] for row in rows], device, config.encoder_config.pad_token_id or 0)
            inside = within(places[rows, :, 0], places[rows, :, 1], ids.shape[1])
            own, states = self._run(ids, mask, inside.any(1), premises[rows])
            logits[rows], entities[rows] = own.float(), mean_over(states.float(), inside)
        is_entailment = torch.arange(logits.shape[1], device=device) == config.entailment_id
        return logits[:, config.entailment_id] - logits[:, ~is_entailment].logsumexp(1), entities

    def _run(self, ids: Tensor, mask: Tensor, wanted: Tensor, premises: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and the states two thirds of the way up. Above that, they hold little but the verdict."""
        backbone, columns = self.config.encoder_config, torch.arange(ids.shape[1], device=ids.device)
        layers = backbone.num_hidden_layers // 3 + 1
        has_segments = getattr(backbone, "type_vocab_size", 0) > 1
        if backbone.model_type in PACKED_TYPES and not has_segments:
            states = self.encode(ids, mask, wanted | (columns == 0), layers).chunk(layers, -1)
            pooler = getattr(self.judge, "pooler", nn.Identity())
            return self.judge.classifier(pooler(states[-1])), states[0]
        if self.precision == "int8":
            raise ValueError(
                "of entailment models, only those of the RoBERTa, XLM-R and DeBERTa-v3 families run in int8"
            )
        inputs = {"input_ids": ids, "attention_mask": mask.long()}
        if has_segments:
            inputs["token_type_ids"] = (mask & (columns >= premises[:, None])).long()
        dtype = compute_dtype(self.precision, self.judge.get_input_embeddings().weight)
        with autocast_to(dtype, self.judge, ids.device):
            output = self.judge(**inputs, output_hidden_states=True)
        return output.logits, (output.get("encoder_hidden_states") or output.hidden_states)[-layers]
