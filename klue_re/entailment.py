"""Makes a model that labels pairs out of a schema and an entailment model, with no training."""

import logging
import re
from collections.abc import Iterable, Sequence
from itertools import batched, islice
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification

from data_scripts import Data, InputError
from data_scripts.labels import NO_RELATION
from data_scripts.ontology import Ontology, RelationType
from modeling_klue_re import EntailmentConfig, EntailmentModel, EntailmentTokenizer
from modeling_klue_re.assertion_language import language_of
from modeling_klue_re.encoder_projections import unchanging_weights
from modeling_klue_re.entailment_head import Clues

from .loading import load_config, load_model, load_pretrained, longest_input
from .progress import progress

logger = logging.getLogger(__name__)

ENGLISH = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
MULTILINGUAL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
_ABOUT = {ENGLISH: "English (0.4 GB)", MULTILINGUAL: "languages other than English (0.6 GB)"}

# Invented pairs on many subjects, which few schemas are about. They are model-written.
_PROBES = Path(__file__).with_name("entailment_probes.txt")
_EAGERNESS_SHARE = 0.6  # so few pairs measure it roughly
_SAMPLE = 20  # texts
_ENGLISH_SHARE = 0.8
_WINDOW = 8  # pairs between two steps of a progress bar

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_PREPOSITIONS = {"about", "as", "at", "by", "for", "from", "in", "into", "of", "on", "to", "with"}
_VERBS = {"belong", "cause", "contain", "employ", "kill", "live", "own", "treat", "use", "work", "has", "is", "was"}


def default_judge(ontology: Ontology, texts: Iterable[str] = (), language: str | None = None) -> str:
    """The entailment model for the schema's own words, and for these `texts` or that `language`."""
    wording = " ".join(text for one in ontology.relations.values() for text in one.phrases)
    samples = [re.sub(r"\{\w+\}", "X", wording)], texts
    is_english = language.lower().startswith("en") if language else all(map(reads_as_english, samples))
    name = ENGLISH if is_english else MULTILINGUAL
    logger.info(
        f"Using {name}, the default entailment model for {_ABOUT[name]}. It is downloaded from the Hugging Face Hub "
        "once. To use another, give --entailment_model."
    )
    return name


def sample_of(data: Data) -> list[str]:
    """Enough of its texts to tell their language."""
    return [row["text"][:200] for row in islice(data.documents(annotated=False), _SAMPLE)]


def warn_of_misfit(data: Data, model: EntailmentModel, tokenizer: EntailmentTokenizer) -> None:
    """Of input in which the model would find little or nothing, and give no reason."""
    if model.config.entailment_model == ENGLISH and not reads_as_english(sample_of(data)):
        logger.warning(
            f"warning: {data} does not look English, and {ENGLISH} knows no other language. "
            f"Give the schema with entailment_model={MULTILINGUAL}."
        )
    rows = islice(data.records(labels="ignored"), 50 * _SAMPLE) if data.kind != "texts" else ()
    seen = {(row["subject_entity"]["type"], row["object_entity"]["type"]) for row in rows}
    if seen and not any(any(tokenizer.allowed(*types)) for types in seen):
        types = ", ".join(sorted({str(name) for pair in seen for name in pair}))
        logger.warning(f"warning: no relation of the schema fits the entity types in {data}, which are {types:.200}.")


def reads_as_english(texts: Iterable[str]) -> bool:
    """Each has a vote, since English text may quote a foreign title."""
    votes = [language_of(text, "en") == "en" for text in texts if text.strip()]
    return sum(votes) >= _ENGLISH_SHARE * len(votes)


def from_schema(
    ontology: Ontology, name: str | Path, negative_label: str | None = NO_RELATION, revision: str | None = None
) -> tuple[EntailmentModel, EntailmentTokenizer]:
    """`name` is an entailment model, or a model that was made from one."""
    judge, base_tokenizer = _load_judge(str(name), revision)
    classes = {label.casefold(): number for number, label in judge.config.id2label.items()}
    if (entailment := next((classes[one] for one in classes if one.startswith("entail")), None)) is None:
        raise InputError(f"{str(name)!r} is no entailment model: its classes are {', '.join(classes):.200}")
    relations = [
        {"phrases": phrases_of(one), "subject": list(one.subject), "object": list(one.object)}
        for one in ontology.relations.values()
    ]
    tokenizer = EntailmentTokenizer.from_backbone(
        base_tokenizer,
        max_length=longest_input(judge.base_model),
        relations=relations,
        entity_types=types_to_find(ontology),
    )
    labels = [*filter(None, [negative_label]), *ontology.relations]
    config = EntailmentConfig(
        encoder_config=judge.config,
        entailment_model=None if Path(name).exists() else str(name),
        entailment_id=entailment,
        phrase_counts=[len(one["phrases"]) for one in relations],
        schema=ontology.as_dict(),
        negative_label=negative_label,
        id2label=dict(enumerate(labels)),
        label2id={label: number for number, label in enumerate(labels)},
    )
    return EntailmentModel.from_judge(config, judge), tokenizer


def types_to_find(ontology: Ontology) -> list[str]:
    """None, which stands for all, if a relation takes any type at one end."""
    is_typed = all(one.subject and one.object for one in ontology.relations.values())
    return list(ontology.entity_types) if is_typed else []


def calibrate(model: EntailmentModel, tokenizer: EntailmentTokenizer) -> None:
    """Without this, a vague phrase such as "is a part of" wins over the precise one."""
    if len(tokenizer.relations) > 1:
        probes = _PROBES.read_text("utf-8").splitlines()
        model.head.eagerness = _EAGERNESS_SHARE * clues_of(model, tokenizer, probes, "trying the phrases").odds.mean(0)


@torch.no_grad()
@unchanging_weights()
def clues_of(model: EntailmentModel, tokenizer: EntailmentTokenizer, pairs: Sequence[Any], description: str) -> Clues:
    parts, size = [], _WINDOW * (1 if model.device.type == "cpu" else 64)
    for window in batched(progress(pairs, description, unit="pairs"), size):
        encoded = tokenizer(list(window))
        fixed = (torch.tensor(encoded[name], device=model.device) for name in tokenizer.model_input_names[2:])
        parts.append(model.clues(encoded["input_ids"], *fixed))
    return Clues(*map(torch.cat, zip(*parts, strict=True)))


def phrases_of(relation: RelationType) -> list[str]:
    """Its own, or one made from its name. Each ends as a sentence does, as entailment models expect."""
    phrases = relation.phrases or [_phrase_for(relation.name)]
    return [phrase if phrase[-1] in ".!?。" else f"{phrase}." for phrase in phrases]


def _phrase_for(name: str) -> str:
    words = [word.lower() for word in _WORD_BREAK.split(re.split("[:/]", name)[-1]) if word] or ["relation"]
    text, first = " ".join(words), words[0]
    if first in _VERBS - {"has", "is", "was"} and (len(words) == 1 or words[1] in _PREPOSITIONS):
        return f"{{subject}} {text.replace(first, f'{first}s', 1)} {{object}}"
    if not text.isascii() or first in _VERBS or re.fullmatch(r"\w+[^sui]s", first) or re.fullmatch(r"\w+ed", text):
        return f"{{subject}} {text} {{object}}"
    if words[-1] in _PREPOSITIONS:
        return f"{{subject}} is {text} {{object}}"
    return f"The {text} of {{subject}} is {{object}}"


def _load_judge(name: str, revision: str | None) -> tuple[Any, Any]:
    if isinstance(load_config(name, revision), EntailmentConfig):
        model, tokenizer = load_model(name, revision=revision)
        return model.judge, tokenizer
    return load_pretrained(name, AutoModelForSequenceClassification, revision=revision)
