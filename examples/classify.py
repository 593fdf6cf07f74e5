"""Label sentences that training never saw, through the stock pipeline: `python examples/classify.py MODEL`."""

import sys

from transformers import pipeline

from data_scripts import read_records
from data_scripts.named_datasets import SAMPLE

classify = pipeline("text-classification", model=sys.argv[1], trust_remote_code=True)
for record in read_records(SAMPLE / "unseen.csv"):
    [best] = classify([record])
    subject, object_ = record["subject_entity"]["word"], record["object_entity"]["word"]
    print(f"{record['sentence']}\n    {subject} -> {object_}: {best['label']} ({best['score']:.2f})")
