"""The model card, filled from the real run. It holds no sentence of the user's, and no local path."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from modeling_klue_re import BaseModel, Extractor

_SCORES = {
    "micro_f1": "Micro-F1",
    "auprc": "AUPRC",
    "accuracy": "Accuracy",
    "f1": "Strict F1, entities and relations",
    "entity_f1": "Strict F1, entities",
    "relation_f1": "Strict F1, relations",
}
_EXAMPLES = {
    True: "<subj{}>한도윤</subj>은 <obj{}>솔빛전자</obj>에서 일한다.",
    False: "<subj{}>Mara Ellison</subj> works at <obj{}>Brightfield Labs</obj>.",
}

_CLASSIFIER = """\
Labels the relation between two entities in a sentence. Trained with `klue-re`; needs only `torch` and `transformers`.

```python
from transformers import pipeline

classify = pipeline("text-classification", model={repo_id!r}, trust_remote_code=True)
classify({example!r})
```

Mark the subject and the object as above, or pass a record in KLUE's shape. The example is invented.
"""
_EXTRACTOR = """\
Finds the entities in a text, and the relations between them. Trained with `klue-re`; needs `torch` and
`transformers`{parser}, and `sentencex` for paragraphs.

```python
from transformers import pipeline

extract = pipeline("relation-extraction", model={repo_id!r}, trust_remote_code=True)
extract("Your text.")
```

The result has `entities`, with their offsets, and `relations`, whose `subject` and `object` index the entities.
"""


def model_card(repo_id: str, model: BaseModel, tokenizer: Any, run: Mapping[str, Any]) -> str:
    """`run` is the training run's summary, and may be empty."""
    header: dict[str, Any] = {"library_name": "transformers", "tags": ["relation-extraction", "klue-re"]}
    if isinstance(model, Extractor):
        types, unit = model.config.entity_types, "sentences"
        parser = getattr(model.config, "parser", None)
        usage = _EXTRACTOR.format(repo_id=repo_id, parser=f", spaCy with {_code(Path(parser).name)}" if parser else "")
    else:
        types, unit = tokenizer.entity_types, "rows"
        example = _example(types, korean=run.get("korean", False))
        header |= {"pipeline_tag": "text-classification", "widget": [{"text": example}]}
        usage = _CLASSIFIER.format(repo_id=repo_id, example=example)
    if run.get("base_model"):
        header["base_model"] = run["base_model"]
    if run.get("dataset"):
        header["datasets"] = [run["dataset"]]
    body = f"# {repo_id.rpartition('/')[2]}\n\n{usage}"
    for title, names in {"Labels": model.config.labels, "Entity types": types}.items():
        body += f"\n## {title}\n\n{', '.join(map(_code, names))}\n" if names else ""
    if "scores" in run:
        body += _scores(run, getattr(model.config, "negative_label", None), unit) + _settings(run, unit)
    return f"---\n{yaml.safe_dump(header, allow_unicode=True, sort_keys=False, width=10_000)}---\n\n{body}"


def _example(types: list[str], *, korean: bool) -> str:
    usable = [name for name in types if name.isprintable() and not re.search("[<>]", name)]
    if not usable:
        return _EXAMPLES[korean].format("", "")
    chosen = (next((name for name in usable if name.upper().startswith(hint)), usable[0]) for hint in ("PER", "ORG"))
    return _EXAMPLES[korean].format(*(f":{name}" for name in chosen))


def _scores(run: Mapping[str, Any], negative_label: str | None, unit: str) -> str:
    left_out = f" Micro-F1 leaves out {_code(negative_label)}." if negative_label else ""
    scores, digits = run["scores"], 1 if "micro_f1" in run["scores"] else 3
    rows = "".join(f"| {title} | {scores[name]:.{digits}f} |\n" for name, title in _SCORES.items() if name in scores)
    about = f"On {run['validation_rows']:,} {unit} {run['scored_on']}.{left_out}"
    return f"\n## Scores\n\n{about}\n\n| Measure | Score |\n|---|--:|\n{rows}"


def _settings(run: Mapping[str, Any], unit: str) -> str:
    rows = "".join(f"| {name} | {_code(value)} |\n" for name, value in run["card_settings"].items())
    return f"\n## Training\n\nOn {run['train_rows']:,} {unit}.\n\n| Setting | Value |\n|---|---|\n{rows}"


def _code(value: object) -> str:
    """A Markdown code span, in which nothing is markup."""
    text = " ".join(str(value).split())
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
