"""The model card, filled from the real run. It holds no sentence of the user's, and no local path."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from modeling_klue_re import BaseModel, PairClassifier

from .pages.findings import SCORE_TITLES

_EXAMPLES = {
    True: "<subj{}>한도윤</subj>은 <obj{}>솔빛전자</obj>에서 일한다.",
    False: "<subj{}>Mara Ellison</subj> works at <obj{}>Brightfield Labs</obj>.",
}


def model_card(repo_id: str, model: BaseModel, tokenizer: Any, run: Mapping[str, Any]) -> ModelCard:
    """`run` is the training run's summary, and may be empty."""
    config, labels_pairs = model.config, isinstance(model, PairClassifier)
    types = (tokenizer if labels_pairs else config).entity_types
    example = example_pair(types, korean=run.get("korean", False)) if labels_pairs else None
    results = [
        EvalResult(
            task_type=model.pipeline[0],
            task_name="Relation extraction",
            dataset_type=run.get("dataset") or "custom",
            dataset_name=run.get("dataset") or "The author's data",
            dataset_split="validation",
            metric_type=name,
            metric_name=title,
            metric_value=round(score, 1 if labels_pairs else 3),
        )
        for name, title in SCORE_TITLES.items()
        if (score := run.get("scores", {}).get(name)) is not None
    ]
    data = ModelCardData(
        model_name=repo_id.rpartition("/")[2],
        library_name="transformers",
        tags=["relation-extraction", "klue-re"],
        pipeline_tag="text-classification" if labels_pairs else None,
        widget=[{"text": example}] if labels_pairs else None,
        base_model=run.get("base_model"),
        datasets=[run["dataset"]] if run.get("dataset") else None,
        eval_results=results or None,
    )
    facts = {"repo_id": repo_id, "config": config, "types": types, "example": example, "results": results, "run": run}
    return ModelCard.from_template(data, str(Path(__file__).with_suffix(".md")), code=_code, literal=repr, **facts)


def example_pair(types: list[str], *, korean: bool) -> str:
    usable = [name for name in types if name.isprintable() and not re.search("[<>]", name)]
    if not usable:
        return _EXAMPLES[korean].format("", "")
    chosen = (next((name for name in usable if name.upper().startswith(hint)), usable[0]) for hint in ("PER", "ORG"))
    return _EXAMPLES[korean].format(*(f":{name}" for name in chosen))


def _code(value: object) -> str:
    """A Markdown code span, in which nothing is markup."""
    text = " ".join(str(value).split())
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
