"""The model card, filled from the real run. It holds no sentence of the user's, and no local path."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from modeling_klue_re import PairClassifier, PairTokenizer

_SCORES = {"micro_f1": "Micro-F1", "auprc": "AUPRC", "accuracy": "Accuracy"}
_EXAMPLES = {
    True: "<subj{}>한도윤</subj>은 <obj{}>솔빛전자</obj>에서 일한다.",
    False: "<subj{}>Mara Ellison</subj> works at <obj{}>Brightfield Labs</obj>.",
}

_BODY = """\
# {name}

Labels the relation between two entities in a sentence. Trained with `klue-re`; needs only `torch` and `transformers`.

```python
from transformers import pipeline

classify = pipeline("text-classification", model={repo_id!r}, trust_remote_code=True)
classify({example!r})
```

Mark the subject and the object as above, or pass a record in KLUE's shape. The example is invented.

## Labels

{labels}
"""


def model_card(repo_id: str, model: PairClassifier, tokenizer: PairTokenizer, run: Mapping[str, Any]) -> str:
    """`run` is the training run's summary, and may be empty."""
    example = _example(tokenizer.entity_types, korean=run.get("korean", False))
    header = {
        "library_name": "transformers",
        "pipeline_tag": "text-classification",
        "tags": ["relation-extraction", "klue-re"],
        "widget": [{"text": example}],
    }
    if run.get("base_model"):
        header["base_model"] = run["base_model"]
    if run.get("dataset"):
        header["datasets"] = [run["dataset"]]
    labels = ", ".join(map(_code, model.config.labels))
    body = _BODY.format(name=repo_id.rpartition("/")[2], repo_id=repo_id, example=example, labels=labels)
    if tokenizer.entity_types:
        body += f"\n## Entity types\n\n{', '.join(map(_code, tokenizer.entity_types))}\n"
    if "scores" in run:
        body += _scores(run, model.config.negative_label) + _settings(run)
    return f"---\n{yaml.safe_dump(header, allow_unicode=True, sort_keys=False, width=10_000)}---\n\n{body}"


def _example(types: list[str], *, korean: bool) -> str:
    usable = [name for name in types if name.isprintable() and not re.search("[<>]", name)]
    if not usable:
        return _EXAMPLES[korean].format("", "")
    chosen = (next((name for name in usable if name.upper().startswith(hint)), usable[0]) for hint in ("PER", "ORG"))
    return _EXAMPLES[korean].format(*(f":{name}" for name in chosen))


def _scores(run: Mapping[str, Any], negative_label: str | None) -> str:
    left_out = f" Micro-F1 leaves out {_code(negative_label)}." if negative_label else ""
    rows = "".join(f"| {title} | {run['scores'][name]:.1f} |\n" for name, title in _SCORES.items())
    about = f"On {run['validation_rows']:,} rows {run['scored_on']}.{left_out}"
    return f"\n## Scores\n\n{about}\n\n| Measure | Score |\n|---|--:|\n{rows}"


def _settings(run: Mapping[str, Any]) -> str:
    rows = "".join(f"| {name} | {_code(value)} |\n" for name, value in run["card_settings"].items())
    return f"\n## Training\n\nOn {run['train_rows']:,} rows.\n\n| Setting | Value |\n|---|---|\n{rows}"


def _code(value: object) -> str:
    """A Markdown code span, in which nothing is markup."""
    text = " ".join(str(value).split())
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
