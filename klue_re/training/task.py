"""What a run asks of each kind of model, and what the kinds share in putting a model together."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from data_scripts import Data, InputError
from data_scripts.named_datasets import open_dataset
from data_scripts.reading import Table
from modeling_klue_re import EncoderModel, EnsembleModel

from ..loading import load_pretrained, longest_input
from .corpus import Corpus
from .freezing import freeze_lowest
from .plan import Plan
from .trainer import HeadTrainer

# Each flag's names in backbones' configs.
_DROPOUT_KEYS = {
    "attention_dropout": ("attention_probs_dropout_prob", "attention_dropout"),
    "hidden_dropout": ("hidden_dropout_prob", "dropout", "embedding_dropout", "mlp_dropout"),
}


class Task(ABC):
    """The steps of a run that depend on whether its model reads records or documents.

    Attributes:
        scores: the validation scores that a run reports.
        chosen_on_validation: what the validation data decides besides the checkpoint.
    """

    scores: ClassVar[tuple[str, ...]]
    chosen_on_validation: ClassVar[tuple[str, ...]] = ()

    def __init__(self, plan: Plan) -> None:
        self.plan, self.settings, self.model_class = plan, plan.settings, plan.model_class

    @abstractmethod
    def read(self) -> Corpus: ...

    @abstractmethod
    def trainer(self, corpus: Corpus) -> HeadTrainer:
        """With a new model, which takes over the weights of `start`."""

    def completed(self, corpus: Corpus) -> Corpus:
        """With whatever is slow to add, and that a finished run can do without."""
        return corpus

    def sources(self) -> tuple[Data, Data | None]:
        """The training data, and the validation data if there is any."""
        settings, validation = self.settings, None
        if (train := settings.train_file) is None:
            sample = self.model_class.reads if settings.dataset_name == "sample" else None
            train, validation = open_dataset(settings.dataset_name or "", settings.dataset_config_name or sample)
        if settings.validation_file is not None:
            validation = settings.validation_file
        return self.open(train, "training"), None if validation is None else self.open(validation, "validation")

    def open(self, source: Any, role: str) -> Data:
        if not isinstance(source, Path | Table):
            source = Table(f"the {role} data", list(source) if isinstance(source, Iterator) else source)
        return Data(source, self.settings.read_options)

    @cached_property
    def start(self) -> tuple[Any, Any]:
        """The backbone or trained model that the run starts from, and its tokenizer."""
        model, tokenizer = load_pretrained(self.settings.model_name_or_path, revision=self.settings.model_revision)
        if isinstance(model, EnsembleModel):
            raise InputError("an ensemble cannot be trained further: start from a member, or use klue-re distill")
        return model, tokenizer

    @property
    def encoder(self) -> Any:
        model = self.start[0]
        return model.encoder if isinstance(model, EncoderModel) else model

    @property
    def max_length(self) -> int:
        model, tokenizer = self.start
        inherited = tokenizer.model_max_length if isinstance(model, EncoderModel) else None
        return longest_input(self.encoder, self.settings.max_length or inherited)

    @property
    def reading(self) -> dict[str, Any]:
        """The flags that go into the tokenizer."""
        return {"max_length": self.max_length}

    @cached_property
    def design(self) -> dict[str, Any]:
        """The flags that go into the config: as given, else as in a trained start, else the config's defaults."""
        blank, inherited = self.model_class.config_class(), self.start[0].config
        given = self.settings.model_dump(include=self.settings.model_fields_set & self.model_class.flags)
        given, design = given | self.plan.own_flags, {}
        for flag in sorted(filter(vars(blank).__contains__, self.model_class.flags)):
            design[flag] = given.get(flag, getattr(inherited, flag, getattr(blank, flag)))
        return {flag: None if value == "none" else value for flag, value in design.items()}

    def assemble(self, tokenizer: Any, labels: list[str], shape: Mapping[str, Any]) -> Any:
        """New layers for these `labels` on the start's encoder. `shape` is what else the training data decides."""
        encoder = self.encoder
        if len(tokenizer) > encoder.config.vocab_size:
            encoder.resize_token_embeddings(len(tokenizer), mean_resizing=False)
        for flag, keys in _DROPOUT_KEYS.items():
            if (rate := getattr(self.settings, flag)) is not None:
                encoder.config.update({key: rate for key in keys if hasattr(encoder.config, key)})
        config: Any = self.model_class.config_class(
            encoder_config=encoder.config,
            id2label=dict(enumerate(labels)),
            label2id={label: index for index, label in enumerate(labels)},
            **{f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("pad", "bos", "eos")},
            **self.design,
            **shape,
        )
        model = self.model_class.from_encoder(config, encoder)
        if self.settings.frozen_layers is not None:
            freeze_lowest(model.encoder, self.settings.frozen_layers)
        model.precision = self.plan.args.precision
        return model
