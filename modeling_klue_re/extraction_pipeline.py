"""`pipeline("relation-extraction")`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from transformers import AutoModel, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from .base_config import IS_INSTALLED
from .batching import rows_of
from .extraction import Extraction
from .extraction_tagger import EntityTagger
from .schema import Sentence

EXTRACTION_TASK = "relation-extraction"

Source = str | Mapping[str, Any]
Split = tuple[Mapping[str, Any], list[Sentence]]


class ExtractionPipeline(Pipeline):
    """Takes a text or a document, and returns a document. Given `entities`, it finds only the relations.

    An iterator gives an iterator, and any other collection a list. Batches are sized by tokens, across documents, so
    `batch_size` has no effect.

    Args:
        ner_model: a token-classification model, with which a model that labels pairs can take raw text.
        ner_types: the relation model's name for each of its types, where the two differ.
        language: a code such as `es`, for the sentence splitter.
        threshold: the least score of a relation, in place of the model's own. A call takes it too.
    """

    _load_tokenizer: Any = True

    def __init__(
        self,
        *args: Any,
        ner_model: str | None = None,
        ner_types: Mapping[str, str] | None = None,
        language: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        tokenizer: Any = self.tokenizer
        if ner_model and not hasattr(tokenizer, "entity_types"):
            raise ValueError("this model finds entities itself, so it takes no ner_model")
        tagger = EntityTagger.load(ner_model, ner_types, tokenizer.entity_types, self.device) if ner_model else None
        self.extraction = Extraction(self.model, tokenizer, tagger, language)

    def __call__(self, inputs: Any, batch_size: int | None = None, **options: Any) -> Any:  # type: ignore[override]
        options = self._forward_params | options
        if isinstance(inputs, str | Mapping) or not isinstance(inputs, Iterable):
            return self.run_single(inputs, {}, options, {})
        sources = (_document(row, index) for index, row in enumerate(rows_of(inputs)))
        documents = self.extraction(sources, **options)
        return documents if isinstance(inputs, Iterator) else list(documents)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {"threshold": options.get("threshold")}, {}

    def preprocess(self, source: Source) -> Any:  # type: ignore[override]
        document = _document(source, 0)
        return document, self.extraction.split(document)

    def _forward(self, split: Split, threshold: float | None = None) -> Any:  # type: ignore[override]
        return split[0], list(self.extraction.annotate(split[1], threshold=threshold))

    def postprocess(self, split: Split) -> dict[str, Any]:  # type: ignore[override]
        return self.extraction.join(*split)


def register_extraction() -> None:
    if IS_INSTALLED or EXTRACTION_TASK not in PIPELINE_REGISTRY.supported_tasks:
        PIPELINE_REGISTRY.register_pipeline(EXTRACTION_TASK, ExtractionPipeline, pt_model=AutoModel)


def _document(source: Source, index: int) -> dict[str, Any]:
    document = {"text": source} if isinstance(source, str) else source
    if not (isinstance(document, Mapping) and isinstance(document.get("text"), str)):
        raise ValueError("expected a text, or a document: a dict with a text")
    return {"id": str(index), **document}
