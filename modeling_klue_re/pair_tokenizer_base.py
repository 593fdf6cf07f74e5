"""The calling convention of a tokenizer whose input is an entity pair."""

from collections.abc import Mapping, Sequence
from typing import Any

from transformers import BatchEncoding, PreTrainedTokenizerFast

from .batching import rows_of
from .pair_input import Pair, parse_pair

_FIELDS = ("sentence", "subject_entity", "object_entity")

Source = str | Mapping[str, Any]


class PairTokenizer(PreTrainedTokenizerFast):
    """Takes what the stock pipeline and `Dataset.map` pass, and pads as the stock tokenizers do."""

    entity_types: list[str]

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"padding_side": "right"})

    @classmethod
    def convert_to_native_format(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:
        """Load `tokenizer.json` whole. A subclass with an `__init__` would get its vocabulary alone."""
        return PreTrainedTokenizerFast.convert_to_native_format(*args, **kwargs)

    @property
    def required_types(self) -> list[str]:
        """Each entity must have one of these. With none, any will do."""
        return self.entity_types

    def encode_pairs(self, pairs: Sequence[Pair], max_length: int) -> dict[str, list[Any]]:
        """Unpadded `input_ids`, and the model's inputs of fixed size."""
        raise NotImplementedError

    def __call__(
        self,
        text: Source | Sequence[Source] | None = None,
        *,
        max_length: int | None = None,
        padding: bool | str = False,
        pad_to_multiple_of: int | None = None,
        return_tensors: str | None = None,
        **record: Any,
    ) -> BatchEncoding:
        """Encode a marked string, a record, a list of either, or a record given as keywords.

        The keywords may hold columns, as `Dataset.map(batched=True)` gives them.
        """
        if "threshold" in record:  # the stock pipeline hands on the options that it does not know
            raise ValueError("for a threshold, give pipeline() pipeline_class=modeling_klue_re.PairPipeline")
        if text is None or "sentence" in record:
            text = record
        if isinstance(text, Mapping) and isinstance(text.get("sentence"), list):
            text = tuple(rows_of({name: text[name] for name in _FIELDS if name in text}))
        batched = not isinstance(text, str | Mapping)
        # The stock pipeline hands over any collection but a list as one input, and reads only the first result.
        if batched and return_tensors and not isinstance(text, list | tuple if padding else list):
            raise ValueError("pass the rows as a list: list(column), or frame.to_dict('records') for a DataFrame")
        pairs = [parse_pair(source) for source in ([text] if isinstance(text, str | Mapping) else rows_of(text))]
        max_length = min(max_length or self.model_max_length, self.model_max_length)

        encoded: Any = self.encode_pairs(pairs, max_length)
        encoded["attention_mask"] = [[1] * len(ids) for ids in encoded["input_ids"]]
        if padding:
            length = max_length if padding == "max_length" else None
            encoded = self.pad(encoded, padding=padding, max_length=length, pad_to_multiple_of=pad_to_multiple_of)
        if not batched and return_tensors is None:
            encoded = {name: column[0] for name, column in encoded.items()}
        return BatchEncoding(encoded, tensor_type=return_tensors)
