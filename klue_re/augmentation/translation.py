"""Back-translation, filtered by embedding similarity."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import torch
from transformers import AutoModelForSeq2SeqLM

from data_scripts import InputError, Record
from data_scripts.rows.records import locate_entities

from ..loading import best_device, load_pretrained

_WINDOW, _BATCH = 256, 16
_LONGEST = 256


def _load(name: str, *auto_class: Any, use_cpu: bool) -> tuple[Any, Any]:
    model, tokenizer = load_pretrained(name, *auto_class)
    return model.to(best_device(use_cpu=use_cpu)), tokenizer


@dataclass(frozen=True)
class Translator:
    """One direction. A multilingual model takes `languages`, and a model such as T5 a `prompt`."""

    model: Any
    tokenizer: Any
    prompt: str = ""
    languages: Sequence[str] = ()

    @classmethod
    def round_trip(
        cls, names: Sequence[str], prompts: Sequence[str], languages: Sequence[str], *, use_cpu: bool = False
    ) -> tuple[Self, Self]:
        """The way out and the way back, through one model or two."""
        loaded = [_load(name, AutoModelForSeq2SeqLM, use_cpu=use_cpu) for name in names]
        out, back = prompts or ("", "")
        return cls(*loaded[0], out, languages), cls(*loaded[-1], back, languages[::-1])

    def __call__(self, texts: Sequence[str]) -> list[str]:
        options = {}
        if self.languages:
            self.tokenizer.src_lang = self.languages[0]
            options["forced_bos_token_id"] = self._language_id(self.languages[1])
        prompted = [f"{self.prompt} {text}".strip() for text in texts]
        batch = self.tokenizer(prompted, padding=True, truncation=True, max_length=_LONGEST, return_tensors="pt")
        limit = 2 * batch["input_ids"].shape[1]
        output = self.model.generate(**batch.to(self.model.device), max_new_tokens=limit, do_sample=False, **options)
        return self.tokenizer.batch_decode(output, skip_special_tokens=True)

    def _language_id(self, code: str) -> int:
        token_id = getattr(self.tokenizer, "lang_code_to_id", {}).get(code) or self.tokenizer.convert_tokens_to_ids(
            code
        )
        if token_id in (None, self.tokenizer.unk_token_id):
            raise InputError(f"the translation model does not know the language code {code!r}")
        return token_id


class Similarity:
    """The cosine of two texts' mean token states."""

    def __init__(self, name: str, *, use_cpu: bool = False) -> None:
        self.model, self.tokenizer = _load(name, use_cpu=use_cpu)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str], others: Sequence[str]) -> list[float]:
        batch = self.tokenizer([*texts, *others], padding=True, truncation=True, return_tensors="pt").to(
            self.model.device
        )
        mask = batch["attention_mask"]
        sums = (self.model(input_ids=batch["input_ids"], attention_mask=mask)[0] * mask[..., None]).sum(1)
        return torch.cosine_similarity(*sums.chunk(2)).tolist()


def back_translate(
    records: Iterable[Record], out: Translator, back: Translator, similarity: Similarity, threshold: float
) -> Iterator[tuple[Record, list[Record]]]:
    """Each record, with its round trip if that is similar enough and holds each entity's word just once."""
    records = iter(records)
    while window := list(islice(records, _WINDOW)):
        sentences = sorted(dict.fromkeys(record["sentence"] for record in window), key=len)
        kept: dict[str, str] = {}
        for start in range(0, len(sentences), _BATCH):
            texts = sentences[start : start + _BATCH]
            returned = back(out(texts))
            scored = zip(texts, returned, similarity(texts, returned), strict=True)
            kept |= {text: variant for text, variant, score in scored if score >= threshold}
        for record in window:
            yield record, _reworded(record, kept.get(record["sentence"], ""))


def _reworded(record: Record, text: str) -> list[Record]:
    entities = {"subject_entity": record["subject_entity"], "object_entity": record["object_entity"]}
    bare = {role: {"word": entity["word"], "type": entity["type"]} for role, entity in entities.items()}
    try:
        sentence, subject, object_ = locate_entities({"sentence": text, **bare})
    except InputError:
        return []
    return [{**record, "sentence": sentence, "subject_entity": subject, "object_entity": object_}]
