"""`pipeline("text-classification")`."""

from collections.abc import Iterator, Mapping
from typing import Any

from torch.utils.data import Dataset
from transformers import TextClassificationPipeline

from .batching import rows_of
from .encoder_projections import unchanging_weights
from .pair_abstention import abstaining_under

_BATCH_ROWS = 32


class PairPipeline(TextClassificationPipeline):
    """The stock pipeline, which takes any collection but a list for one input. This one gives a result for each row.

    It also batches a collection unasked, since the packed encoder pays nothing for padding.
    """

    def check_model_type(self, supported_models: Any) -> None:
        """The stock check lists the hundred models that `transformers` has, to say that ours is not among them."""

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        if isinstance(inputs, Iterator):
            inputs = (row for row in inputs)  # the stock pipeline streams generators, and no other iterators
        elif isinstance(inputs, Mapping) and not isinstance(inputs.get("sentence"), list):
            inputs = dict(inputs)
        elif not isinstance(inputs, str | Dataset) and not (inputs := list(rows_of(inputs))):
            return []
        if isinstance(inputs, list):
            kwargs["batch_size"] = kwargs.get("batch_size") or self._batch_size or _BATCH_ROWS
        with unchanging_weights():
            return super().__call__(inputs, **kwargs)

    def _sanitize_parameters(self, *args: Any, threshold: float | None = None, **kwargs: Any) -> Any:
        reading, running, answering = super()._sanitize_parameters(*args, **kwargs)
        own = {} if threshold is None else {"threshold": threshold}
        return reading, running | own, answering | own

    def _forward(self, inputs: Any, threshold: float | None = None) -> Any:  # type: ignore[override]
        with abstaining_under(threshold):
            return super()._forward(inputs)

    def postprocess(self, outputs: Any, *args: Any, threshold: float = 0.0, **kwargs: Any) -> Any:  # type: ignore[override]
        """Under `threshold` the answer is the negative label. Of a list of labels, those under it are left out."""
        answer, config = super().postprocess(outputs, *args, **kwargs), self.model.config
        if isinstance(answer, list):
            return [one for one in answer if not threshold or one["score"] >= threshold]
        if not threshold or answer["score"] >= threshold or answer["label"] == config.negative_label:
            return answer
        scores = {one["label"]: one["score"] for one in super().postprocess(outputs, top_k=None)}
        return {"label": config.negative_label, "score": scores.get(config.negative_label), "abstained": True}
