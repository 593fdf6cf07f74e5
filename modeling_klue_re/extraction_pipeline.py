"""`pipeline("relation-extraction")`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from transformers import Pipeline

from .extraction import Extraction
from .extraction_tagger import EntityTagger
from .schema import Sentence
from .text_sentences import join_sentences

Source = str | Mapping[str, Any]
Split = tuple[Mapping[str, Any], list[Sentence]]


class ExtractionPipeline(Pipeline):
    """Takes a text or a document, and returns a document. Given `entities`, it finds only the relations.

    A list gives a list, and any other iterable gives an iterator. Batches are sized by tokens, across documents, so
    `batch_size` has no effect.

    Args:
        ner_model: a token-classification model, with which a model that labels pairs can take raw text.
        ner_types: the relation model's name for each of its types, where the two differ.
        language: a code such as `es`, for the sentence splitter.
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
        tagger = EntityTagger(ner_model, ner_types, tokenizer.entity_types, self.device) if ner_model else None
        self.extraction = Extraction(self.model, tokenizer, tagger, language)

    def __call__(self, inputs: Source | Iterable[Source], batch_size: int | None = None) -> Any:  # type: ignore[override]
        if isinstance(inputs, str | Mapping) or not isinstance(inputs, Iterable):
            return self.run_single(inputs, {}, {}, {})
        documents: Iterator[dict[str, Any]] = self.extraction(_document(one, index) for index, one in enumerate(inputs))
        return list(documents) if isinstance(inputs, list | tuple) else documents

    def _sanitize_parameters(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {}, {}

    def preprocess(self, source: Source) -> Any:  # type: ignore[override]
        document = _document(source, 0)
        return document, self.extraction.split(document)

    def _forward(self, split: Split) -> Any:  # type: ignore[override]
        return split[0], list(self.extraction.annotate(split[1]))

    def postprocess(self, split: Split) -> dict[str, Any]:  # type: ignore[override]
        return join_sentences(*split)


def _document(source: Source, index: int) -> dict[str, Any]:
    document = {"text": source} if isinstance(source, str) else source
    if not (isinstance(document, Mapping) and isinstance(document.get("text"), str)):
        raise ValueError("expected a text, or a document: a dict with a text")
    return {"id": str(index), **document}
